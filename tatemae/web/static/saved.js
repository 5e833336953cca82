// The lobby's list of saved games. Those that people have yet to finish come first.

import { call } from "./api.js";
import { button, h } from "./dom.js";
import { report } from "./toast.js";
import { dateText, list, say, speaker } from "./words.js";

export class SavedGames {
  tables = [];

  static async open(games, redraw) {
    const saved = Object.assign(new SavedGames(), { games, redraw });
    await saved.loadMore();
    return saved;
  }

  /** Games are added and reordered from other pages, so the list is read again from its start. */
  async loadMore() {
    const found = new Map();
    let [skip, page] = [0, null];
    do {
      page = await call(`tables?unfinished_first=1&skip=${skip}`);
      for (const table of page.tables) found.set(table.id, table);
      skip += page.tables.length;
    } while (skip <= this.tables.length && skip < page.total);
    [this.tables, this.total] = [[...found.values()], page.total];
  }

  view() {
    const none = say(
      "Every game is saved as you play. Yours will be listed here.",
      "対局は自動で保存され、ここに並びます。",
    );
    const left = this.total - this.tables.length;
    const older = { id: "older", onclick: () => this.loadMore().then(this.redraw, report) };
    return h(
      "section.panel",
      h("h2", say("Saved games", "保存された対局")),
      this.tables.length
        ? h(
            "ul.saved",
            this.tables.map((table) => this.row(table)),
          )
        : h("p.muted", none),
      left > 0 && button("", older, say(`Older games (${left})`, `さらに前の対局（${left}）`)),
    );
  }

  row(table) {
    if (table.damaged)
      return h("li.muted", say(`${table.id}.json is damaged`, `${table.id}.json は壊れています`));
    const { who } = speaker(table);
    const name = (seat) => (seat === table.person || !table.names ? who(seat) : table.names[seat]);
    const winners = table.winners && list(table.winners.map(name));
    const state = winners ? say(`${winners} won`, `${winners}の勝ち`) : say("unfinished", "途中");
    const kind = { played: say("played", "対局"), watched: say("watched", "観戦"), opened: say("opened", "棋譜") };
    const players = table.names?.map((_, seat) => name(seat)).join(say(", ", "、"));
    const link = { href: `#table=${encodeURIComponent(table.id)}`, is: { primary: table.locked } };
    return h(
      "li",
      h(
        "div",
        h("strong", this.games.find((game) => game.name === table.game)?.title() ?? table.game),
        " ",
        h("span.tag", kind[table.kind]),
        h("p.names", { title: players }, players ?? say(`${table.players} players`, `${table.players}人`)),
        h("p.muted.names", `${dateText(table.saved)} · ${state}`),
      ),
      h("a.button", link, table.locked ? say("Continue", "続きから") : say("Replay", "再生")),
    );
  }
}
