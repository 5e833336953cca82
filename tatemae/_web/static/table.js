// What every game's table has: the players, the hint, the bots' minds, the result and the controls.
// A game's `draw(session)` gives the rest, as `{ prompt, stage, action, story, seats, legend }`.

import { closeDialog, notice, showDialog } from "./dialog.js";
import { badge, button, h, icon, range, select } from "./dom.js";
import { list, number, percent, say } from "./words.js";

const HINTS_LISTED = 4;
const LOCK = ["M8 11V8a4 4 0 0 1 8 0v3", "M5 11h14v10H5z"];

export function drawTable(session) {
  const { game, frame, table } = session;
  const over = frame.winners !== null && session.resting;
  const empty = say("Nothing has been dealt yet.", "まだカードは配られていません。");
  const parts = session.scene ? game.draw(session) : { prompt: empty, stage: h("p.panel", empty), seats: [] };
  return h(
    `main.table.${game.name}`,
    { id: "table", "data-at": frame.at, "data-step": session.step },
    h("p.unseen", { role: "status" }, over ? verdict(session) : parts.prompt),
    h("section.stage", { "aria-label": say("The table", "テーブル") }, parts.stage),
    h(
      "aside.side",
      over && result(session),
      interruption(session),
      parts.action,
      session.hint && !over && hint(session),
      frame.minds && minds(session),
      parts.story,
      notice(game),
    ),
    h(
      "section.players",
      { "aria-label": say("Players", "プレイヤー") },
      range(table.players).map((seat) => player(session, seat, parts.seats[seat])),
      parts.legend,
    ),
    controls(session),
  );
}

function player(session, seat, parts) {
  const { frame, table } = session;
  const moving = frame.player === seat && session.resting;
  const name = table.names?.[seat];
  return h(
    `article.player.panel.seat-${seat}`,
    { is: { moving }, id: `player-${seat}` },
    h(
      "header",
      badge(seat),
      h("h2", session.who(seat)),
      h("span.name", { title: name }, seat !== table.person && name),
      moving && h("span.unseen", say("to move", "手番")),
      parts?.score,
    ),
    parts?.details,
  );
}

function verdict({ frame, who, does }) {
  const names = list(frame.winners.map(who));
  const english = frame.winners.length > 1 ? `${names} share the win` : does(frame.winners[0], "win");
  return say(`${english}!`, `${names}の勝ち！`);
}

function result(session) {
  const { frame, game, who, table } = session;
  const won = (seat) => frame.winners.includes(seat);
  const ranked = range(table.players).sort((a, b) => won(b) - won(a) || frame.scores[b] - frame.scores[a]);
  const row = (seat) =>
    h(
      "li",
      badge(seat),
      who(seat),
      won(seat) && " ★",
      h("strong", game.scoreText(number(frame.scores[seat]))),
    );
  const replay = () => {
    Object.assign(session, { seat: null, minds: true });
    session.goTo(1);
  };
  const quitter = frame.forfeiter !== null && who(frame.forfeiter);
  return h(
    "section.panel.result",
    { id: "result" },
    h("h2", verdict(session)),
    quitter && h("p", say(`${quitter} forfeited.`, `${quitter}は棄権しました。`)),
    h("ol.standings", ranked.map(row)),
    h(
      "div.row",
      h("a.button.primary", { href: `#game=${game.name}`, "data-next": true }, say("New game", "新しい対局")),
      button("", { id: "review", onclick: replay }, say("See what they thought", "ボットの思考を見る")),
    ),
  );
}

/** Why a person's game is not going on, and how to carry on. */
function interruption(session) {
  const panel = (text, label, onclick) =>
    h("section.panel.action", h("p", text), button(".primary", { id: "carry-on", onclick }, label));
  if (session.stalled) {
    return panel(say("The bots have stopped.", "ボットが止まっています。"), say("Try again", "再試行"), () =>
      session.askBots(),
    );
  }
  if (!session.table.locked || session.playing || !session.hasNext) return null;
  const text = say("The game has gone further than this.", "対局はこの先まで進んでいます。");
  return panel(text, say("Back to the present", "現在の局面に戻る"), () =>
    session.goTo(session.table.events),
  );
}

const bar = (share) => h("span.bar", { style: `--share: ${share}`, "aria-hidden": true });

