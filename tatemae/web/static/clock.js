// A study's time limit. The server says how long is left, as the device's own clock may be wrong.

import { h } from "./dom.js";
import { say } from "./words.js";

let end = null; // by `performance.now()`

/** Null means that there is no limit. */
export const setTimeLeft = (seconds) => (end = seconds == null ? null : performance.now() + seconds * 1000);

export function timeLeft() {
  if (end === null) return null;
  const minutes = Math.max(Math.ceil((end - performance.now()) / 60_000), 0);
  return h("span.clock", say(`${minutes} min left`, `残り${minutes}分`));
}

/** While the page shows the time left, keep it right, and say when it has run out. */
export function watchClock(timeUp) {
  setInterval(() => {
    const shown = document.querySelector(".clock");
    if (!shown || end === null) return;
    shown.firstChild.data = timeLeft().textContent;
    if (performance.now() >= end) timeUp();
  }, 1000);
}
