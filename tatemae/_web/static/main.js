// The page: a header above the lobby or a table, as the address says.

import { call, dismiss, report } from "./api.js";
import { showRules } from "./dialog.js";
import { button, h, patch } from "./dom.js";
import { onKey } from "./keys.js";
import { Lobby } from "./lobby.js";
import { Session } from "./session.js";
import { drawTable } from "./table.js";
import { say, switchLanguage } from "./words.js";

const games = {};
let screen = null;

function header() {
  const { game } = screen;
  const changeLanguage = () => {
    switchLanguage();
    draw();
  };
  const atTable = screen instanceof Session;
  const openRules = () => showRules(game, screen.scene?.options ?? game.options);
  return h(
    "header.top",
    h(
      "a.brand",
      { href: "#" },
      h("img", { src: "icon.svg", alt: "" }),
      "Tatemae",
      h("span", { lang: "ja" }, "建前"),
    ),
    atTable && h("h1", game.title()),
    h(
      "nav",
      atTable && h("a.button", { href: `#game=${game.name}` }, say("Lobby", "ロビー")),
      button("", { id: "rules", "data-key": "r", onclick: openRules }, say("Rules", "ルール")),
      button(
        "",
        { id: "language", lang: say("ja", "en"), onclick: changeLanguage },
        say("日本語", "English"),
      ),
    ),
  );
}

function draw() {
  document.documentElement.lang = say("en", "ja");
  const content = screen instanceof Session ? drawTable(screen) : screen.view();
  patch(document.getElementById("page"), [header(), content]);
}

async function navigate(maxUpload) {
  const hash = location.hash;
  const address = new URLSearchParams(hash.slice(1));
  let next = null;
  const redraw = () => screen === next && draw();
  dismiss();
  if (address.has("table")) next = await Session.open(address, games, redraw).catch(report);
  next ??= new Lobby(games, address.get("game"), (await call("tables")).tables, maxUpload, redraw);
  if (hash !== location.hash) return;
  screen?.close?.();
  screen = next;
  draw();
  screen.begin?.();
}

/** A game's drawing comes from the folder of its name. */
async function loadGame(name, facts) {
  const style = h("link", { rel: "stylesheet", href: `games/${name}/style.css` });
  const styled = new Promise((resolve) => (style.onload = style.onerror = resolve));
  document.head.append(style);
  const [drawing] = await Promise.all([import(`./games/${name}/game.js`), styled]);
  return { name, ...facts, ...drawing };
}

async function main() {
  const offer = await call("games");
  const loading = Object.entries(offer.games).map(([name, facts]) => loadGame(name, facts));
  for (const game of await Promise.all(loading)) games[game.name] = game;
  addEventListener("keydown", onKey);
  addEventListener("click", (event) => screen?.screenClick?.(event), { capture: true });
  addEventListener("hashchange", () => navigate(offer.max_upload).catch(report));
  await navigate(offer.max_upload);
}

main().catch(report);
