// A game's drawing comes from the folder of its name.

import { h } from "./dom.js";

// What a game's `game.js` need not export.
const USUAL = {
  steps: () => 0,
  stride: () => 1,
  pause: () => 900,
  enliven: () => {},
  beliefsNote: () => "",
};

const drawings = new Map();

async function load(name) {
  const style = h("link", { rel: "stylesheet", href: `games/${name}/style.css` });
  const styled = new Promise((resolve) => (style.onload = style.onerror = resolve));
  document.head.append(style);
  return (await Promise.all([import(`./games/${name}/game.js`), styled]))[0];
}

/** The game's drawing, together with what the server says about it. */
export async function loadGame(name, facts) {
  if (!drawings.has(name)) drawings.set(name, load(name));
  return { name, ...USUAL, ...facts, ...(await drawings.get(name)) };
}
