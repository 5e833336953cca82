// Choosing a game and its players, or a saved game, or a record.

import { Refusal, call } from "./api.js";
import { notice } from "./dialog.js";
import { badge, button, h, range, select } from "./dom.js";
import { loadGame } from "./games.js";
import { SavedGames } from "./saved.js";
import { keep, recall } from "./storage.js";
import { remark, report } from "./toast.js";
import { playerName, say } from "./words.js";

const GUEST = null; // in place of a bot's name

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
  "champion+reader": say("learns from your saved games", "保存された対局からあなたの癖を学習"),
});

const hostName = () => say("Host", "ホスト");

const guestName = (seat) => say(`Guest ${seat}`, `ゲスト${seat}`);

function nameField(id, value, placeholder, keep) {
  const oninput = ({ target }) => keep(target.value);
  const label = say("Name", "名前");
  return h("input", { id, type: "text", maxlength: 40, "aria-label": label, placeholder, value: value ?? "", oninput });
}

export class Lobby {
  person = 0;
  names = []; // of the guests, by seat
  ownName = recall("name") ?? "";
  busy = false;

  static async open(name, redraw) {
    const { games: offer, max_upload: maxUpload, sharing } = await call("games");
    const loading = Object.entries(offer).map((entry) => loadGame(...entry).catch(report));
    const games = (await Promise.all(loading)).filter(Boolean); // one broken game spoils no other
    const saved = await SavedGames.open(games, redraw);
    const lobby = Object.assign(new Lobby(), { games, saved, maxUpload, sharing, redraw });
    lobby.pick(games.find((game) => game.name === name) ?? games[0]);
    return lobby;
  }

  get hasGuests() {
    return range(this.players).some((seat) => seat !== this.person && this.bots[seat] === GUEST);
  }

  pick(game) {
    const usual = game.bots.includes("champion") ? "champion" : "random";
    this.game = game;
    this.bots = range(Math.max(...game.players)).map((seat) => (this.bots?.[seat] === GUEST ? GUEST : usual));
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

  /** Go to the game that a request gives, and return the answer once the page has begun to move. */
  async enter(request, address) {
    if (this.busy) return null;
    this.busy = true;
    try {
      const answer = await request();
      location.hash = `table=${answer.id}${address}`;
      await new Promise((resolve) => addEventListener("hashchange", resolve, { once: true }));
      return answer;
    } catch (error) {
      report(error);
      this.busy = false;
      return null;
    }
  }

  start() {
    const sitter = (seat) => this.bots[seat] ?? { guest: this.names[seat]?.trim() || guestName(seat) };
    const seats = range(this.players).map((seat) => (seat === this.person ? null : sitter(seat)));
    const name = this.hasGuests ? this.ownName.trim() || hostName() : undefined;
    const address = `&at=1&play${this.hasGuests ? "&invite" : ""}`;
    keep("name", this.ownName);
    this.enter(() => call("tables", { game: this.game.name, seats, name }), address);
  }

  async upload(event) {
    event.preventDefault();
    const { file, number } = Object.fromEntries(new FormData(event.target));
    const opened = await this.enter(() => {
      if (file.size <= this.maxUpload) return call(`records?number=${number || 1}`, file);
      const message = `the limit is ${this.maxUpload >> 20} MiB: open it with tatemae play --record FILE`;
      throw new Refusal({ reason: "large", message });
    }, "");
    if (number || !opened?.more) return;
    remark(
      say(
        "The file holds several games, and this is the first. For another, open it with that game's number.",
        "複数の対局を含むファイルの、最初の対局です。ほかの対局は、その番号を指定して開いてください。",
      ),
    );
  }

  view() {
    return h(
      "main.lobby",
      { id: "lobby" },
      h("h1", say("Take a seat at the table", "さあ、席につきましょう")),
      h(
        "div.covers",
        { "data-arrows": "games" },
        this.games.map((game) => this.cover(game)),
      ),
      this.seating(),
      h("div.records", this.saved.view(), this.recordForm()),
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
    const group = { role: "group", "aria-label": label, "data-arrows": id };
    return h("div.setting", h("span", label), h("div.row", group, buttons));
  }

  seating() {
    const seats = range(this.players);
    const counts = this.game.players.map((count) => [count, count]);
    const seatless = this.hasGuests ? say("Only host", "主催のみ") : say("Just watch", "観戦する");
    const places = [...seats.map((seat) => [seat, seat]), [null, seatless]];
    const go =
      this.person === null && !this.hasGuests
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
      !this.sharing &&
        h(
          "p.muted",
          say("To play with friends, start the table with ", "友だちと遊ぶには、次のコマンドで起動します："),
          h("code", "tatemae play --share"),
        ),
    );
  }

  chair(seat) {
    const label = h("span", badge(seat), playerName(seat));
    if (seat === this.person) {
      const name = nameField("own-name", this.ownName, hostName(), (text) => (this.ownName = text));
      return h("div.setting", label, h("div.pair", h("strong.you", say("You", "あなた")), this.hasGuests && name));
    }
    const notes = new Map(Object.entries(botNotes()));
    const options = this.game.bots.map((bot) => [bot, notes.has(bot) ? `${bot} · ${notes.get(bot)}` : bot]);
    if (this.sharing) options.unshift([GUEST, say("A friend", "友だち")]);
    const choose = this.doing((bot) => (this.bots[seat] = bot));
    const menu = select({ id: `bot-${seat}`, "aria-label": playerName(seat) }, options, this.bots[seat], choose);
    const name = nameField(`name-${seat}`, this.names[seat], guestName(seat), (text) => (this.names[seat] = text));
    return h("div.setting", label, h("div.pair", menu, this.bots[seat] === GUEST && name));
  }

  recordForm() {
    const file = h("input", {
      id: "record-file",
      name: "file",
      type: "file",
      accept: ".json,.jsonl,.ndjson,.txt",
      required: true,
    });
    const number = h("input", { id: "record-number", name: "number", type: "number", min: 1, placeholder: 1 });
    return h(
      "form.panel.upload",
      { onsubmit: (event) => this.upload(event) },
      h("h2", say("Open a record", "棋譜を開く")),
      h("label.setting", h("span", say("File", "ファイル")), file),
      h(
        "div.row",
        h("label.setting", h("span", say("Game", "対局番号")), number),
        h("span.muted", say("for a file of several games", "複数の対局を含む場合")),
        h("button", { id: "open-record" }, say("Open", "開く")),
      ),
    );
  }
}
