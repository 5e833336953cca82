// What a player's placements and guesses gave away, year by year.

import { h } from "../../dom.js";
import { percent, say } from "../../words.js";
import { cardName, clubName, clubTag } from "./art.js";
import { yearName } from "./story.js";

const NOTICEABLE = 0.02; // a change in the onlooker's belief

export const whenText = ({ year, turn }) => yearName(year) + say(`, turn ${turn}`, `・${turn}手目`);

function placementText({ move, before, after }) {
  const [, card, square] = move.split(" ");
  const [from, to] = [percent(before), percent(after)];
  const effect =
    after > before + NOTICEABLE
      ? say(`pointed to your crush: ${from} → ${to}.`, `好きな人のヒントになりました（${from} → ${to}）。`)
      : after < before - NOTICEABLE
        ? say(`led the onlooker astray: ${from} → ${to}.`, `目くらましになりました（${from} → ${to}）。`)
        : say(`gave nothing away (${to}).`, `何も漏らしていません（${to}）。`);
  return [h("strong", say(`${cardName(card)} on ${square} `, `${square} の${cardName(card)}：`)), effect];
}

/** The onlooker's figure takes no account of this, but people do. */
function guessText(session, { move }, crush) {
  const club = clubName(move.split(" ")[2]);
  const effect = move.endsWith(crush)
    ? say("a bluff, as it suggested that your own crush was elsewhere.", "自分の好きな人の部を指名するブラフでした。")
    : say(`it hinted that your own crush was not in ${club}.`, `自分の好きな人は${club}部ではない、とほのめかしました。`);
  return [h("strong", session.game.moveText(session, move), say(": ", "：")), effect];
}

function yearLines(session, { year, crush, moves, readable, exposed }, line) {
  const isPlacement = ({ move }) => move.startsWith("place");
  const turn = moves.filter((move) => isPlacement(move) && move.at <= readable).length;
  const byOwn = moves.some(({ at }) => at === readable);
  const became = () =>
    byOwn
      ? say(`Your crush became readable on your turn ${turn}.`, `あなたの${turn}手目で、好きな人が読める状態になりました。`)
      : say(
          `Your crush became readable after your turn ${turn}, through another player's move.`,
          `あなたの${turn}手目のあと、ほかの人の手で好きな人が読める状態になりました。`,
        );
  const events = [
    ...moves.map((move) => [move.at, () => (isPlacement(move) ? placementText(move) : guessText(session, move, crush))]),
    readable && [readable, () => h("strong.readable", became())],
    exposed && [exposed, () => h("strong", say("A rival guessed it, and you were exposed.", "言い当てられて、バレました。"))],
  ];
  return [
    h("h4", yearName(year), " ", clubTag(crush)),
    !readable && h("p", say("Your crush never became readable.", "好きな人は最後まで読める状態になりませんでした。")),
    h(
      "ul",
      events
        .filter(Boolean)
        .sort(([a], [b]) => a - b)
        .map(([at, text]) => line(at, text)),
    ),
  ];
}

export function givenAway(session, years, line) {
  const method = say(
    "The figures are an onlooker's belief in your true crush. The onlooker sees only the classroom and the guesses, and expects people to sit beside their crush. From 50%, your crush counts as readable.",
    "数字は、見物人があなたの本当の好きな人を言い当てる見込みです。見物人は教室と推理だけを見て、だれもが好きな人のとなりに座ると考えます。50% 以上で「読める状態」とします。",
  );
  return [h("p.muted", method), years.map((year) => yearLines(session, year, line))];
}
