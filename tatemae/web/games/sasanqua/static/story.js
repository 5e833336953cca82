// Each round's steps, in sentences.

import { badge, h } from "../../dom.js";
import { list, say } from "../../words.js";
import { cardName, kindName, movesText } from "./art.js";

/** The step on show, or undefined between rounds. */
export const currentStep = (session) =>
  session.resting ? undefined : session.scene.rounds.at(-1)[session.step];

export const roundName = (round) => say(`Round ${round}`, `ラウンド${round}`);

function takeText({ scene, who, whom, does }, { seat, front, gains }) {
  const names = (some) => list(some.map((gain) => cardName(scene.cards[gain.card])));
  const [withered, prize] = [
    gains.filter((gain) => gain.cell !== front),
    gains.find((gain) => gain.cell === front),
  ];
  if (!gains.length)
    return say(`${does(seat, "find")} only a gap in front.`, `${who(seat)}の正面は空で、何も取れません。`);
  if (!withered.length)
    return say(
      `${does(seat, "take")} the front card, ${names([prize])}.`,
      `${who(seat)}が正面の${names([prize])}を取ります。`,
    );
  const stuck = say(
    `${does(seat, "get")} ${names(withered)}, which lay near the front cell.`,
    `正面の近くに枯れ花があり、${who(seat)}が${names(withered)}を引き取ります。`,
  );
  if (!prize) return stuck;
  const lost = say(
    ` So the front card, ${names([prize])}, goes right, to ${whom(prize.to)}.`,
    `正面の${names([prize])}は右どなりの${who(prize.to)}へ。`,
  );
  return stuck + lost;
}

function scoringText({ scene, who, whom, does }, { gains, transfers }) {
  const names = (ids) => list(ids.map((id) => cardName(scene.cards[id])));
  const left = names(gains.map((gain) => gain.card));
  const sentences = [
    say("The field cannot be refilled, so the game ends.", "場を補充できないので、ゲーム終了です。"),
    left &&
      say(
        `${does(gains[0].to, "get")} ${left} from the field, as the last seat.`,
        `場に残った${left}は、最後の席の${who(gains[0].to)}へ。`,
      ),
    ...transfers
      .filter(({ cards }) => cards.length)
      .map(({ seat, to, cards }) =>
        say(
          `${does(seat, "transfer")} ${names(cards)} to ${whom(to)}.`,
          `${who(seat)}が${names(cards)}を${who(to)}に押しつけます。`,
        ),
      ),
  ];
  return sentences.filter(Boolean).join(say(" ", ""));
}

export function stepText(session, step) {
  const { scene, who, does, table } = session;
  if (step.kind === "take") return takeText(session, step);
  if (step.kind === "scoring") return scoringText(session, step);
  if (step.kind === "reveal") return say("All picks are revealed.", "全員のカードを公開します。");
  if (step.kind === "refill") return say("The supply refills the field.", "山札から場を補充します。");
  const card = scene.cards[step.card];
  const own = step.seat === table.person;
  return say(
    `${does(step.seat, card.kind)} ${own ? "your" : "their"} ${movesText(card)}${card.kind === "swap" ? " cells" : ""}.`,
    `${who(step.seat)}の「${kindName(card.kind)}」：${own ? "" : "本人から見て"}${movesText(card)}。`,
  );
}

export function story(session) {
  const { rounds } = session.scene;
  const current = currentStep(session);
  const item = (step) =>
    h(
      "li",
      { "aria-current": step === current ? "step" : null },
      step.seat !== undefined && step.kind !== "refill" && badge(step.seat),
      h("span", stepText(session, step)),
    );
  const told = rounds.map((steps, index) => {
    const shown = steps.includes(current) ? steps.slice(0, session.step + 1) : steps;
    const brief =
      index < rounds.length - 1 ? shown.filter(({ kind }) => kind !== "reveal" && kind !== "refill") : shown;
    return [h("h3", roundName(index + 1)), h("ol", brief.map(item))];
  });
  const nothing = say(
    "Picks are revealed together. Shifts and swaps act first, from Player 0 on, and then the takes.",
    "カードは同時に公開されます。まず「ずらす」「入れ替え」をプレイヤー0から順に、次に「取る」を解決します。",
  );
  return h(
    "section.panel.story",
    h("h2", say("Round by round", "ラウンドの記録")),
    h("div", { tabindex: 0 }, told.length ? told.reverse() : h("p.muted", nothing)),
  );
}
