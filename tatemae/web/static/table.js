// What every game's table has: the players, the hint, the bots' minds and the result.
// A game's `draw(session)` gives the rest, as `{ prompt, stage, action, story, seats, legend, ending }`.

import { controls, hasReview } from "./controls.js";
import { notice } from "./dialog.js";
import { badge, button, groupBy, h, icon, range } from "./dom.js";
import { absence, waiting } from "./guests.js";
import { question } from "./question.js";
import { lesson, showReview } from "./review.js";
import { list, number, percent, say } from "./words.js";

const HINTS_LISTED = 4;

export function drawTable(session) {
  const { game, frame, table } = session;
  const over = session.isOver;
  const empty = frame.at
    ? say("Your guests are playing. The game shows here once it is over.", "ゲストが対局中です。終了すると、ここに表示されます。")
    : say("Nothing has been dealt yet.", "まだカードは配られていません。");
  const parts = session.scene ? game.draw(session) : { prompt: empty, stage: h("p.panel", empty), seats: [] };
  const unfold = {
    id: "unfold",
    "aria-label": say("Details of the players", "プレイヤーの詳細"),
    "aria-expanded": session.sheet === "players",
    onclick: () => session.toggleSheet("players"),
  };
  const lead = [
    over && result(session, parts.ending),
    lesson(session),
    interruption(session) ?? waiting(session),
    session.askedAbout ? question(session) : parts.action,
  ];
  // A reader who has scrolled down to the story is brought back for whatever opens above it.
  const news = [lead.flat().map((panel) => panel?.id), session.askedAbout, session.legal.length > 0 && frame.at];
  return h(
    `main.table.${game.name}`,
    { id: "table", "data-at": frame.at, "data-step": session.step, "data-sheet": session.sheet },
    h("p.unseen", { role: "status" }, over ? verdict(session) : parts.prompt),
    h("section.stage", { "aria-label": say("The table", "テーブル") }, parts.stage),
    h(
      "aside.side",
      { "data-news": news.join() },
      lead,
      session.hint && !over && !session.askedAbout && hint(session),
      frame.notes.length > 0 && notes(session),
      session.mindsShown && minds(session),
      parts.story,
      notice(game),
    ),
    h(
      "section.players",
      { "aria-label": say("Players", "プレイヤー") },
      range(table.players).map((seat) => player(session, seat, parts.seats[seat])),
      button(".on-phones.unfold", unfold, icon("M6 9l6 6 6-6")),
      parts.legend,
    ),
    controls(session),
  );
}

