// The bar under the table. A phone shows its first buttons, and the rest when it is opened out.

import { closeDialog, showDialog } from "./dialog.js";
import { button, h, icon, range, select } from "./dom.js";
import { showGuests } from "./guests.js";
import { isBrowsing } from "./keys.js";
import { showReview } from "./review.js";
import { confirmWithdrawal } from "./study.js";
import { report } from "./toast.js";
import { say } from "./words.js";

const LOCK = ["M8 11V8a4 4 0 0 1 8 0v3", "M5 11h14v10H5z"];

export const hasReview = ({ table }) => table.advised && table.winners && table.study?.review !== false;

/** A menu that gives the keyboard back to the game once something is chosen from it. */
const menu = (session, attributes, options, chosen, choose) =>
  select(attributes, options, chosen, (value, element) => {
    choose(value);
    if (isBrowsing(element)) return;
    element.blur();
    session.focusChoices();
  });

export function controls(session) {
  const { frame, table, hasNext } = session;
  const ended = !hasNext && table.waits_for === null;
  const playing = session.playing && !ended;
  const key = (id, label, shortcut, shape, enabled, onclick) =>
    button(
      ".key",
      { id, "aria-label": label, title: label, "data-key": shortcut, "data-repeats": id !== "pause", enabled, onclick },
      icon("", shape),
    );
  const slider = h("input", {
    id: "slider",
    type: "range",
    min: 0,
    max: table.events,
    value: session.wanted,
    "aria-label": say("Events played", "進行位置"),
    oninput: (event) => session.goTo(Number(event.target.value)),
  });
  const paces = [
    [2, say("Slow", "ゆっくり")],
    [1, say("Normal", "ふつう")],
    [0.4, say("Fast", "はやい")],
    [0, say("Instant", "一瞬")],
  ];
  const [label, shape] = playing
    ? [say("Pause", "一時停止"), "M6 5h4v14H6zM14 5h4v14h-4z"]
    : [say("Play", "再生"), "M7 4l13 8-13 8z"];
  const [back, forward] = ["M6 6h2.5v12H6zM19 6v12l-10-6z", "M15.5 6H18v12h-2.5zM5 6v12l10-6z"];
  const speed = { id: "pace", "aria-label": say("Speed", "速さ") };
  const more = {
    id: "more",
    "aria-expanded": session.sheet === "controls",
    onclick: () => session.toggleSheet("controls"),
  };
  return h(
    "footer.controls",
    key("back", say("Step back", "一つ戻る"), "arrowleft", back, frame.at > 0, () => session.stepBy(-1)),
    key("pause", label, "p", shape, !ended, () => session.setPlaying(!playing)),
    key("forward", say("Step forward", "一つ進む"), "arrowright", forward, hasNext, () => session.stepBy(1)),
    h(
      "div.row.transport.extra",
      slider,
      h("span.count", `${frame.at} / ${table.events}`),
      menu(session, speed, paces, session.pace, (pace) => session.setPace(pace)),
    ),
    h(
      "div.row.aids",
      table.advised &&
        (table.hints || (!session.isGuest && !table.locked)) &&
        toggle(session, "hint", { "data-key": "h" }, say("Hint", "ヒント")),
      hasReview(session) &&
        button("", { id: "review-again", onclick: () => showReview(session) }, say("Review", "振り返り")),
      table.shared &&
        table.locked &&
        !session.isGuest &&
        button("", { id: "guests", onclick: () => showGuests(session) }, say("Guests", "ゲスト")),
      button(".toggle.on-phones", more, say("More", "その他")),
    ),
    session.isGuest ? table.study && participantsControls(session) : hostsControls(session),
  );
}

function toggle(session, id, options, ...label) {
  const onclick = () => session.look({ [id]: !session[id] });
  return button(".toggle", { id, "aria-pressed": session[id], onclick, ...options }, ...label);
}

function participantsControls({ address }) {
  const withdraw = { id: "withdraw", onclick: () => confirmWithdrawal(address.get("key")) };
  return h("div.row.extra", button("", withdraw, say("Withdraw", "参加を取りやめる")));
}

function hostsControls(session) {
  const { table, who, whose } = session;
  const { locked } = table;
  const title = locked && say("Locked until your game is over", "対局が終わるまでロックされています");
  const views = [
    [null, say("See everything", "すべて表示")],
    ...range(table.players).map((seat) => [seat, say(`See ${whose(seat)} view`, `${who(seat)}の視点`)]),
  ];
  const viewing = { id: "view", "aria-label": say("Whose view", "視点"), disabled: locked, title };
  const save = { id: "download", onclick: () => download(session).catch(report) };
  return h(
    "div.row.extra",
    table.advised &&
      toggle(session, "minds", { enabled: !locked, title }, locked && icon(...LOCK), say("Bots' minds", "ボットの思考")),
    menu(session, viewing, views, session.seat, (seat) => session.look({ seat })),
    locked
      ? table.person !== null && button("", { id: "give-up", onclick: () => confirmGivingUp(session) }, say("Give up", "投了"))
      : button("", save, say("Save record", "棋譜を保存")),
  );
}

async function download({ server, id }) {
  const href = URL.createObjectURL(new Blob([`${JSON.stringify(await server.get("record"))}\n`]));
  h("a", { href, download: `${id}.json` }).click();
}

function confirmGivingUp(session) {
  const onclick = () => {
    closeDialog();
    session.giveUp();
  };
  const text = say(
    "The game ends now and the others share the win. You can then see every card, and what the bots believed. " +
      "To take a break instead, just leave: the game is saved.",
    "対局はここで終わり、ほかの全員の勝ちになります。その後は、すべてのカードとボットの思考を見られます。" +
      "中断したいだけなら、そのままページを離れてください。対局は保存されています。",
  );
  const confirm = () => button(".primary", { id: "confirm", onclick }, say("Give up", "投了する"));
  showDialog(() => [say("Give up this game?", "投了しますか？"), h("p", text), confirm()]);
}
