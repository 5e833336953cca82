// The look back at a finished game. A game's `givenAway(session, seat, told, line)` words its own part, and its
// `whenText(when)` says when a decision was made.

import { closeDialog, redrawDialog, showDialog } from "./dialog.js";
import { button, h, range, select } from "./dom.js";
import { report } from "./toast.js";
import { percent, say } from "./words.js";

/** A guest sees their own review. The host may choose any seat's, and starts with the one in view. */
export function showReview(session) {
  const { table, who, Whose } = session;
  const reviews = new Map();
  let seat;
  const choose = async (chosen) => {
    seat = chosen;
    redrawDialog();
    if (!reviews.has(chosen)) {
      const review = await session.server.get(`review?seat=${chosen}`).catch(report);
      if (!review) return closeDialog();
      reviews.set(chosen, review);
    }
    redrawDialog();
  };
  const seats = () => range(table.players).map((each) => [each, who(each)]);
  const menu = () =>
    h("label.setting", h("span", say("Player", "プレイヤー")), select({ id: "reviewed" }, seats(), seat, choose));
  const working = () => h("p.muted", { role: "status" }, say("Looking back over the moves…", "手を振り返っています…"));
  choose(session.seat ?? table.person ?? 0);
  showDialog(() => [
    say(`${Whose(seat)} game in review`, `${who(seat)}の対局の振り返り`),
    !session.isGuest && menu(),
    reviews.has(seat) ? sections(session, reviews.get(seat)) : working(),
  ]);
}

/** The line that was picked, which stays beside its position. */
export function lesson({ lesson, frame, step, steps }) {
  const isThere = lesson?.at === frame.at && Math.min(lesson.step, steps) === step;
  return isThere && h("section.panel.review", { id: "lesson" }, h("p", lesson.text()));
}

function sections(session, { seat, costliest, told, made_up }) {
  const { game, table, who, whom, whose, Whose } = session;
  /** A sentence that leads to the game after `at` events. `text()` words it, here and beside that game. */
  const line = (at, text, { step = 0, hint = false } = {}) => {
    const onclick = () => {
      closeDialog();
      Object.assign(session, { seat, hint, minds: false, sheet: null, lesson: { at, step, text } });
      session.goTo(at, step);
    };
    return h("li", button(".moment", { "data-at": at, onclick }, h("span", text())));
  };
  const costly = ({ at, when, move, instead, chance, chance_instead }) => {
    const text = () => {
      const [played, advised] = [move, instead].map((each) => game.moveText(session, each));
      const [low, high] = [percent(chance), percent(chance_instead)];
      return [
        when && [h("strong", game.whenText(when)), say(": ", "：")],
        say(
          `${who(seat)} played “${played}”, and the chance to win was ${low}. “${advised}” would have made it ${high}.`,
          `${who(seat)}の手は「${played}」で、勝率は ${low}。「${advised}」なら ${high} でした。`,
        ),
      ];
    };
    return line(at, text, { step: Infinity, hint: table.hints });
  };
  const none = say(
    `None of ${whose(seat)} decisions was clearly worse than the champion's.`,
    "チャンピオンの手より明らかに悪い手はありませんでした。",
  );
  const unjudged = say(
    "Nobody noted the cards that were left in hand at the end, so the decisions made with them are not judged.",
    "最後に残った手札の記録がないため、その手札での判断は評価していません。",
  );
  return h(
    `div.review.${game.name}`,
    h("h3", say(`${Whose(seat)} costliest decisions`, "損が大きかった判断")),
    h(
      "p.muted",
      say(
        `The chances are the champion's estimates, from what ${whom(seat)} could know then. Pick a line to see its position.`,
        `勝率は、その時点で${who(seat)}が知りえた情報にもとづくチャンピオンの推定です。行を選ぶとその局面に移動します。`,
      ),
    ),
    costliest.length ? h("ul", { id: "costliest" }, costliest.map(costly)) : h("p", none),
    made_up && h("p.muted", unjudged),
    told.length > 0 && [
      h("h3", say(`What ${whose(seat)} moves gave away`, `${who(seat)}の手から漏れた情報`)),
      game.givenAway(session, seat, told, line),
    ],
  );
}