function player(session, seat, parts) {
  const { frame, table } = session;
  const moving = session.resting && (session.present.to_pick ?? [frame.player]).includes(seat);
  const name = !table.people.includes(seat) && table.names?.[seat] !== session.who(seat) && table.names?.[seat];
  const status = absence(session, seat) || parts?.status;
  return h(
    `article.player.panel.seat-${seat}`,
    { is: { moving }, id: `player-${seat}` },
    h(
      "header",
      badge(seat),
      h("h2", session.who(seat)),
      h("span.name", { title: name }, name),
      status && h("span.tag.strong", status),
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

const link = (attributes, ...labels) => h("a.button.primary", attributes, say(...labels));

/** The way on from a study's finished game. It is in the result, and otherwise in the header. */
export const continueLink = (session) =>
  link({ id: "continue", href: session.studyPage, "data-next": session.isOver }, "Continue", "次へ");

function result(session, ending) {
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
  const reviewing = say(table.person === null ? "Review the game" : "Review my game", "振り返る");
  const quitter = frame.forfeiter !== null && who(frame.forfeiter);
  const forfeit = say(
    `${quitter} forfeited, which scores 0 at best. The others share the win.`,
    `${quitter}は棄権したため、得点は最高でも0です。ほかの全員の勝ちになります。`,
  );
  return h(
    "section.panel.result",
    { id: "result" },
    h("h2", verdict(session)),
    quitter ? h("p.reason", forfeit) : ending?.map((text) => h("p.reason", text)),
    h("ol.standings", ranked.map(row)),
    h(
      "div.row.last",
      table.study && session.isGuest && continueLink(session),
      !session.isGuest && link({ href: `#game=${game.name}`, "data-next": true }, "New game", "新しい対局"),
      hasReview(session) && button("", { id: "review", onclick: () => showReview(session) }, reviewing),
      !session.isGuest &&
        table.advised &&
        button("", { id: "thoughts", onclick: replay }, say("Bots' minds", "ボットの思考")),
    ),
  );
}

/** Why a person's game is not going on, and how to carry on. */
function interruption(session) {
  const panel = (text, label, onclick) =>
    h("section.panel.action", { id: "interruption" }, h("p", text), button(".primary", { id: "carry-on", onclick }, label));
  if (session.table.stalled) {
    return panel(say("The bots have stopped.", "ボットが止まっています。"), say("Try again", "再試行"), () =>
      session.connect(),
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
  // Moves that read the same do the same, so they count as one.
  const alike = groupBy(Object.keys(session.frame.hint), (move) => session.game.moveText(session, move));
  const best = [...alike]
    .map(([text, moves]) => [text, session.chance((move) => moves.includes(move))])
    .sort(([, a], [, b]) => b - a);
  const row = ([text, share]) => h("li", h("span", text), bar(share), h("strong", percent(share)));
  return h(
    "section.panel.hint",
    { id: "hints" },
    title,
    h("ol.shares", best.slice(0, HINTS_LISTED).map(row)),
  );
}

/** What the record notes about the last move: what a language model wrote, and who really moved. */
function notes({ frame, who, whom, whose }) {
  const reply = ({ text, reasoning, refused }) => [
    reasoning && h("p.verbatim.muted", reasoning),
    h("p.verbatim.reply", text),
    refused && h("p.muted", say("Not played: ", "不採用："), refused),
  ];
  const note = ({ seat, replies, fallback, overruled, stand_in, made_up }) => {
    const bot = fallback || stand_in;
    return [
      replies.length > 0 && h("h2", badge(seat), " ", say(`${who(seat)} wrote`, `${who(seat)}の回答`)),
      replies.map(reply),
      bot && h("p.muted", say(`${bot} made this move for ${whom(seat)}.`, `この手は${who(seat)}の代わりに ${bot} が指しました。`)),
      made_up &&
        h("p.muted", say(`The rest of ${whose(seat)} hand is made up.`, `${who(seat)}の残りの手札は記録がなく、仮のものです。`)),
      overruled && h("p.muted", say(`Its reader overruled "${overruled}".`, `「${overruled}」は reader が別の手に変えました。`)),
    ];
  };
  return h("section.panel.notes", { id: "notes", tabindex: 0 }, frame.notes.map(note));
}

function minds(session) {
  const { mindsShown, thinker, who } = session;
  const row = (mind, seat) =>
    button(
      ".mind",
      { id: `mind-${seat}`, "aria-pressed": seat === thinker, onclick: () => session.look({ mindOf: seat }) },
      h("span", badge(seat), who(seat), !mind.own && " *"),
      mind.values ? [bar(mind.values[seat]), h("strong", percent(mind.values[seat]))] : "–",
    );
  const standIn = mindsShown.find((mind) => !mind.own)?.by;
  const note = say(
    `* This player gives no estimates, so these are the ${standIn}'s, from that seat's view.`,
    `* 推定を出せないプレイヤーのため、その席の情報から ${standIn} が推定しています。`,
  );
  return h(
    "section.panel.minds",
    { id: "mind-list" },
    h("h2", say("How each rates their chance to win", "各自が見積もる自分の勝率")),
    h("div.shares", { "data-arrows": "minds" }, mindsShown.map(row)),
    mindsShown[thinker].beliefs && h("p.muted", session.game.beliefsNote(session)),
    standIn && h("p.muted", note),
  );
}
