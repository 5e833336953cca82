// One game on the server: how it stands, kept up to date, and the requests about it.

import { call, follow } from "./api.js";

export class Connection {
  #pushed = null; // the latest frame of the reader's own seat
  #stop = null;

  static async open(path) {
    return Object.assign(new Connection(), { path, table: await call(path) });
  }

  /** The server's bots move while somebody follows the game, so following again also restarts them. */
  follow(onNews) {
    this.close();
    this.#stop = follow(this.path, ({ table, frame }) => {
      if (table.events < this.table.events) return;
      [this.table, this.#pushed] = [table, frame];
      onNews();
    });
  }

  close() {
    this.#stop?.();
  }

  /** Who is to pick, and what is legal, can change without an event. This is the last word on a frame. */
  latest(frame) {
    return this.#pushed?.at === frame.at && this.#pushed.seat === frame.seat ? this.#pushed : frame;
  }

  async frame(at, { seat, hint, minds }) {
    const plain = !hint && !minds && this.table.locked;
    if (plain && this.#pushed?.at === at && this.#pushed.seat === seat) return this.#pushed;
    const query = new URLSearchParams({ hint, minds });
    if (seat !== null) query.set("seat", seat);
    return this.get(`frames/${encodeURIComponent(at)}?${query}`);
  }

  get(route) {
    return call(`${this.path}/${route}`);
  }

  async post(route, body) {
    this.#learn(await call(`${this.path}/${route}`, body));
  }

  async refresh() {
    this.#learn(await call(this.path));
  }

  /** An answer may be overtaken by a later push. */
  #learn(table) {
    if (table.events > this.table.events) this.table = table;
  }
}
