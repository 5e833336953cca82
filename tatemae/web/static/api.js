// Calling the server.

import { report, recovered } from "./toast.js";

const RETRY = 1000; // milliseconds between attempts to reach a server that has gone

export class Refusal extends Error {
  constructor({ reason, message, played }) {
    super(message);
    Object.assign(this, { reason, played });
  }
}

let key = "";
let searching = false;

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
    response = await fetch(`api/${path}`, sending ?? { headers });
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
  while (!(await fetch("icon.svg").catch(() => null))?.ok);
  searching = false;
  recovered();
}

/** Pass on each message that the server pushes, and connect again whenever it goes. Returns a way to stop. */
export function follow(path, onMessage) {
  const ownKey = key;
  let socket, timer;
  const stop = () => {
    clearTimeout(timer);
    socket.onclose = socket.onmessage = null;
    socket.close();
    document.removeEventListener("visibilitychange", wake);
  };
  const connect = () => {
    let reached = false;
    socket = new WebSocket(new URL(`api/${path}/live`, location.href.replace(/^http/, "ws")));
    socket.onopen = ({ target }) => target.send(ownKey);
    socket.onmessage = ({ data }) => {
      const message = JSON.parse(data);
      reached = true;
      recovered();
      if (!message.refusal) return onMessage(message);
      report(new Refusal(message.refusal));
      if (message.refusal.reason !== "rate") stop();
    };
    socket.onclose = () => {
      if (!reached) report(new Refusal({ reason: "offline" }));
      timer = setTimeout(connect, RETRY);
    };
    document.addEventListener("visibilitychange", wake);
  };
  // A phone that has slept may hold a dead connection without knowing it.
  const wake = () => {
    if (document.hidden) return;
    stop();
    connect();
  };
  connect();
  return stop;
}
