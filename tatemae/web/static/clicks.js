// A double click counts once. Its first click changes the page, so the second would land on something that
// the reader has not seen: the next question, another friend's seat, or a dialog's backdrop.

import { remark } from "./toast.js";
import { say } from "./words.js";

const DOUBLE_TAP = { milliseconds: 350, pixels: 30 };
const REPEATABLE = "[data-repeats], select, input:not([type=checkbox])";

let lastTap = null;
let isSecondTap = false;
let firstTarget = null;

/** Some phones number no taps, so two are a pair if they are close in time and place. */
function onPointerDown(event) {
  const tap = event.pointerType === "touch" ? event : null;
  isSecondTap =
    Boolean(tap && lastTap) &&
    tap.timeStamp - lastTap.timeStamp < DOUBLE_TAP.milliseconds &&
    Math.hypot(tap.clientX - lastTap.clientX, tap.clientY - lastTap.clientY) < DOUBLE_TAP.pixels;
  lastTap = tap;
}

function onClick(event) {
  const { target, detail } = event;
  if (!detail) return; // from the keyboard
  if (!(lastTap ? isSecondTap : detail > 1)) {
    firstTarget = target.closest(REPEATABLE);
    return;
  }
  if (firstTarget?.contains(target)) return;
  event.stopPropagation();
  event.preventDefault();
  if (target.closest("button:not([aria-disabled], [aria-pressed], [aria-expanded])")) {
    remark(
      say("That was a double click. Only the first click counted.", "ダブルクリックです。最初のクリックだけを受け付けました。"),
    );
  }
}

export function ignoreSecondClicks() {
  addEventListener("pointerdown", onPointerDown, { capture: true });
  addEventListener("click", onClick, { capture: true });
}
