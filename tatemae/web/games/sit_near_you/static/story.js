// What has happened, in sentences.

import { badge, h } from "../../dom.js";
import { say, signed } from "../../words.js";
import { clubName, clubTag } from "./art.js";

export const chips = (count) => say(`${count} chip${String(count) === "1" ? "" : "s"}`, `チップ${count}枚`);

export const yearName = (year) => say(`Year ${year}`, `${year}年生`);

/** The chips that everyone is given as a year begins. */
export function incomeText({ scene }, year) {
  const count = scene.options.new_chips[year - 1];
  return count
    ? say(`A new year: everyone gets ${chips(count)}.`, `新学年です。全員が${chips(count)}をもらいます。`)
    : say("A new year begins.", "新学年です。");
}

export function placeText({ does, who }, { player, card, square }) {
  if (card === "seat")
    return say(`${does(player, "sit")} down at ${square}.`, `${who(player)}が ${square} に座りました。`);
  const club = clubName(card);
  return say(
    `${does(player, "put")} ${club} on ${square}.`,
    `${who(player)}が ${square} に${club}部を置きました。`,
  );
}

export function guessText({ does, who, whose }, { player, guess }) {
  const club = clubName(guess.club);
  return say(
    `${does(player, "guess", "guesses")} that ${whose(guess.target)} crush is in ${club}.`,
    `${who(player)}「${who(guess.target)}の好きな人は${club}部！」`,
  );
}

// U+2060 keeps a word on one line.
export function answerText({ does, who, whom }, { player, guess: { target, right, winnings } }) {
  const amount = chips(Math.abs(winnings));
  return right
    ? say(
        `✓ Right! ${does(target, "are", "is")} exposed, and ${whom(player)} won ${amount}.`,
        `✓ 当たり！ ${who(target)}はバレて、${who(player)}が${amount}を獲得。`,
      )
    : say(
        `✕ Wrong. ${does(target, "get")} ${amount}.`,
        `✕\u00a0は\u2060ず\u2060れ。${who(target)}が${amount}を受け取ります。`,
      );
}

/** The squares that earned a player their chips when the year ended, and why. */
export function outcome(year, seat) {
  const cards = Object.fromEntries([
    ["c3", year.centre],
    ...year.turns.map((turn) => [turn.square, turn.card]),
  ]);
  const holding = (squares) => squares.filter((square) => cards[square] === year.crushes[seat]);
  const [beside, diagonal] = [holding(year.around[seat].beside), holding(year.around[seat].diagonal)];
  if (year.turns.some(({ guess }) => guess?.right && guess.target === seat)) {
    return { squares: [], reason: say("exposed", "バレた") };
  }
  if (beside.length) return { squares: beside, reason: say("beside", "となり") };
  if (diagonal.length) return { squares: diagonal, reason: say("diagonal", "ななめ") };
  return { squares: [], reason: say("too far", "遠い") };
}

function yearLines(session, year, index) {
  const lines = year.turns.flatMap((turn) => [
    [turn.player, placeText(session, turn)],
    turn.guess && [
      turn.player,
      h("strong", guessText(session, turn)),
      " ",
      turn.guess.bet && answerText(session, turn),
    ],
  ]);
  const reveals = (year.crushes ?? []).map((club, seat) => [
    seat,
    `${session.who(seat)}: `,
    clubTag(club),
    ` ${outcome(year, seat).reason}, ${signed(year.bonuses[seat])}`,
  ]);
  const item = ([seat, ...text]) => h("li", badge(seat), h("span", text));
  const income = h("li.muted", incomeText(session, index + 1));
  return h("ol", [...lines.filter(Boolean), ...reveals].reverse().map(item), income);
}

export function story(session) {
  const years = session.scene.years.map((year, index) => [
    h("h3", yearName(index + 1)),
    yearLines(session, year, index),
  ]);
  const title = say("What happened, latest first", "これまでの流れ（新しい順）");
  return h("section.panel.story", h("h2", title), h("div", { tabindex: 0 }, years.reverse()));
}
