// The one message above the page: why the server refused, or a remark.

import { button, h } from "./dom.js";
import { say } from "./words.js";

const headlines = () => ({
  bot: say("A bot could not answer.", "ボットが応答できませんでした。"),
  disk: say(
    "The game could not be saved, so nothing changed.",
    "保存できなかったため、何も変更していません。",
  ),
  full: say("This study is full.", "この調査は定員に達しました。"),
  illegal: say("The rules do not allow that move.", "その手はルール上できません。"),
  joined: say(
    "This ID has already taken part. Go on in the browser that you began with.",
    "このIDはすでに参加しています。最初に使ったブラウザで続けてください。",
  ),
  key: say(
    "This link does not open anything here. Use the whole link that you were given.",
    "このリンクでは開けません。受け取ったリンクを最後まで使ってください。",
  ),
  large: say("That file is too large.", "ファイルが大きすぎます。"),
  locked: say("That stays locked until your game is over.", "対局が終わるまでは見られません。"),
  missing: say("That game was not found.", "その対局は見つかりません。"),
  "no id": say(
    "This link has no ID in it. Open the study from the recruiting site.",
    "このリンクにはIDがありません。募集サイトから調査を開いてください。",
  ),
  offline: say(
    "The server does not answer. Your game is saved, and goes on when it is back.",
    "サーバーが応答しません。対局は保存されていて、復帰すると続きから始まります。",
  ),
  rate: say("That was too many requests. Wait a moment.", "リクエストが多すぎます。少しお待ちください。"),
  record: say("That record cannot be opened.", "その棋譜は開けません。"),
  stale: say(
    "The game had already moved on, so that move was not played.",
    "対局がすでに進んでいたため、その手は反映していません。",
  ),
  time: say("The time is up.", "制限時間になりました。"),
});

const toast = document.getElementById("toast");
const whenBack = new Set();
let reason = null;

export const headline = (error) =>
  headlines()[error.reason] ?? say("That could not be done.", "実行できませんでした。");

export function dismiss() {
  reason = null;
  toast.replaceChildren();
}

export function remark(text, detail) {
  reason = null;
  toast.replaceChildren(
    h("div", h("strong", text), detail && h("p", { lang: "en" }, detail)),
    button("", { onclick: dismiss }, say("Close", "閉じる")),
  );
}

export function report(error) {
  remark(headline(error), error.message);
  reason = error.reason;
}

/** Do something when the server next answers after it had gone. */
export const onRecovery = (action) => whenBack.add(action);

export function recovered() {
  if (reason === "offline") dismiss();
  const actions = [...whenBack];
  whenBack.clear();
  for (const action of actions) action();
}
