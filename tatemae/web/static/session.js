// One open game. The server's game runs ahead as fast as the others move, and the frame on show follows it
// at a pace that a reader can keep up with. A frame may be shown in several steps before it comes to rest.

import { Connection } from "./connection.js";
import { loadGame } from "./games.js";
import { showGuests } from "./guests.js";
import { keep, recall, rewriteAddress } from "./storage.js";
import { drawTable } from "./table.js";
import { dismiss, onRecovery, report } from "./toast.js";
import { speaker } from "./words.js";

const PLACE = ["view", "at", "step", "play", "invite"]; // the parts of the address that say where in the game

export class Session {
  hint = false;
  minds = false;
  mindOf = null; // whose beliefs to overlay; null follows the game
  unfolded = new Set(); // the seats whose details are open
  lesson = null; // the line of the review that led to a frame: its `at`, `step` and `text()`
  sheet = null; // on a phone, "players" or "controls" if those are opened out
  pace = Number(recall("pace") ?? 1);
  #draft = { at: null };
  #playedAt = null;
  #ticket = 0;
  #timer = 0;
  #addressTimer = 0;
  #shownAt = 0;
  #ready = { at: null }; // the last turn that a study was told is on show, and that request
  #sending = false;
  #closed = false;

  static async open(address, redraw) {
    const isGuest = address.has("join");
    const id = address.get(isGuest ? "join" : "table");
    const route = isGuest ? ["seats", id, address.get("seat")] : ["tables", id];
    const server = await Connection.open(route.map(encodeURIComponent).join("/"));
    const { table } = server;
    const session = Object.assign(new Session(), speaker(table), { id, isGuest, address, server, redraw });
    const resuming = !address.has("at") && (table.locked || isGuest);
    session.game = await loadGame(table.game, { notice: table.notice });
    session.seat = address.has("view") && !isGuest ? Number(address.get("view")) : table.person;
    session.playing = resuming || address.has("play");
    const at = address.get("at") ?? (resuming ? table.since : Math.min(1, table.events));
    session.frame = await session.#fetch(at);
    session.wanted = session.frame.at;
    session.step = Math.min(Number(address.get("step")) || 0, session.steps);
    return session;
  }

  begin() {
    if (this.address.has("invite")) showGuests(this);
    this.#arrive();
    this.connect();
  }

  connect() {
    const onNews = () => {
      const couldNotMove = !document.querySelector("[data-next]");
      this.#carryOn();
      if (couldNotMove) this.focusChoices();
    };
    // A participant's game goes when they withdraw, and their own page says so.
    const isGone = ({ reason }) => this.isGuest && this.table.study && reason !== "rate";
    this.server.follow(onNews, (error) => (isGone(error) ? (location.hash = this.studyPage) : report(error)));
  }

  timeUp() {
    if (this.isGuest) location.hash = this.studyPage;
  }

  close() {
    this.#closed = true;
    this.server.close();
    clearTimeout(this.#timer);
  }

  view() {
    return drawTable(this);
  }

  get table() {
    return this.server.table;
  }

  get scene() {
    return this.frame.scene;
  }

  get options() {
    return this.scene?.options;
  }

  get steps() {
    return this.scene ? this.game.steps(this.frame) : 0;
  }

  get resting() {
    return this.step === this.steps;
  }

  get hasNext() {
    return !this.resting || this.frame.at < this.table.events;
  }

  /** Whether the result is on show. */
  get isOver() {
    return this.frame.winners !== null && this.resting;
  }

  /** Each seat's estimates for the board on show, which a frame's steps have yet to bring up to date. */
  get mindsShown() {
    return this.resting ? this.frame.minds : this.frame.mindsBefore;
  }

  /** The address of a participant's own page. */
  get studyPage() {
    return `#participant=${this.address.get("key")}`;
  }

  /** What the game is waiting for, if the present is on show: `legal`, `question`, `to_pick` and `pick`. */
  get present() {
    return this.hasNext ? { legal: [] } : this.server.latest(this.frame);
  }

  /** The rival whom a study is asking about, before the person may move. */
  get askedAbout() {
    const unanswered = (seat) => !this.draft.beliefs?.[seat];
    return this.#playedAt === this.frame.at
      ? undefined
      : Object.keys(this.present.question ?? {}).find(unanswered);
  }

  /** The moves that the person can make from what is on show. */
  get legal() {
    return this.askedAbout || this.#playedAt === this.frame.at ? [] : this.present.legal;
  }

  /** What the person has chosen toward their next move. It outlasts a look at the past. */
  get draft() {
    return this.#draft.at === this.frame.at && !this.hasNext ? this.#draft : {};
  }

  /** The seat whose beliefs are overlaid. */
  get thinker() {
    return this.mindOf ?? this.frame.seat ?? this.frame.player ?? 0;
  }

  /** The hint's total probability for the moves that pass a test, or null if no hint is on show. */
  chance(test) {
    if (!this.frame.hint || !this.resting || this.askedAbout) return null;
    return Object.entries(this.frame.hint).reduce((sum, [move, share]) => sum + (test(move) ? share : 0), 0);
  }

  // Looking

  async #fetch(at) {
    const frame = await this.server.frame(at, this);
    if (!this.minds || !frame.scene || !this.game.steps(frame)) return frame;
    return { ...frame, mindsBefore: (await this.server.frame(frame.at - 1, this)).minds };
  }

