// What a player's placements and guesses gave away, year by year.

import { h } from "../../dom.js";
import { percent, say } from "../../words.js";
import { cardName, clubName, clubTag } from "./art.js";
import { yearName } from "./story.js";

export const whenText = ({ year, turn }) => yearName(year) + say(`, turn ${turn}`, `・${turn}手目`);

function placementText({ whose }, seat, { move, before, after, effect }) {
  const [, card, square] = move.split(" ");
  const [from, to] = [percent(before), percent(after)];
  const effects = {
    pointed: say(`pointed to ${whose(seat)} crush: ${from} → ${to}.`, `好きな人のヒントになりました（${from} → ${to}）。`),
    astray: say(`led the onlooker astray: ${from} → ${to}.`, `目くらましになりました（${from} → ${to}）。`),
    nothing: say(`gave nothing away (${to}).`, `何も漏らしていません（${to}）。`),
  };
  return [h("strong", say(`${cardName(card)} on ${square} `, `${square} の${cardName(card)}：`)), effects[effect]];
}

function guessText(session, seat, { move, effect }) {
  const [club, whose] = [clubName(move.split(" ")[2]), session.whose(seat)];
  const effects = {
    bluff: say(`a bluff, as it suggested that ${whose} own crush was elsewhere.`, "自分の好きな人の部を指名するブラフでした。"),
    hint: say(`it hinted that ${whose} own crush was not in ${club}.`, `自分の好きな人は${club}部ではない、とほのめかしました。`),
  };
  return [h("strong", session.game.moveText(session, move), say(": ", "：")), effects[effect]];
}

function yearLines(session, seat, { year, crush, moves, readable, readable_turn: turn, by_own_move, exposed }, line) {
  const { who, whom, Whose } = session;
  const became = () =>
    by_own_move
      ? say(`${Whose(seat)} crush became readable on turn ${turn}.`, `${who(seat)}の${turn}手目で、好きな人が読める状態になりました。`)
      : say(
          `${Whose(seat)} crush became readable after turn ${turn}, through another player's move.`,
          `${who(seat)}の${turn}手目のあと、ほかの人の手で好きな人が読める状態になりました。`,
        );
  const guessed = () => say(`A rival guessed it, and exposed ${whom(seat)}.`, "言い当てられて、バレました。");
  const moveText = (move) => (move.move.startsWith("place") ? placementText : guessText)(session, seat, move);
  const events = [
    ...moves.map((move) => [move.at, () => moveText(move)]),
    readable && [readable, () => h("strong.readable", became())],
    exposed && [exposed, () => h("strong", guessed())],
  ];
  return [
    h("h4", yearName(year), " ", clubTag(crush)),
    !readable && h("p", say(`${Whose(seat)} crush never became readable.`, "好きな人は最後まで読める状態になりませんでした。")),
    h(
      "ul",
      events
        .filter(Boolean)
        .sort(([a], [b]) => a - b)
        .map(([at, text]) => line(at, text)),
    ),
  ];
}

export function givenAway(session, seat, years, line) {
  const method = say(
    `The figures are an onlooker's belief in ${session.whose(seat)} true crush. The onlooker sees only the classroom and the guesses, and expects people to sit beside their crush. From 50%, the crush counts as readable.`,
    `数字は、見物人が${session.who(seat)}の本当の好きな人を言い当てる見込みです。見物人は教室と推理だけを見て、だれもが好きな人のとなりに座ると考えます。50% 以上で「読める状態」とします。`,
  );
  return [h("p.muted", method), years.map((year) => yearLines(session, seat, year, line))];
}
