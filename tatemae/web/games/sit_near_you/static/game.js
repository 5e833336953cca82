// Sit Near You, as the table needs it.

import { animate, badge, button, h, range } from "../../dom.js";
import { percent, say } from "../../words.js";
import { action, whyNot, whyNotText } from "./actions.js";
import {
  CLUBS,
  cardName,
  chip,
  clubDot,
  clubFace,
  clubIcon,
  clubName,
  clubTag,
  heart,
  pupilFace,
} from "./art.js";
import { classroom } from "./classroom.js";
import { answerText, chips, guessText, incomeText, placeText, story } from "./story.js";

export { givenAway, whenText } from "./review.js";
export { rules } from "./rules.js";
export const scoreText = chips;

export const title = () => say("Sit Near You", "キミの近くに座りたい。");

export const blurb = () =>
  say(
    "You have a secret crush. Arrange the classroom so that you end up beside them, without anyone guessing who it is.",
    "ひそかに好きな人のとなりに座れるよう、席替えを動かしましょう。だれなのかバレてはいけません。",
  );

export function cover() {
  const faces = [clubFace("band"), clubFace("kendo"), pupilFace(0, "♥", true), clubFace("art")];
  return h(
    "div.sample",
    faces.map((face) => h("span.card", face)),
  );
}

const lastTurn = ({ scene }) => scene.years.at(-1).turns.at(-1);

/** How many milliseconds to stay on this frame. A person decides when to leave a year's reveal. */
export function pause(session) {
  const { scene, frame, table } = session;
  const turn = lastTurn(session);
  if (scene.phase === "deal") return table.person === null ? 5000 : Infinity;
  if (!turn) return 1200;
  if (turn.guess?.bet) return 2200; // the answer is news even to the guesser
  if (frame.moved === table.person || turn.passed) return 0;
  return turn.guess ? 1500 : 900;
}

export function enliven(session) {
  const turn = lastTurn(session);
  if (!turn || turn.passed || turn.guess) return;
  animate(document.querySelector(`#desk-${turn.square} .face`), { scale: [1.35, 1], opacity: [0.4, 1] }, 220);
}

export function moveText({ who }, move) {
  const [verb, first, second] = move.split(" ");
  if (verb === "place") return `${cardName(first)} → ${second}`;
  if (verb === "guess")
    return say(`Guess ${clubName(second)} for ${who(+first)}`, `${who(+first)}は${clubName(second)}部`);
  return verb === "bet" ? say(`Bet ${chips(first)}`, `${chips(first)}を賭ける`) : say("Pass", "パス");
}

export const beliefsNote = ({ thinker, who, whose }) =>
  say(
    `The figures under the clubs are ${whose(thinker)} beliefs about each crush. Pick a row to change whose.`,
    `各プレイヤーの部活の下の数字は、${who(thinker)}による好きな人の予想です。行を選ぶと切り替わります。`,
  );

export const questionText = ({ whose, who }, seat) =>
  say(`Where is ${whose(seat)} crush?`, `${who(seat)}の好きな人は何部？`);

export const answerName = (session, club) => club;

export const answerButton = (session, seat, club, attributes) =>
  button(`.club-choice.${club}`, attributes, clubIcon(club), h("span", clubName(club)));

/** What has just happened, if the next prompt would otherwise wipe it off the blackboard unseen. */
function news(session) {
  const turn = lastTurn(session);
  if (!turn) return incomeText(session, session.scene.year);
  return turn.guess?.bet ? guessText(session, turn) + say(" ", "") + answerText(session, turn) : null;
}

function prompt(session) {
  const { scene, draft, legal, does, who, frame } = session;
  const turn = lastTurn(session);
  if (frame.forfeiter !== null) return say("The game has ended early.", "対局は途中で終了しました。");
  if (scene.phase === "deal") {
    const full = say("The room is full. Who sat near their crush?", "教室が埋まりました。好きな人の近くに座れたのは？");
    return news(session) ?? full;
  }
  if (legal.length) {
    if (scene.phase === "bet") return say("Choose your bet.", "賭けるチップの枚数を選びましょう。");
    if (scene.phase === "guess")
      return say("Can you tell whose crush is in which club?", "だれの好きな人が何部か、分かりますか？");
    if (draft.card) return say("Now pick an empty desk.", "次に、空いている席を選びましょう。");
    if (!turn) return news(session) + say(" Pick a card from your hand.", "手札を1枚選びましょう。");
    return news(session) ?? say("Your turn. Pick a card from your hand.", "あなたの番です。手札を1枚選びましょう。");
  }
  if (!turn)
    return news(session) + say(` ${does(frame.player, "start")}.`, `${who(frame.player)}から始めます。`);
  if (turn.guess) return news(session) ?? guessText(session, turn);
  return turn.passed
    ? say(`${does(turn.player, "pass", "passes")}.`, `${who(turn.player)}はパスしました。`)
    : placeText(session, turn);
}

