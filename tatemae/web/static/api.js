// Calling the server.

import { recovered, report } from "./toast.js";

const RETRY = 1000; // milliseconds between attempts to reach a server that has gone
const SILENCE = 25_000; // the server pushes every 10 seconds, so a connection as quiet as this is dead

export class Refusal extends Error {
  constructor({ reason, message, played }) {
    super(message);
    Object.assign(this, { reason, played });
  }
}

let key = "";
let searching = false;
let calls = new AbortController();

/** Say who is calling from now on: the host, a guest or a participant. */
export const useKey = (given) => (key = encodeURIComponent(given ?? ""));

/** GET, or POST a file or an object. */
export async function call(path, body) {
  const isFile = body instanceof Blob;
  const headers = { Authorization: `Bearer ${key}` };
  const sending = body && {
    method: "POST",
    headers: { ...headers, "Content-Type": isFile ? "application/octet-stream" : "application/json" },
    body: isFile ? body : JSON.stringify(body),
  };
  let response, answer;
  try {
    response = await fetch(`api/${path}`, { headers, ...sending, signal: calls.signal });
    answer = await response.json();
  } catch {
    searchForServer();
    throw new Refusal({ reason: "offline" });
  }
  if (!response.ok) throw new Refusal(answer);
  return answer;
}

async function searchForServer() {
  if (searching) return;
  searching = true;
  do await new Promise((resolve) => setTimeout(resolve, RETRY));
  while (!(await fetch("icon.svg", { signal: calls.signal }).catch(() => null))?.ok);
  searching = false;
  recovered();
}

/** Give up on the calls that await an answer, which a dead connection would hold for ever. */
function abandonCalls() {
  calls.abort();
  calls = new AbortController();
}

/** Pass on what the server pushes or refuses, and connect again whenever it goes. Returns a way to stop. */
export function follow(path, onMessage, onRefusal) {
  const ownKey = key;
  let socket, timer, heardAt;
  const stop = () => {
    clearTimeout(timer);
    socket.onclose = socket.onmessage = null;
    socket.close();
    document.removeEventListener("visibilitychange", wake);
  };
  const next = (action, delay) => {
    clearTimeout(timer);
    timer = setTimeout(action, delay);
  };
  const connect = () => {
    let reached = false;
    const retry = (delay) => {
      stop();
      if (!reached) report(new Refusal({ reason: "offline" }));
      next(connect, delay);
    };
    const listen = () => {
      heardAt = Date.now();
      next(() => {
        abandonCalls();
        retry(0);
      }, SILENCE);
    };
    socket = new WebSocket(new URL(`api/${path}/live`, location.href.replace(/^http/, "ws")));
    socket.onopen = ({ target }) => target.send(ownKey);
    socket.onmessage = ({ data }) => {
      const message = JSON.parse(data);
      reached = true;
      listen();
      recovered();
      if (!message.refusal) return onMessage(message);
      if (message.refusal.reason !== "rate") stop();
      onRefusal(new Refusal(message.refusal));
    };
    socket.onclose = () => retry(RETRY);
    document.addEventListener("visibilitychange", wake);
    listen();
  };
  // A phone's timers stop while it sleeps, so it wakes without knowing that its connection is dead.
  const wake = () => {
    if (document.hidden) return;
    if (Date.now() - heardAt > SILENCE) abandonCalls();
    stop();
    connect();
  };
  connect();
  return stop;
}
