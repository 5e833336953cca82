// The one dialog: the rules, the guests, the review, or a question.

import { button, h, patch } from "./dom.js";
import { say } from "./words.js";

const dialog = document.getElementById("dialog");
let describe = null;

export const closeDialog = () => dialog.close();

dialog.onclick = (event) => event.target === dialog && closeDialog();

/**
 * `parts()` gives the title and then the content. It is asked again whenever the page is drawn.
 * A dialog that other people will look at is shown `alone`, with the screen behind it hidden.
 */
export function showDialog(parts, { alone = false } = {}) {
  dialog.classList.toggle("alone", alone);
  describe = parts;
  dialog.replaceChildren();
  drawDialog();
  dialog.showModal();
}

export const redrawDialog = () => dialog.open && drawDialog();

function drawDialog() {
  const [title, ...content] = describe();
  const close = button("", { id: "close-dialog", onclick: closeDialog }, say("Close", "閉じる"));
  patch(dialog, [
    h("header", h("h2", { id: "dialog-title" }, title), close),
    h("div.prose", { tabindex: 0 }, content),
  ]);
}

export function showRules(game, options) {
  const keys = say(
    "Tab moves between controls, and Enter or Space presses one. The arrow keys move among your choices; " +
      "elsewhere ← and → step through the game. P pauses, S skips a round's steps, H shows the hint, and R opens these rules.",
    "Tab で移動し、Enter かスペースで決定します。選択肢の中では矢印キーで移動でき、それ以外の場所では " +
      "← と → で対局を前後に動かせます。P で一時停止、S でラウンドの演出をスキップ、H でヒント、R でこのルールを開きます。",
  );
  showDialog(() => [
    say(`How to play ${game.title()}`, `「${game.title()}」の遊び方`),
    game.rules(options),
    h("h3", say("Keyboard", "キーボード")),
    h("p", keys),
  ]);
}

/** What must be said wherever a game is presented. */
export const notice = (game) => game.notice && h("p.notice", say(game.notice, game.japaneseNotice));
