// One open game. The server's game runs ahead as fast as the bots move, and the frame on show follows it
// at a pace that a reader can keep up with. A frame may be shown in several steps before it comes to rest.

import { Refusal, call, dismiss, report } from "./api.js";
import { speaker } from "./words.js";

export class Session {
  hint = false;
  minds = false;
  mindOf = null; // whose beliefs to overlay; null follows the game
  unfolded = new Set(); // the seats whose details are open
  draft = {}; // what the person has chosen toward their next move
  pace = Number(localStorage.getItem("pace") ?? 1);
  stalled = false; // the bots could not be asked for their moves
  #ticket = 0;
  #timer = 0;
  #addressTimer = 0;
  #shownAt = 0;
  #sending = false;
  #asking = false;
  #clickMoved = false;
  #closed = false;

  static async open(address, games, redraw) {
    const path = `tables/${encodeURIComponent(address.get("table"))}`;
    const table = await call(path);
    const session = Object.assign(new Session(), speaker(table.person), { path, table, redraw });
    session.id = address.get("table");
    session.game = games[table.game];
    session.seat = table.person;
    session.playing = table.locked || address.has("play");
    session.wanted = address.get("at") ?? (table.locked ? table.events : Math.min(1, table.events));
    session.frame = await session.#fetch(session.wanted);
    session.wanted = session.frame.at;
    session.step = session.steps;
    return session;
  }

  begin() {
    this.#arrive();
    this.askBots();
  }

  close() {
    this.#closed = true;
    clearTimeout(this.#timer);
  }

  get scene() {
    return this.frame.scene;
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

  /** The moves that the person can make from what is on show. */
  get legal() {
    return this.hasNext ? [] : this.frame.legal;
  }

  /** The seat whose beliefs are overlaid. */
  get thinker() {
    return this.mindOf ?? this.frame.seat ?? this.frame.player ?? 0;
  }

  /** The hint's total probability for the moves that pass a test, or null if no hint is on show. */
  chance(test) {
    if (!this.frame.hint || !this.resting) return null;
    return Object.entries(this.frame.hint).reduce((sum, [move, share]) => sum + (test(move) ? share : 0), 0);
  }

  // Looking

  #fetch(at) {
    const query = new URLSearchParams({ hint: this.hint, minds: this.minds });
    if (this.seat !== null) query.set("seat", this.seat);
    return call(`${this.path}/frames/${encodeURIComponent(at)}?${query}`);
  }

  /** Show the game after `at` events, at a step or else at rest. */
  async #show(at, step = Infinity) {
    const ticket = ++this.#ticket;
    clearTimeout(this.#timer);
    this.wanted = at;
    const frame = await this.#fetch(at).catch(report);
    if (ticket !== this.#ticket || this.#closed) return;
    const before = [this.frame.at, this.step];
    if (frame) {
      this.frame = frame;
      this.step = Math.min(step, this.steps);
    } else {
      Object.assign(this, { wanted: this.frame.at, hint: false, minds: false, playing: false });
    }
    if (this.frame.at !== before[0]) this.draft = {};
    if (this.frame.at !== before[0] || this.step !== before[1]) this.#arrive();
    else this.#carryOn();
  }

  #arrive() {
    this.#shownAt = performance.now();
    this.#carryOn();
    if (this.scene) this.game.enliven(this);
    this.#focusChoices();
  }

  #carryOn() {
    clearTimeout(this.#timer);
    if (this.#closed || this.wanted !== this.frame.at) return; // another frame is on its way
    const pause = this.scene ? this.game.pause(this) : 0;
    const running = this.playing && this.hasNext && pause !== Infinity;
    if (running && pause === 0) return this.next(); // nobody would see this one
    this.redraw();
    if (running) {
      this.#timer = setTimeout(() => this.next(), this.#shownAt + pause * this.pace - performance.now());
    }
    // Browsers limit how often the address may change, so it waits for a lull.
    clearTimeout(this.#addressTimer);
    this.#addressTimer = setTimeout(() => this.#writeAddress(), 200);
  }

  /** Keep the place for a reload. A person's game always reopens at its latest move. */
  #writeAddress() {
    if (this.#closed || new URLSearchParams(location.hash.slice(1)).get("table") !== this.id) return;
    const at = this.table.locked ? "" : `&at=${this.frame.at}`;
    history.replaceState(null, "", `#table=${encodeURIComponent(this.id)}${at}`);
  }

  /** Put the keyboard on the next thing to choose, unless the reader is using another control. */
  #focusChoices() {
    if (document.activeElement.closest("dialog, .top, .controls, .minds")) return;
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

  goTo(at) {
    this.playing = this.table.locked && at === this.table.events;
    this.#show(at);
  }

  setPlaying(playing) {
    this.playing = playing;
    this.#carryOn();
  }

  setPace(pace) {
    localStorage.setItem("pace", (this.pace = pace));
    this.#carryOn();
  }

  /** Change the seat, the hint or the overlays. */
  look(options) {
    Object.assign(this, options);
    this.#show(this.frame.at, this.step);
  }

  // Playing

  choose(choices) {
    Object.assign(this.draft, choices);
    this.redraw();
    this.#focusChoices();
  }

  /** The second click of a double click must not land on whatever the first one's move put there. */
  screenClick(event) {
    if (event.detail <= 1) this.#clickMoved = false;
    else if (this.#clickMoved) {
      event.stopPropagation();
      event.preventDefault();
      report(new Refusal({ reason: "double" }));
    }
  }

  play(move) {
    return this.#send("move", { at: this.frame.at, move });
  }

  giveUp() {
    return this.#send("give-up", { at: this.table.events });
  }

  async #send(route, body) {
    if (this.#sending) return;
    this.#sending = this.#clickMoved = this.playing = true;
    dismiss();
    try {
      this.table = await call(`${this.path}/${route}`, body);
      this.askBots();
      await this.#show(body.at + 1, 0);
    } catch (error) {
      report(error);
      if (error.reason === "stale") await this.#catchUp().catch(report);
    }
    this.#sending = false;
  }

  async #catchUp() {
    this.table = await call(this.path);
    this.askBots();
    await this.#show(this.table.events);
  }

  async askBots() {
    if (this.#asking) return;
    this.#asking = true;
    this.stalled = false;
    while (this.table.waits_for === "bot" && !this.#closed && !this.stalled) {
      try {
        const table = await call(`${this.path}/bots`, { at: this.table.events }).catch((error) => {
          if (error.reason === "stale") return call(this.path); // another tab asked first
          throw error;
        });
        if (table.events >= this.table.events) this.table = table;
      } catch (error) {
        report(error);
        this.stalled = true;
      }
      this.#carryOn();
    }
    this.#asking = false;
  }
}
