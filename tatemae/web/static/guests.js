// The people at a shared table: their links, who is waited for, and the bots that stand in for them.

import { closeDialog, showDialog } from "./dialog.js";
import { badge, button, h } from "./dom.js";
import { report } from "./toast.js";
import { list, say } from "./words.js";

/** A link to hand out, with its QR code. */
export function invitation({ link, qr }) {
  const copy = ({ target }) => {
    const field = target.closest(".invitation").querySelector("input");
    field.select();
    // The clipboard's own interface is missing from pages that are served without https.
    if (navigator.clipboard) navigator.clipboard.writeText(link).catch(() => {});
    else document.execCommand("copy");
  };
  return h(
    "div.invitation",
    h("img", { src: qr, alt: say("The link as a QR code", "リンクのQRコード") }),
    h("input", { type: "text", readonly: true, value: link, "aria-label": say("Link", "リンク") }),
    button("", { onclick: copy }, say("Copy link", "リンクをコピー")),
  );
}

/** How a person's seat stands, unless they are simply there. */
export function absence({ table }, seat) {
  if (seat in table.stand_ins) return say("bot plays", "代打");
  return table.locked && table.away.includes(seat) && seat !== table.person && say("away", "離席中");
}

function standInButton(session, seat) {
  const replaced = seat in session.table.stand_ins;
  const bot = session.table.advised ? "champion" : "random";
  const onclick = () => session.send("stand-in", { seat, bot: replaced ? null : bot });
  const name = session.who(seat);
  return button(
    ".stand-in",
    { "data-seat": seat, onclick },
    replaced
      ? say("Give the seat back", "席を戻す")
      : say(`Let a bot play for ${name}`, `${name}の代わりにボットが指す`),
  );
}

/** One link is on show at a time, so that nobody scans another's, and the host's own cards are hidden. */
export async function showGuests(session) {
  let links = {};
  let chosen = null;
  const content = () => {
    const seats = Object.keys(links).map(Number);
    const shown = chosen ?? seats[0];
    const tab = (seat) => {
      const onclick = () => {
        chosen = seat;
        session.redraw();
      };
      const state = absence(session, seat) || say("here", "参加中");
      const attributes = { id: `guest-${seat}`, "aria-pressed": seat === shown, onclick };
      return button(".choice", attributes, badge(seat), session.who(seat), h("span.tag", state));
    };
    if (!seats.length) return null;
    return [
      h("div.row", seats.map(tab)),
      invitation(links[shown]),
      session.table.locked && standInButton(session, shown),
    ];
  };
  const advice = () =>
    say(
      "Give each guest their own link. It shows their secrets, and brings them back if they drop out.",
      "ゲストごとに専用のリンクを渡してください。その人の秘密が見えるリンクで、接続が切れても同じリンクで戻れます。",
    );
  showDialog(() => [say("Invite your guests", "ゲストを招待する"), h("p", advice()), content()], { alone: true });
  try {
    links = await session.server.get("invitations");
    session.redraw();
  } catch (error) {
    closeDialog();
    report(error);
  }
}

/** The panel for whoever is waiting for other people, or has had their seat taken over. */
export function waiting(session) {
  const { table, frame, present, isGuest, whom } = session;
  if (!table.shared || !table.locked) return null;
  if (table.person in table.stand_ins) {
    const onclick = () =>
      isGuest ? session.send("return", {}) : session.send("stand-in", { seat: table.person, bot: null });
    return h(
      "section.panel.action",
      h("p", say("A bot is playing for you.", "ボットが代わりに指しています。")),
      button(".primary", { id: "return", onclick }, say("Take my seat back", "席に戻る")),
    );
  }
  if (session.hasNext || session.legal.length) return null;
  const isOther = (seat) => seat !== table.person && table.people.includes(seat) && !(seat in table.stand_ins);
  const awaited = (present.to_pick ?? [frame.player]).filter(isOther);
  if (!awaited.length) return null;
  const [names, away] = [list(awaited.map(whom)), awaited.filter((seat) => table.away.includes(seat))];
  const gone = list(away.map(whom));
  return h(
    "section.panel",
    { id: "waiting" },
    h("h2", say(`Waiting for ${names}`, `${names}を待っています`)),
    gone && h("p.muted", say(`Not connected: ${gone}.`, `${gone}は接続していません。`)),
    !isGuest && away.map((seat) => standInButton(session, seat)),
  );
}
