// Choosing a game and its players, or a saved game, or a record.

import { Refusal, call, report } from "./api.js";
import { notice } from "./dialog.js";
import { badge, button, h, range, select } from "./dom.js";
import { list, playerName, say, speaker } from "./words.js";

const botNotes = () => ({
  random: say("moves at random", "ランダムに指します"),
  readable: say("easy to see through", "考えが読みやすい相手"),
  deceiver: say("sometimes fakes a crush", "ときどき好きなふりをする相手"),
  timid: say("takes no risks", "勝負に出ません"),
  heuristic: say("follows rules of thumb", "経験則で指します"),
  search: say("thinks ahead", "先読みします"),
  champion: say("trained by self-play", "自己対戦で学習済み"),
  "champion-1": say("the first champion", "初代チャンピオン"),
  "champion-2": say("the second champion", "二代目チャンピオン"),
  "champion+search": say("trained, and thinks ahead", "学習済み、先読みあり"),
});

export class Lobby {
  constructor(games, name, saved, maxUpload, redraw) {
    Object.assign(this, { games, saved, maxUpload, redraw, person: 0, busy: false });
    this.pick(Object.hasOwn(games, name) ? games[name] : Object.values(games)[0]);
  }

  pick(game) {
    this.game = game;
    this.bots = range(Math.max(...game.players)).map(() => (game.bots.includes("champion") ? "champion" : "random"));
    this.resize(game.default_players);
  }

  resize(players) {
    this.players = players;
    if (this.person >= players) this.person = 0;
  }

  /** A handler that makes a change and draws it. */
  doing(change) {
    return (...values) => {
      change(...values);
      this.redraw();
    };
  }

  async enter(request, address) {
    if (this.busy) return;
    this.busy = true;
    try {
      location.hash = `table=${(await request()).id}${address}`;
    } catch (error) {
      report(error);
      this.busy = false;
    }
  }

  start() {
    const seats = range(this.players).map((seat) => (seat === this.person ? null : this.bots[seat]));
    this.enter(() => call("tables", { game: this.game.name, seats }), "&at=1&play");
  }

  upload(event) {
    event.preventDefault();
    const { file, line } = Object.fromEntries(new FormData(event.target));
    this.enter(() => {
      if (file.size <= this.maxUpload) return call(line ? `records?line=${line}` : "records", file);
      const message = `the limit is ${this.maxUpload >> 20} MiB: open it with tatemae play --record FILE`;
      throw new Refusal({ reason: "large", message });
    }, "");
  }

  view() {
    return h(
      "main.lobby",
      { id: "lobby" },
      h("h1", say("Take a seat at the table", "さあ、席につきましょう")),
      h(
        "div.covers",
        { "data-columns": 1 },
        Object.values(this.games).map((game) => this.cover(game)),
      ),
      this.seating(),
      h("div.shelf", this.savedGames(), this.recordForm()),
    );
  }

  cover(game) {
    const [fewest, most] = [game.players[0], game.players.at(-1)];
    return button(
      ".cover",
      {
        id: `game-${game.name}`,
        "aria-pressed": game === this.game,
        onclick: this.doing(() => this.pick(game)),
      },
      h(`div.cover-art.${game.name}`, { "aria-hidden": true }, game.cover()),
      h(
        "div.cover-text",
        h("h2", game.title()),
        h("p.muted", say(`${fewest} to ${most} players`, `${fewest}〜${most}人`)),
        h("p", game.blurb()),
        notice(game),
      ),
    );
  }

  choices(id, label, options, chosen, choose) {
    const buttons = options.map(([value, text]) => {
      const onclick = this.doing(() => choose(value));
      return button(".choice", { id: `${id}-${value}`, "aria-pressed": value === chosen, onclick }, text);
    });
    const group = { role: "group", "aria-label": label, "data-columns": 1 };
    return h("div.setting", h("span", label), h("div.row", group, buttons));
  }

  seating() {
    const seats = range(this.players);
    const counts = this.game.players.map((count) => [count, count]);
    const places = [...seats.map((seat) => [seat, seat]), [null, say("Just watch", "観戦する")]];
    const go =
      this.person === null
        ? say("Watch the bots", "ボットの対局を見る")
        : say("Start the game", "対局を始める");
    return h(
      "section.panel.seating",
      h("h2", say("Who is playing?", "参加者を決める")),
      this.choices("players", say("Players", "人数"), counts, this.players, (count) => this.resize(count)),
      this.choices(
        "seat",
        say("Your seat", "あなたの席"),
        places,
        this.person,
        (seat) => (this.person = seat),
      ),
      seats.map((seat) => this.chair(seat)),
      button(".primary.start", { id: "start", onclick: () => this.start() }, go),
    );
  }

  chair(seat) {
    const label = h("span", badge(seat), playerName(seat));
    if (seat === this.person) return h("div.setting", label, h("strong.you", say("You", "あなた")));
    const notes = new Map(Object.entries(botNotes()));
    const options = this.game.bots.map((bot) => [bot, notes.has(bot) ? `${bot} · ${notes.get(bot)}` : bot]);
    const choose = (bot) => (this.bots[seat] = bot);
    return h("label.setting", label, select({ id: `bot-${seat}` }, options, this.bots[seat], choose));
  }

  savedGames() {
    const none = say(
      "Every game is saved as you play. Yours will be listed here.",
      "対局は自動で保存され、ここに並びます。",
    );
    return h(
      "section.panel",
      h("h2", say("Recent games", "最近の対局")),
      this.saved.length
        ? h(
            "ul.saved",
            this.saved.map((table) => this.savedGame(table)),
          )
        : h("p.muted", none),
    );
  }

  savedGame(table) {
    if (table.damaged)
      return h("li.muted", say(`${table.id}.json is damaged`, `${table.id}.json は壊れています`));
    const format = { dateStyle: "medium", timeStyle: "short" };
    const when = new Date(table.saved * 1000).toLocaleString(say("en-GB", "ja"), format);
    const winners = table.winners && list(table.winners.map(speaker(table.person).who));
    const state = winners ? say(`${winners} won`, `${winners}の勝ち`) : say("unfinished", "途中");
    const link = { href: `#table=${encodeURIComponent(table.id)}`, is: { primary: table.locked } };
    return h(
      "li",
      h(
        "div",
        h("strong", this.games[table.game].title()),
        h("p.muted", [when, say(`${table.players} players`, `${table.players}人`), state].join(" · ")),
      ),
      h("a.button", link, table.locked ? say("Continue", "続きから") : say("Replay", "再生")),
    );
  }

  recordForm() {
    const file = h("input", {
      id: "record-file",
      name: "file",
      type: "file",
      accept: ".json,.jsonl",
      required: true,
    });
    const line = h("input", { id: "record-line", name: "line", type: "number", min: 1, placeholder: 1 });
    return h(
      "form.panel.upload",
      { onsubmit: (event) => this.upload(event) },
      h("h2", say("Open a record", "棋譜を開く")),
      h("label.setting", h("span", say("File", "ファイル")), file),
      h(
        "div.row",
        h("label.setting", h("span", say("Line", "行番号")), line),
        h("span.muted", say("for a file of several games", "複数の対局を含む場合")),
        h("button", { id: "open-record" }, say("Open", "開く")),
      ),
    );
  }
}
