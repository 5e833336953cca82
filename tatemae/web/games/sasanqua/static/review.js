// How far a player's picks could be foreseen, round by round.

import { h } from "../../dom.js";
import { percent, say } from "../../words.js";
import { shortText } from "./art.js";
import { roundName } from "./story.js";

export const whenText = ({ round }) => roundName(round);

export function givenAway({ scene, who, whom, whose, Whose }, seat, picks, line) {
  const text = ({ round, move, chance, open_hand, verdict }) => {
    const card = shortText(scene.cards[move.slice("play ".length)]);
    const share = percent(chance);
    const verdicts = {
      known: say(`Everyone knew that ${whom(seat)} had no other choice.`, "ほかに選べないことを全員が知っていました。"),
      easy: say(`It was easy to foresee (${share}).`, `読まれやすい手でした（${share}）。`),
      hard: say(`It was hard to foresee (${share}).`, `読まれにくい手でした（${share}）。`),
    };
    const open =
      open_hand && verdict !== "known" && say(` ${Whose(seat)} whole hand was known.`, "手札はすべて知られていました。");
    return [h("strong", `${roundName(round)} · ${card}`), h("br"), verdicts[verdict], open];
  };
  const item = (pick) => line(pick.at, () => text(pick));
  const method = say(
    `The figure is the chance that an onlooker gave the pick. The onlooker counts ${whose(seat)} cards, and expects ${whom(seat)} to play as the champion does.`,
    `数字は、見物人がその手を予想した確率です。見物人は${who(seat)}のカードを数え、チャンピオンと同じように指すと考えます。`,
  );
  return [h("p.muted", method), h("ul", picks.map(item))];
}
