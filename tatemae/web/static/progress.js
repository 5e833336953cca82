// The host's overview of a study.

import { call } from "./api.js";
import { notice } from "./dialog.js";
import { h } from "./dom.js";
import { loadGame } from "./games.js";
import { invitation } from "./guests.js";
import { report } from "./toast.js";
import { dateText, say } from "./words.js";

const REFRESH = 3000; // milliseconds

const statuses = () => ({
  playing: say("playing", "進行中"),
  finished: say("finished", "完了"),
  "out of time": say("out of time", "時間切れ"),
  withdrew: say("withdrew", "辞退"),
});

function table(id, headings, rows) {
  const row = (tag) => (cells) =>
    h(
      "tr",
      cells.map((cell) => h(tag, cell)),
    );
  return h("div.scroll", h("table.figures", { id }, h("thead", row("th")(headings)), h("tbody", rows.map(row("td")))));
}

export class Progress {
  #timer = 0;

  static async open(redraw) {
    const study = await call("study/progress");
    const game = await loadGame(study.game, { notice: study.notice });
    return Object.assign(new Progress(), { study, game, redraw });
  }

  begin() {
    this.#timer = setInterval(async () => {
      this.study = (await call("study/progress").catch(report)) ?? this.study;
      this.redraw();
    }, REFRESH);
  }

  close() {
    clearInterval(this.#timer);
  }

  view() {
    const { name, conditions, participants, games, id_parameter } = this.study;
    const counts = (condition) => [
      condition,
      ...Object.keys(statuses()).map(
        (status) => participants.filter((each) => each.condition === condition && each.status === status).length,
      ),
    ];
    const person = ({ pseudonym, condition, done, status, consented, platform_id }) => [
      pseudonym,
      condition,
      `${done} / ${games}`,
      statuses()[status],
      dateText(consented),
      ...(id_parameter ? [platform_id] : []),
    ];
    const condition = say("condition", "条件");
    const headings = [say("pseudonym", "仮名"), condition, say("games", "対局"), say("status", "状況")];
    headings.push(say("consented", "同意した日時"), ...(id_parameter ? [id_parameter] : []));
    return h(
      "main.sheet",
      { id: "progress" },
      h("h1", name),
      h(
        "section.panel",
        h("h2", say("Progress", "進行状況")),
        table("conditions", [condition, ...Object.values(statuses())], conditions.map(counts)),
      ),
      h("section.panel", h("h2", say("The link for participants", "参加者用のリンク")), invitation(this.study)),
      h(
        "section.panel",
        h("h2", say("Participants, latest first", "参加者（新しい順）")),
        table("participants", headings, participants.map(person).reverse()),
      ),
      notice(this.game),
    );
  }
}
