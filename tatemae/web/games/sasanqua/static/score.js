// How each player's points add up, and why the game ended as it did.

import { h, range } from "../../dom.js";
import { list, number, say } from "../../words.js";
import { cardName, effectText, kindName } from "./art.js";
import { tableNow } from "./garden.js";

const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

/** A seat's cards, each with the points that it `counts` for. */
function holdings(session, seat) {
  const cards = tableNow(session).owned[seat].map((id) => session.scene.cards[id]);
  const upgraded = cards.some((card) => card.kind === "upgrade");
  return cards.map((card) => ({ ...card, counts: upgraded ? card.upgraded : card.points }));
}

export function score(session, seat) {
  const points = session.resting ? session.frame.scores[seat] : tableNow(session).points[seat];
  return h("span.score", number(points), h("span.muted", say("pts", "点")));
}

/** The figures on these add up to the score. */
export function tokens(session, seat) {
  const cards = holdings(session, seat);
  const starting = cards.filter((card) => card.wave === 0);
  const token = (card) =>
    h(
      `li.token.${card.kind}`,
      { title: `${cardName(card)}. ${effectText(card)}` },
      kindName(card.kind),
      card.counts !== card.points && h("s", number(card.points)),
      h("strong", number(card.counts)),
    );
  const lost = session.frame.scores[seat] - sum(cards.map((card) => card.counts));
  return h(
    "ul.row.tokens",
    { "aria-label": say("Points", "得点の内訳") },
    h("li.token", say("Starting cards", "初期手札"), h("strong", number(sum(starting.map((card) => card.counts))))),
    cards.filter((card) => card.wave > 0).map(token),
    session.frame.forfeiter === seat && h("li.token", say("Forfeit", "棄権"), h("strong", number(lost))),
  );
}

/** Sentences for whatever the totals alone do not explain. */
export function ending(session) {
  const { frame, table, who, whom } = session;
  const seats = range(table.players);
  const upgrades = seats.map((seat) => {
    const gain = sum(holdings(session, seat).map((card) => card.counts - card.points));
    return (
      gain > 0 &&
      say(
        `The Upgrade added ${gain} point${gain === 1 ? "" : "s"} for ${whom(seat)}.`,
        `「格上げ」で${who(seat)}に${gain}点が加わりました。`,
      )
    );
  });
  const leaders = seats.filter((seat) => frame.scores[seat] === Math.max(...frame.scores));
  const held = (seat) => holdings(session, seat).length;
  const counts = list(leaders.map((seat) => say(`${held(seat)} for ${whom(seat)}`, `${who(seat)}は${held(seat)}枚`)));
  const tie = say(`On equal points, the most cards wins: ${counts}.`, `同点のため、カードの枚数で決めます：${counts}。`);
  return [...upgrades, leaders.length > 1 && tie].filter(Boolean);
}
