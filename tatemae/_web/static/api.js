// Calling the server, and telling the reader when it refuses.

import { button, h } from "./dom.js";
import { say } from "./words.js";

export class Refusal extends Error {
  constructor({ reason, message }) {
    super(message);
    this.reason = reason;
  }
}

/** GET, or POST a file or an object. */
export async function call(path, body) {
  const isFile = body instanceof Blob;
  const request = body && {
    method: "POST",
    headers: { "Content-Type": isFile ? "application/octet-stream" : "application/json" },
    body: isFile ? body : JSON.stringify(body),
  };
  const response = await fetch(`api/${path}`, request).catch(() => {
    throw new Refusal({ reason: "offline" });
  });
  const answer = await response.json();
  if (!response.ok) throw new Refusal(answer);
  return answer;
}

const headlines = () => ({
  bot: say("A bot could not answer.", "ボットが応答できませんでした。"),
  disk: say(
    "The game could not be saved, so nothing changed.",
    "保存できなかったため、何も変更していません。",
  ),
  double: say(
    "That was a double click. Only the first click counted.",
    "ダブルクリックです。最初のクリックだけを受け付けました。",
  ),
  illegal: say("The rules do not allow that move.", "その手はルール上できません。"),
  large: say("That file is too large.", "ファイルが大きすぎます。"),
  locked: say("That stays locked until your game is over.", "対局が終わるまでは見られません。"),
  missing: say("That game was not found.", "その対局は見つかりません。"),
  offline: say(
    "The server does not answer. Your game is saved: start “tatemae play” again.",
    "サーバーが応答しません。対局は保存されています。「tatemae play」をもう一度起動してください。",
  ),
  record: say("That record cannot be opened.", "その棋譜は開けません。"),
  stale: say(
    "The game had already moved on, so that move was not played.",
    "対局がすでに進んでいたため、その手は反映していません。",
  ),
});

const toast = document.getElementById("toast");

export const dismiss = () => toast.replaceChildren();

export function report(error) {
  const headline = headlines()[error.reason] ?? say("That could not be done.", "実行できませんでした。");
  toast.replaceChildren(
    h("div", h("strong", headline), error.message && h("p", { lang: "en" }, error.message)),
    button("", { onclick: dismiss }, say("Close", "閉じる")),
  );
}
