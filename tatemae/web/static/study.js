// A participant's way through a study: the consent text, the pause between games, and the code.

import { call, useKey } from "./api.js";
import { closeDialog, notice, showDialog, showRules } from "./dialog.js";
import { button, h } from "./dom.js";
import { loadGame } from "./games.js";
import { report } from "./toast.js";
import { say } from "./words.js";

export function timeLeft(deadline) {
  if (!deadline) return null;
  const minutes = Math.max(Math.ceil((deadline - Date.now() / 1000) / 60), 0);
  return h("span.clock", say(`${minutes} min left`, `残り${minutes}分`));
}

export class Participation {
  agrees = false;
  #busy = false;

  /** Someone who opens the study's link again goes on as the participant that they already are. */
  static async open(address, redraw) {
    const invitation = address.get("study");
    const key = address.get("participant") ?? localStorage.getItem(`study ${invitation}`);
    useKey(key ?? invitation);
    const study = await call(key ? "study/me" : "study");
    const game = await loadGame(study.game, { notice: study.notice });
    return Object.assign(new Participation(), { invitation, key, study, game, options: study.options, redraw });
  }

  async #act(route, body, then) {
    if (this.#busy) return;
    this.#busy = true;
    try {
      then(await call(`study/${route}`, body));
    } catch (error) {
      report(error);
      if (this.key) this.study = await call("study/me").catch(() => this.study);
      this.#busy = false;
    }
    this.redraw();
  }

  join() {
    this.#act("join", { agree: this.agrees }, ({ key }) => {
      localStorage.setItem(`study ${this.invitation}`, key);
      location.hash = `participant=${key}`;
    });
  }

  start() {
    this.#act("next", {}, ({ id, seat }) => (location.hash = `join=${id}&seat=${seat}&key=${this.key}`));
  }

  confirmWithdrawal() {
    const onclick = () => {
      closeDialog();
      this.#act("withdraw", {}, (study) => (this.study = study));
    };
    showDialog(() => [
      say("Withdraw from the study?", "参加を取りやめますか？"),
      h("p", say("Your games are deleted, for good.", "あなたの対局は削除され、元に戻せません。")),
      button(".primary", { id: "confirm", onclick }, say("Withdraw", "取りやめる")),
    ]);
  }

  view() {
    const { study, key } = this;
    const withdraw = { id: "withdraw", onclick: () => this.confirmWithdrawal() };
    return h(
      "main.sheet",
      { id: "study" },
      h("h1", study.name),
      h("section.panel", key ? this.standing() : this.consent()),
      key && h("p.muted", say(`Your pseudonym is ${study.pseudonym}.`, `あなたの仮名は ${study.pseudonym} です。`)),
      key && study.status !== "withdrew" && button(".quiet", withdraw, say("Withdraw", "参加を取りやめる")),
      notice(this.game),
    );
  }

  consent() {
    const { consent, consent_ja, games, minutes } = this.study;
    const onchange = ({ target }) => {
      this.agrees = target.checked;
      this.redraw();
    };
    const limit = minutes ? say(`, within ${minutes} minutes`, `（制限時間 ${minutes}分）`) : "";
    const title = this.game.title();
    const join = { id: "join", enabled: this.agrees, onclick: () => this.join() };
    return [
      h("p.verbatim", { id: "consent" }, say(consent, consent_ja ?? consent)),
      h(
        "p.muted",
        say(
          `You will play ${games} game${games === 1 ? "" : "s"} of ${title} against bots${limit}.`,
          `ボットを相手に「${title}」を${games}回プレイします${limit}。`,
        ),
      ),
      h(
        "label.agree",
        h("input", { id: "agree", type: "checkbox", onchange }),
        say("I have read this, and agree to take part.", "内容を読み、参加に同意します。"),
      ),
      button(".primary.start", join, say("Take part", "参加する")),
    ];
  }

  standing() {
    const { status, done, games, code, deadline } = this.study;
    if (status === "playing") {
      const onclick = () => showRules(this.game, this.options);
      return [
        h("h2", say(`Game ${done + 1} of ${games}`, `${games}回中 ${done + 1}回目の対局`)),
        h("p", this.game.blurb()),
        timeLeft(deadline),
        button("", { id: "read-rules", onclick }, say("Read the rules", "ルールを読む")),
        button(".primary.start", { id: "start", onclick: () => this.start() }, say("Play", "対局する")),
      ];
    }
    const ending = {
      finished: say("You have finished. Thank you!", "すべて終了しました。ありがとうございました！"),
      "out of time": say("The time is up. Thank you for playing.", "制限時間になりました。ありがとうございました。"),
      withdrew: say("You have withdrawn, and your games are deleted.", "参加を取りやめ、対局を削除しました。"),
    };
    return [
      h("h2", { id: "ending" }, ending[status]),
      code && [h("p", say("Your completion code:", "完了コード：")), h("p.code", { id: "code" }, code)],
    ];
  }
}