function hint(session) {
  const title = h("h2", say("The champion would play", "チャンピオンならこう指す"));
  if (!session.frame.hint || !session.resting) {
    const text = say("It shows when the seat in view is to move.", "表示中の席の手番になると表示されます。");
    return h("section.panel.hint", title, h("p.muted", text));
  }
  const best = Object.entries(session.frame.hint).sort(([, a], [, b]) => b - a);
  const row = ([move, share]) =>
    h("li", h("span", session.game.moveText(session, move)), bar(share), h("strong", percent(share)));
  return h(
    "section.panel.hint",
    { id: "hints" },
    title,
    h("ol.shares", best.slice(0, HINTS_LISTED).map(row)),
  );
}

function minds(session) {
  const { frame, thinker, who } = session;
  const row = (mind, seat) =>
    button(
      ".mind",
      { id: `mind-${seat}`, "aria-pressed": seat === thinker, onclick: () => session.look({ mindOf: seat }) },
      h("span", badge(seat), who(seat), !mind.own && " *"),
      mind.values ? [bar(mind.values[seat]), h("strong", percent(mind.values[seat]))] : "–",
    );
  const standIn = frame.minds.find((mind) => !mind.own)?.by;
  const note = say(
    `* This player gives no estimates, so these are the ${standIn}'s, from that seat's view.`,
    `* 推定を出せないプレイヤーのため、その席の情報から ${standIn} が推定しています。`,
  );
  return h(
    "section.panel.minds",
    { id: "mind-list" },
    h("h2", say("How each rates their chance to win", "各自が見積もる自分の勝率")),
    h("div.shares", { "data-columns": 1 }, frame.minds.map(row)),
    frame.minds[thinker].beliefs && h("p.muted", session.game.beliefsNote(session)),
    standIn && h("p.muted", note),
  );
}

function controls(session) {
  const { frame, table, hasNext } = session;
  const ended = !hasNext && table.waits_for === null;
  const playing = session.playing && !ended;
  const key = (id, label, shortcut, shape, enabled, onclick) =>
    button(
      ".key",
      { id, "aria-label": label, title: label, "data-key": shortcut, enabled, onclick },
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
  return h(
    "footer.controls",
    h(
      "div.row.transport",
      key("back", say("Step back", "一つ戻る"), "arrowleft", back, frame.at > 0, () => session.stepBy(-1)),
      key("pause", label, "p", shape, !ended, () => session.setPlaying(!playing)),
      key("forward", say("Step forward", "一つ進む"), "arrowright", forward, hasNext, () =>
        session.stepBy(1),
      ),
      slider,
      h("span.count", `${frame.at} / ${table.events}`),
      select({ id: "pace", "aria-label": say("Speed", "速さ") }, paces, session.pace, (pace) =>
        session.setPace(pace),
      ),
    ),
    lookControls(session),
  );
}

function lookControls(session) {
  const { table, who, whose } = session;
  const { locked } = table;
  const lock = () => locked && icon(...LOCK);
  const title = locked && say("Locked until your game is over", "対局が終わるまでロックされています");
  const views = [
    [null, say("See everything", "すべて表示")],
    ...range(table.players).map((seat) => [seat, say(`See ${whose(seat)} view`, `${who(seat)}の視点`)]),
  ];
  const toggle = (id, options, ...label) => {
    const onclick = () => session.look({ [id]: !session[id] });
    return button(".toggle", { id, "aria-pressed": session[id], onclick, ...options }, ...label);
  };
  const download = { id: "download", href: `api/${session.path}/record`, download: `${session.id}.json` };
  const viewing = { id: "view", "aria-label": say("Whose view", "視点"), disabled: locked, title };
  return h(
    "div.row",
    toggle("hint", { "data-key": "h" }, say("Hint", "ヒント")),
    toggle("minds", { enabled: !locked, title }, lock(), say("Bots' minds", "ボットの思考")),
    select(viewing, views, session.seat, (seat) => session.look({ seat })),
    locked
      ? button("", { id: "give-up", onclick: () => confirmGivingUp(session) }, say("Give up", "投了"))
      : h("a.button", download, say("Save record", "棋譜を保存")),
  );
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
  const confirm = button(".primary", { id: "confirm", onclick }, say("Give up", "投了する"));
  showDialog(say("Give up this game?", "投了しますか？"), h("p", text), confirm);
}
