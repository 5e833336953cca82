// A participant's way through a study: the consent text, the pause between games, and the code.

import { call, useKey } from "./api.js";
import { setTimeLeft, timeLeft } from "./clock.js";
import { closeDialog, notice, showDialog, showRules } from "./dialog.js";
import { button, h } from "./dom.js";
import { loadGame } from "./games.js";
import { keep, recall } from "./storage.js";
import { report } from "./toast.js";
import { say } from "./words.js";

/** A part of the link. A recruiting platform adds its own with ? or &, before the # or after it. */
function inLink(name) {
  const parts = new URLSearchParams(`${location.search}&${location.hash}`.replace(/[?#]/g, "&"));
  return [...parts].find(([key]) => key.toLowerCase() === name?.toLowerCase())?.[1].trim();
}

const newKey = () => [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");

export function confirmWithdrawal(key) {
  const onclick = async () => {
    closeDialog();
    if (!(await call("study/withdraw", {}).catch(report))) return;
    location.hash = `participant=${key}&withdrew`; // a new address, so that the page is drawn afresh
  };
  showDialog(() => [
    say("Withdraw from the study?", "参加を取りやめますか？"),
    h("p", say("Your games are deleted, for good.", "あなたの対局は削除され、元に戻せません。")),
    button(".primary", { id: "confirm", onclick }, say("Withdraw", "取りやめる")),
  ]);
}

export class Participation {
  agrees = false;
  #busy = false;

  static async open(address, redraw) {
    const page = Object.assign(new Participation(), { redraw });
    await (address.has("participant") ? page.#becomes(address.get("participant")) : page.#invited());
    return Object.assign(page, { game: await loadGame(page.study.game, { notice: page.study.notice }) });
  }

  /** Someone who opens the study's link again goes on as the participant that they already are. */
  async #invited() {
    const invitation = inLink("study");
    useKey(invitation);
    this.study = await call("study");
    this.platformId = inLink(this.study.id_parameter);
    this.slot = ["study", invitation, this.platformId].filter(Boolean).join(" ");
    if (!recall(this.slot)) return;
    await this.#becomes(recall(this.slot)).catch((error) => {
      if (error.reason !== "key") throw error;
      useKey(invitation); // their consent never arrived
    });
  }

  async #becomes(key) {
    useKey(key);
    const study = await call("study/me");
    Object.assign(this, { key, study, options: study.options });
    setTimeLeft(study.seconds_left);
  }

  timeUp() {
    this.#becomes(this.key).then(this.redraw, report);
  }

  async #act(route, body, then) {
    if (this.#busy) return;
    this.#busy = true;
    try {
      then(await call(`study/${route}`, body));
    } catch (error) {
      report(error);
      if (this.key) await this.#becomes(this.key).catch(() => {});
      this.#busy = false;
    }
    this.redraw();
  }

  /** The key is kept before it is sent, so that every tab of this browser joins as the same person. */
  join() {
    const key = recall(this.slot) ?? newKey();
    keep(this.slot, key);
    const consent = { agree: this.agrees, key, platform_id: this.platformId };
    this.#act("join", consent, () => (location.hash = `participant=${key}`));
  }

  start() {
    this.#act("next", {}, ({ id, seat }) => (location.hash = `join=${id}&seat=${seat}&key=${this.key}`));
  }

  view() {
    const { study, key } = this;
    const withdraw = { id: "withdraw", onclick: () => confirmWithdrawal(key) };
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
    const { consent, consent_ja, games, minutes, id_parameter } = this.study;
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
      id_parameter &&
        h(
          "p.muted",
          say(
            "Your ID from the recruiting site is kept, apart from your games.",
            "募集サイトのIDは、対局とは別に保存されます。",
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
    const { status, done, games, code, completion_url } = this.study;
    if (status === "playing") {
      const onclick = () => showRules(this.game, this.options);
      return [
        h("h2", say(`Game ${done + 1} of ${games}`, `${games}回中 ${done + 1}回目の対局`)),
        h("p", this.game.blurb()),
        timeLeft(),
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
      completion_url &&
        h(
          "a.button.primary.start",
          { id: "complete", href: completion_url, rel: "noreferrer" },
          say("Return to the recruiting site", "募集サイトに戻る"),
        ),
    ];
  }
}
