// The page: a header above the screen that the address names.

import { useKey } from "./api.js";
import { ignoreSecondClicks } from "./clicks.js";
import { timeLeft, watchClock } from "./clock.js";
import { closeDialog, redrawDialog, showRules } from "./dialog.js";
import { button, h, patch } from "./dom.js";
import { onKey } from "./keys.js";
import { Lobby } from "./lobby.js";
import { Progress } from "./progress.js";
import { Session } from "./session.js";
import { keep, recall, rewriteAddress } from "./storage.js";
import { Participation } from "./study.js";
import { continueLink } from "./table.js";
import { dismiss, headline, onRecovery, report } from "./toast.js";
import { say, switchLanguage } from "./words.js";

const GUESTS = ["join", "study", "participant"]; // an address with one of these is not the host's

let screen = null;
let visits = 0;

function header() {
  const { game, options, table, isGuest } = screen;
  const changeLanguage = () => {
    switchLanguage();
    draw();
  };
  const hasLobby = screen instanceof Lobby || (table && !isGuest);
  const openRules = () => showRules(game, options ?? game.options);
  return h(
    "header.top",
    h(
      "a.brand",
      { href: hasLobby && "#" },
      h("img", { src: "icon.svg", alt: "" }),
      h("span.word", "Tatemae"),
      h("span.word", { lang: "ja" }, "建前"),
    ),
    table && h("h1", game.title()),
    h(
      "nav",
      table?.locked && table.study && timeLeft(),
      table?.winners && table.study && isGuest && !screen.isOver && continueLink(screen),
      table && hasLobby && h("a.button", { href: `#game=${game.name}` }, say("Lobby", "ロビー")),
      (options ?? game?.options) &&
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
  patch(document.getElementById("page"), [header(), screen.view()]);
  redrawDialog();
}

/** The screen for an address that leads nowhere. */
const deadEnd = (error) => ({
  view: () => h("main.sheet", { id: "dead-end" }, h("p.panel", headline(error))),
});

async function open(address, redraw) {
  if (GUESTS.some((name) => address.has(name))) {
    useKey(address.get("key"));
    return (address.has("join") ? Session : Participation).open(address, redraw);
  }
  if (address.has("host")) {
    // The host's key leaves the address, which others may see on the screen beside the QR codes.
    keep("host", address.get("host"));
    address.delete("host");
    rewriteAddress(address);
  }
  useKey(recall("host"));
  if (address.has("progress")) return Progress.open(redraw);
  const orLobby = (error) => {
    if (error.reason === "offline") throw error;
    report(error);
  };
  const session = address.has("table") && (await Session.open(address, redraw).catch(orLobby));
  return session || Lobby.open(address.get("game"), redraw);
}

async function navigate() {
  const visit = ++visits;
  let next = null;
  dismiss();
  try {
    next = await open(new URLSearchParams(location.hash.slice(1)), () => screen === next && draw());
  } catch (error) {
    if (error.reason === "offline") onRecovery(navigate);
    next = deadEnd(error);
  }
  if (visit !== visits) return;
  screen?.close?.();
  screen = next;
  closeDialog();
  draw();
  scrollTo(0, 0);
  screen.begin?.();
}

addEventListener("keydown", onKey);
addEventListener("hashchange", navigate);
ignoreSecondClicks();
watchClock(() => screen.timeUp?.());
navigate();
