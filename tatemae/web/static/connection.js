// One game on the server: how it stands, kept up to date, and the requests about it.

import { call, follow } from "./api.js";
import { setTimeLeft } from "./clock.js";

export class Connection {
  #pushed = null; // the latest frame of the reader's own seat
  #stop = null;

  static async open(path) {
    const table = await call(path);
    setTimeLeft(table.study?.seconds_left);
    return Object.assign(new Connection(), { path, table });
  }

  /** The server's bots move while somebody follows the game, so following again also restarts them. */
  follow(onNews, onRefusal) {
    const onMessage = ({ table, frame }) => {
      if (table.events < this.table.events) return;
      [this.table, this.#pushed] = [table, frame];
      setTimeLeft(table.study?.seconds_left);
      onNews();
    };
    this.close();
    this.#stop = follow(this.path, onMessage, onRefusal);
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
