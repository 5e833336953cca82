// The field as one side sees it, the players' picks around it, and the hand.

import { showDialog } from "../../dialog.js";
import { badge, button, h, range } from "../../dom.js";
import { percent, say } from "../../words.js";
import { FRONT, arrow, back, cardName, explained, face, hops, shortText, wraps } from "./art.js";
import { currentStep, roundName } from "./story.js";

const SIDES = ["south", "west", "north", "east"];

/** The seat at the bottom of the screen. */
const nearSeat = ({ frame, table }) => frame.seat ?? table.person ?? 0;

/** Where one of the dealer's cells is on the screen, from 1 to 9. */
export const onScreen = (session, cell) => session.scene.cells[nearSeat(session)].indexOf(cell) + 1;

/** Quarter turns from the bottom of the screen to a seat's side. */
export const turnsTo = (session, seat) =>
  (session.scene.sides[seat] - session.scene.sides[nearSeat(session)] + 4) % 4;

/** The field, the points and the cards owned, as the step on show left them. */
export const tableNow = (session) => currentStep(session)?.table ?? session.scene.table;

export function garden(session, prompt) {
  const { scene, table, resting, frame } = session;
  const round = scene.rounds.length + (resting && !frame.winners ? 1 : 0);
  const left = tableNow(session).supply_left;
  const next = left > 0 && scene.supply?.at(-left);
  return h(
    "div.garden",
    h(
      "div.banner",
      h("strong", roundName(Math.max(round, 1))),
      h("p", { id: "prompt", is: { long: prompt.length > say(90, 45) } }, prompt),
    ),
    h(
      "div.board.mat",
      { "data-arrows": session.legal.length > 0 && "move" },
      field(session),
      range(table.players).map((seat) => side(session, seat)),
      h(
        "div.supply",
        h("span.card", { is: { vacant: !left } }, left > 0 && (next ? face(scene.cards[next]) : back())),
        say(`Supply: ${left}`, `山札 ${left}枚`),
      ),
      goButton(session),
    ),
    hand(session),
  );
}

/** Plays the chosen card, or hurries a person's round along. */
function goButton(session) {
  const { draft, legal, resting, playing, table } = session;
  if (legal.length) {
    const enabled = Boolean(draft.card);
    const play = {
      id: "play",
      enabled,
      "data-next": enabled,
      onclick: () => session.play(`play ${draft.card}`),
    };
    return button(".go.primary", play, say("Play card", "これを出す"));
  }
  const skip = { id: "skip", "data-key": "s", onclick: () => session.skipSteps() };
  return (
    !resting && playing && table.person !== null && button(".go.skip", skip, say("Skip steps", "スキップ"))
  );
}

function field(session) {
  const { scene, draft, who } = session;
  const step = currentStep(session);
  const chosen = session.legal.length > 0 && scene.cards[draft.card];
  const cell = (dealers, index) => {
    const gain = step?.gains?.find((gain) => gain.cell === dealers);
    const id = gain?.card ?? tableNow(session).field[dealers];
    const taking =
      step?.kind === "take" ? step.front === dealers : chosen?.kind === "take" && index + 1 === FRONT;
    const fresh = step?.filled?.includes(dealers);
    const moved = step?.moved?.some(([, to]) => to === dealers) || chosen?.moves?.flat().includes(index + 1);
    const snags =
      chosen?.kind === "take" &&
      scene.withered_cells.includes(index + 1) &&
      scene.cards[id]?.kind === "withered";
    const card = scene.cards[id];
    const attributes = {
      id: `cell-${index + 1}`,
      is: { vacant: !id, lit: taking || gain || fresh || moved || snags },
      tabindex: index + 1 === FRONT ? 0 : -1,
      enabled: Boolean(id),
      onclick: () => showDialog(() => [cardName(card), h("div.sasanqua", h("div.samples", explained(card)))]),
    };
    return button(
      ".card.cell",
      attributes,
      id ? face(card) : h("span.unseen", say("A gap", "空きマス")),
      gain &&
        h(
          "span.label",
          { title: who(gain.to) },
          "→",
          badge(gain.to),
          gain.to === session.table.person && who(gain.to),
        ),
      fresh && h("span.label", say("New", "補充")),
    );
  };
  const moves =
    step?.moved?.map((hop) => hop.map((end) => onScreen(session, end))) ?? (chosen ? hops(chosen) : []);
  const path = (hop) =>
    arrow(...hop, { bend: wraps(hop, moves) ? 16 : 0, margin: wraps(hop, moves) ? 5 : 6, head: 2.6 });
  const paths = (name) => moves.map((hop) => h(`path.${name}`, { d: path(hop) }));
  return h(
    "div.field",
    {
      role: "group",
      "aria-label": say("The field, from the far row to the near row", "場（奥の列から手前の列へ）"),
    },
    scene.cells[nearSeat(session)].map(cell),
    h("svg.arrows", { viewBox: "0 0 60 60", preserveAspectRatio: "none", "aria-hidden": true }, paths("halo"), paths("arrow")),
  );
}

function side(session, seat) {
  const { scene, frame, who } = session;
  const [step, turns] = [currentStep(session), turnsTo(session, seat)];
  const { to_pick: toPick, pick: move } = session.present;
  const own = seat === frame.seat && move?.slice("play ".length);
  const pick = step ? scene.rounds.at(-1)[0].picks[seat] : own || scene.picks[seat];
  const hidden = !pick && frame.player !== null && (toPick ? !toPick.includes(seat) : seat < frame.player);
  return h(
    `div.edge.${SIDES[turns]}.seat-${seat}`,
    { is: { acting: step?.seat === seat } },
    h("span.pointer", { "aria-hidden": true }),
    h(
      "span.card",
      { is: { vacant: !pick && !hidden } },
      pick ? face(scene.cards[pick], turns) : hidden && back(),
    ),
    h("span.owner", badge(seat), h("span", who(seat))),
  );
}

function hand(session) {
  const { scene, frame, draft, legal, who, whose } = session;
  const seat = frame.seat ?? frame.player ?? nearSeat(session);
  const cards = scene.hands[seat];
  const item = (id, index) => {
    // Cards that do the same share one figure, which the first of them shows.
    const alike = (other) => shortText(scene.cards[other]) === shortText(scene.cards[id]);
    const plays = (move) => alike(move.slice("play ".length));
    const share = cards.findIndex(alike) === index ? session.chance(plays) : null;
    const enabled = legal.includes(`play ${id}`);
    const attributes = {
      id: `card-${index}`,
      "aria-pressed": draft.index === index,
      "data-next": enabled && !draft.card && index === 0,
      enabled,
      onclick: () => session.choose({ card: id, index }),
    };
    return button(
      ".card",
      attributes,
      face(scene.cards[id], turnsTo(session, seat)),
      share !== null && h("span.odds", percent(share)),
    );
  };
  const label = say(`${whose(seat)} hand`, `${who(seat)}の手札`);
  const empty = h("p.muted", say("No cards left.", "手札はありません。"));
  const group = { role: "group", "aria-label": label, "data-arrows": legal.length > 0 && "move" };
  return h(
    "div.hand",
    h("span.caption", label),
    h("div.cards", group, cards.length ? cards.map(item) : empty),
  );
}
