// Sasanqua, as the table needs it.

import { animate, button, h, range } from "../../dom.js";
import { say } from "../../words.js";
import { effectText, face, shortText } from "./art.js";
import { garden, onScreen, turnsTo } from "./garden.js";
import { SAMPLES, deckText } from "./rules.js";
import { ending, score, tokens } from "./score.js";
import { currentStep, stepText, story } from "./story.js";

export { givenAway, whenText } from "./review.js";
export { rules } from "./rules.js";

export const japaneseNotice =
  "「山茶花」の標準デッキは再構成したものです。説明書には各カードの内容が載っていません。";

export const title = () => say("Sasanqua", "山茶花");

export const blurb = () =>
  say(
    "Everyone picks a card in secret to shift a shared field of flowers. Take the best, and dodge the withered ones.",
    "全員がひそかにカードを選び、花の場を動かします。枯れ花をかわして、良いカードを取りましょう。",
  );

export function cover() {
  const { bloom, shift, take, withered } = SAMPLES;
  return h(
    "div.sample",
    [bloom, shift, take, withered].map((card) => h("span.card", face(card))),
  );
}

export const scoreText = (points) => say(`${points} points`, `${points}点`);

/** The last seat's pick ends a round, which is then shown step by step. */
export const steps = ({ scene, moved }) =>
  moved === scene.sides.length - 1 ? scene.rounds.at(-1).length : 0;

/** How many events to move on by. Bots' picks show nothing, so they go by together. */
export function stride({ frame: { player }, table: { person, players, shared } }) {
  if (player === null) return 1;
  return (!shared && person > player ? person : players) - player;
}

/** How many milliseconds to stay on this step. */
export function pause(session) {
  const step = currentStep(session);
  if (!step) return session.table.person === null && session.frame.player === 0 ? 900 : 0;
  if (step.kind === "take" && step.gains.length > 1) return 4200;
  return { reveal: 1400, move: 1800, take: 2000, refill: 900, scoring: 4200 }[step.kind];
}

export function enliven(session) {
  const step = currentStep(session);
  const cell = (dealers) => document.getElementById(`cell-${onScreen(session, dealers)}`);
  const duration = 600 * Math.min(session.pace, 1);
  for (const [from, to] of step?.moved ?? []) {
    const [start, end] = [cell(from), cell(to)];
    const away = `${start.offsetLeft - end.offsetLeft}px ${start.offsetTop - end.offsetTop}px`;
    animate(end.querySelector(".face"), { translate: [away, "0 0"], zIndex: [1, 1] }, duration);
  }
  for (const filled of step?.filled ?? [])
    animate(cell(filled), { scale: [0.3, 1], opacity: [0, 1] }, duration / 2);
  if (step?.kind !== "reveal") return;
  for (const pick of document.querySelectorAll(".edge .face"))
    animate(pick, { scale: ["0 1", "1 1"] }, duration / 3);
}

export const moveText = ({ scene }, move) => shortText(scene.cards[move.slice("play ".length)]);

export const questionText = ({ who }, seat) =>
  say(`What will ${who(seat)} pick?`, `${who(seat)}が選ぶカードは？`);

export const answerName = ({ scene }, id) => shortText(scene.cards[id]);

export const answerButton = (session, seat, id, attributes) =>
  button(".card", attributes, face(session.scene.cards[id], turnsTo(session, seat)));

function prompt(session) {
  const { frame, draft, legal, does, who } = session;
  const step = currentStep(session);
  if (step) return stepText(session, step);
  if (frame.winners) return say("The game is over.", "ゲーム終了です。");
  if (frame.player === null)
    return say("Empty hands draw new cards.", "手札がなくなった人がカードを引きます。");
  if (!legal.length && session.table.shared)
    return say("Everyone picks a card in secret…", "全員がひそかにカードを選んでいます…");
  if (!legal.length)
    return say(
      `${does(frame.player, "pick")} a card in secret…`,
      `${who(frame.player)}がカードを選んでいます…`,
    );
  if (draft.card)
    return say(
      "The field shows its effect. Play it, or try another.",
      "効果を場に表示中です。出すか、選び直しましょう。",
    );
  return say("Pick a card, in your hand or on the field, to see what it does.", "手札や場のカードを選ぶと、効果を確認できます。");
}

function action({ scene, draft, legal }) {
  const card = scene.cards[draft.card];
  const aim = say(
    "A take wins the card in front of you, at the white pointer. But everyone's shifts and swaps move the field first.",
    "「取る」で正面（白い三角の先）のカードを獲得します。ただし、先に全員の「ずらす」「入れ替え」で場が動きます。",
  );
  const title = h("h2", say("Your turn: pick a card", "あなたの番：カードを選ぶ"));
  return (
    legal.length > 0 &&
    h("section.panel.action", { id: "picking" }, title, h("p.explanation", card ? effectText(card) : aim))
  );
}

function seatParts(session, seat) {
  const { scene, frame } = session;
  const pile = (label, ids) =>
    ids?.length > 0 &&
    h(
      "div.pile",
      h("span.muted", label),
      ids.map((id) => h("span.card", face(scene.cards[id]))),
    );
  const [held, discards] = [scene.hand_sizes[seat], scene.discards[seat].length];
  const toDraw = scene.unplayed[seat].length - held;
  const counts = say(
    `Hand ${held} · draw pile ${toDraw} · discards ${discards}`,
    `手札 ${held}・デッキ ${toDraw}・捨て札 ${discards}`,
  );
  const open = session.unfolded.has(seat);
  const ontoggle = ({ target }) => {
    session.unfolded[target.open ? "add" : "delete"](seat);
    session.redraw();
  };
  const details = [
    tokens(session, seat),
    frame.seat === null && pile("", scene.hands[seat]),
    h(
      "details",
      { open, ontoggle },
      h("summary.muted", counts),
      open && [
        pile(say("Known to be in hand", "手札にあると分かるカード"), scene.known[seat]),
        pile(say("Hand and draw pile", "手札とデッキ"), scene.unplayed[seat]),
        pile(say("Discards", "捨て札"), scene.discards[seat]),
      ],
    ),
  ];
  return { score: score(session, seat), details };
}

export function draw(session) {
  const text = prompt(session);
  return {
    prompt: text,
    stage: garden(session, text),
    action: action(session),
    story: story(session),
    legend: h("p.muted.legend", deckText(session.options)),
    ending: session.frame.winners && ending(session),
    seats: range(session.table.players).map((seat) => seatParts(session, seat)),
  };
}