  /** Show the game after `at` events, at a step or else at rest. */
  async #show(at, step = Infinity) {
    const ticket = ++this.#ticket;
    clearTimeout(this.#timer);
    this.wanted = at;
    const frame = await this.#fetch(at).catch((error) => error);
    if (ticket !== this.#ticket || this.#closed) return;
    if (frame instanceof Error) return this.#stayPut(frame);
    const before = [this.frame.at, this.step];
    this.frame = frame;
    this.step = Math.min(step, this.steps);
    if (this.frame.at !== before[0] || this.step !== before[1]) this.#arrive();
    else this.#carryOn();
  }

  /** A frame could not be had. If the server has gone, the game goes on when it is back. */
  #stayPut(error) {
    report(error);
    this.wanted = this.frame.at;
    if (error.reason === "offline") onRecovery(() => this.#carryOn());
    else Object.assign(this, { hint: false, minds: false, playing: false });
    this.redraw();
  }

  #arrive() {
    this.#shownAt = performance.now();
    this.playing ||= this.table.locked && !this.hasNext; // back in the present, the game goes on
    this.#carryOn();
    if (this.scene) this.game.enliven(this);
    if (!document.activeElement.closest("dialog, .top, .controls, .minds")) this.focusChoices();
  }

  #carryOn() {
    clearTimeout(this.#timer);
    if (this.#closed || this.wanted !== this.frame.at) return; // another frame is on its way
    const pause = this.scene ? this.game.pause(this) : 0;
    const running = this.playing && this.hasNext && pause !== Infinity;
    if (running && pause === 0) return this.next(); // nobody would see this one
    this.redraw();
    this.#sayReady();
    if (running) {
      this.#timer = setTimeout(() => this.next(), this.#shownAt + pause * this.pace - performance.now());
    }
    // Browsers limit how often the address may change, so it waits for a lull, or for the reader.
    clearTimeout(this.#addressTimer);
    if (this.playing && (pause === Infinity || this.legal.length)) this.#writeAddress();
    else this.#addressTimer = setTimeout(() => this.#writeAddress(), 200);
  }

  /** Keep the place for a reload. */
  #writeAddress() {
    const { address } = this;
    if (this.#closed || new URLSearchParams(location.hash.slice(1)).toString() !== `${address}`) return;
    const before = `${address}`;
    for (const name of PLACE) address.delete(name);
    if (this.seat !== null && this.seat !== this.table.person) address.set("view", this.seat);
    address.set("at", this.frame.at);
    if (this.step) address.set("step", this.step);
    if (this.playing) address.set("play", 1);
    if (`${address}` !== before) rewriteAddress(address);
  }

  /** Put the keyboard on the next thing to choose, if there is one. */
  focusChoices() {
    if (document.querySelector("dialog[open]")) return;
    document.querySelector("[data-next]")?.focus({ preventScroll: true });
  }

  next() {
    const stride = this.playing && this.scene ? this.game.stride(this) : 1;
    if (this.resting)
      return this.hasNext && this.#show(Math.min(this.frame.at + stride, this.table.events), 0);
    this.step += 1;
    this.#arrive();
  }

  skipSteps() {
    this.step = this.steps;
    this.#arrive();
  }

  /** Stop playing, and take one step forward or back. */
  stepBy(direction) {
    this.playing = false;
    if (direction > 0) this.next();
    else if (this.step === 0) this.#show(this.frame.at - 1);
    else {
      this.step -= 1;
      this.#arrive();
    }
  }

  goTo(at, step) {
    this.playing = this.table.locked && at === this.table.events;
    this.#show(at, step);
  }

  setPlaying(playing) {
    this.playing = playing;
    this.#carryOn();
  }

  setPace(pace) {
    keep("pace", (this.pace = pace));
    this.#carryOn();
  }

  toggleSheet(sheet) {
    this.sheet = this.sheet === sheet ? null : sheet;
    this.redraw();
  }

  /** Change the seat, the hint or the overlays. */
  look(options) {
    Object.assign(this, options);
    this.#show(this.frame.at, this.step);
  }

  // Playing

  choose(choices) {
    this.#draft = { ...this.draft, ...choices, at: this.frame.at };
    this.redraw();
    this.#sayReady();
    this.focusChoices();
  }

  /** A study times each decision from when its choices are first on show, after animations and questions. */
  #sayReady() {
    const { at } = this.frame;
    if (!this.table.study || !this.legal.length || this.#ready.at === at) return;
    const request = this.server.post("ready", { at, beliefs: this.draft.beliefs });
    this.#ready = { at, request: request.catch(() => (this.#ready = { at: null })) };
  }

  async play(move) {
    const { at } = this.frame;
    this.#shownAt = -Infinity;
    await this.send("move", { at, move, beliefs: this.draft.beliefs }, () => (this.#playedAt = at));
  }

  async giveUp() {
    await this.send("give-up", { at: this.table.events }, () => this.#show(this.table.events));
  }

  /** Ask the server for a change. If only the answer to an earlier try was lost, that counts as done. */
  async send(route, body, onDone) {
    if (this.#sending) return;
    this.#sending = this.playing = true;
    this.sheet = null;
    dismiss();
    try {
      await this.#ready.request;
      await this.server.post(route, body);
      onDone?.();
    } catch (error) {
      if (error.played) onDone?.();
      else report(error);
      if (error.reason === "stale") await this.server.refresh().catch(report);
      if (error.reason === "time") this.timeUp();
    }
    this.#sending = false;
    this.#carryOn();
  }
}