/** The eight clubs, with what is ruled out for this player, and the overlaid beliefs about them. */
function suspects(session, seat) {
  const { scene, mindsShown, thinker } = session;
  const known = scene.crushes[seat];
  const beliefs = seat !== thinker && scene.phase !== "deal" && mindsShown?.[thinker].beliefs?.[seat];
  const item = (club, index) => {
    const why = known ? scene.ruled_out[seat].includes(club) && "guessed" : whyNot(session, seat, club);
    const share = beliefs && percent(beliefs[index]);
    const label = [clubName(club), whyNotText(why), known === club && say("their crush", "好きな人"), share];
    const text = label.filter(Boolean).join(", ");
    return h(
      "li",
      { is: { [why]: why, known: known === club }, role: "img", "aria-label": text, title: text },
      h(`span.club-dot.${club}`, clubIcon(club)),
      beliefs && h("span.belief", { style: `--share: ${beliefs[index]}` }, share),
    );
  };
  return h("ul.suspects", CLUBS.map(item));
}

function seatParts(session, seat) {
  const { scene, frame } = session;
  const [crush, left] = [scene.crushes[seat], scene.turns_left[seat]];
  const latest = scene.years.at(-1).turns.findLast((turn) => turn.player === seat)?.guess;
  const [guessed, during] = [scene.has_guessed[seat], scene.phase !== "deal"];
  const duty =
    frame.scores[seat] === 0
      ? h("span.tag", say("No chips: cannot guess", "チップがなく推理不可"))
      : guessed
        ? h("span.tag", say("✓ Guessed", "✓ 推理済み"))
        : scene.options.duty_to_guess && h("span.tag.due", say("Yet to guess", "未推理"));
  const details = [
    suspects(session, seat),
    h(
      "div.row.facts",
      crush && h("span", heart(), clubTag(crush)),
      during && (latest?.bet ? bubble(session, latest) : duty),
      frame.seat === null
        ? h(
            "span.row.mini-hand",
            { role: "group", "aria-label": say("Hand", "手札") },
            scene.hands[seat].map(clubDot),
          )
        : during && h("span.tag", say(`${left} to place`, `残り${left}枚`)),
    ),
  ];
  const score = h(
    "span.score",
    { role: "img", "aria-label": chips(frame.scores[seat]) },
    chip(),
    frame.scores[seat],
  );
  return { score, details, status: scene.exposed[seat] && say("Exposed", "バレた") };
}

/** A player's guess on their latest turn, which stays up while the others move. */
function bubble({ who }, { target, club, right }) {
  const answer = right ? say("✓ Right", "✓ 当たり") : say("✕ Wrong", "✕ はずれ");
  const question = say(` ${clubName(club)}? `, `は${clubName(club)}？`);
  return h("span.bubble", badge(target), h("span.unseen", who(target)), question, h("strong", answer));
}

function legend() {
  const mark = (why, text) => [h(`span.${why}`, { "aria-hidden": true }, clubDot("photo")), h("p", text)];
  return h(
    "div.legend.muted",
    h(
      "p",
      say(
        "Each row shows where that player's crush could be.",
        "アイコンの列は、その人の好きな人の候補です。",
      ),
    ),
    h(
      "div.suspects",
      mark("guessed", say("Guessed, and wrong", "推理がはずれた部活")),
      mark("taken", say("Someone else's crush", "ほかの人の好きな人の部活")),
    ),
  );
}

export function draw(session) {
  const text = prompt(session);
  return {
    prompt: text,
    stage: classroom(session, text),
    action: action(session),
    story: story(session),
    legend: legend(),
    seats: range(session.table.players).map((seat) => seatParts(session, seat)),
  };
}
