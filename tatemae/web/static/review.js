// The look back at a finished game. A game's `givenAway(session, told, line)` words its own part, and its
// `whenText(when)` says when a decision was made.

import { closeDialog, redrawDialog, showDialog } from "./dialog.js";
import { button, h } from "./dom.js";
import { report } from "./toast.js";
import { percent, say } from "./words.js";

export async function showReview(session) {
  let review = null;
  const working = say("Looking back over your moves…", "あなたの手を振り返っています…");
  showDialog(() => [
    say("Your game in review", "対局の振り返り"),
    review ? sections(session, review) : h("p.muted", { role: "status" }, working),
  ]);
  review = await session.server.get(`review?seat=${session.table.person}`).catch(report);
  if (review) redrawDialog();
  else closeDialog();
}

/** The line that was picked, which stays beside its position. */
export function lesson({ lesson, frame, step, steps }) {
  const isThere = lesson?.at === frame.at && Math.min(lesson.step, steps) === step;
  return isThere && h("section.panel.review", { id: "lesson" }, h("p", lesson.text()));
}

function sections(session, { costliest, told }) {
  const { game, table } = session;
  /** A sentence that leads to the game after `at` events. `text()` words it, here and beside that game. */
  const line = (at, text, { step = 0, hint = false } = {}) => {
    const onclick = () => {
      closeDialog();
      Object.assign(session, { seat: table.person, hint, minds: false, sheet: null, lesson: { at, step, text } });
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
          `You played “${played}”, and your chance to win was ${low}. “${advised}” would have made it ${high}.`,
          `あなたの手は「${played}」で、勝率は ${low}。「${advised}」なら ${high} でした。`,
        ),
      ];
    };
    return line(at, text, { step: Infinity, hint: table.hints });
  };
  const none = say(
    "No decision of yours was clearly worse than the champion's.",
    "チャンピオンの手より明らかに悪い手はありませんでした。",
  );
  return h(
    `div.review.${game.name}`,
    h("h3", say("Your costliest decisions", "損が大きかった判断")),
    h(
      "p.muted",
      say(
        "The chances are the champion's estimates, from what you could know then. Pick a line to see its position.",
        "勝率は、その時点であなたが知りえた情報にもとづくチャンピオンの推定です。行を選ぶとその局面に移動します。",
      ),
    ),
    costliest.length ? h("ul", { id: "costliest" }, costliest.map(costly)) : h("p", none),
    told.length > 0 && [
      h("h3", say("What your moves gave away", "あなたの手から漏れた情報")),
      game.givenAway(session, told, line),
    ],
  );
}
