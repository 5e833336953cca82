// The blackboard, the desks and the hand.

import { badge, button, h, range } from "../../dom.js";
import { percent, say, signed } from "../../words.js";
import { cardName, clubDot, clubFace, clubName, heart, pupilFace } from "./art.js";
import { outcome, yearName } from "./story.js";

const SQUARES = range(25).map((square) => "abcde"[square % 5] + (Math.floor(square / 5) + 1));

export const odds = (share) => share >= 0.005 && h("span.odds", percent(share));

export function classroom(session, prompt) {
  const { scene } = session;
  const { years, diagonal_bonus, far_penalty } = scene.options;
  const worth = say(
    `Beside your crush +${scene.beside_bonus} · diagonal +${diagonal_bonus} · further ${signed(0 - far_penalty)}`,
    `好きな人のとなり +${scene.beside_bonus}・ななめ +${diagonal_bonus}・遠い ${signed(0 - far_penalty)}`,
  );
  const placing = session.legal.length > 0 && scene.phase === "place";
  const group = { role: "group", "aria-label": say("Classroom", "教室"), "data-arrows": placing && "move" };
  return h(
    "div.classroom",
    h(
      "div.banner.blackboard",
      h("div.chalk", h("strong", yearName(scene.year), say(` of ${years}`, "")), h("span", worth)),
      h("p", { id: "prompt", is: { long: prompt.length > say(80, 40) } }, prompt),
    ),
    h(
      "div.board.floor",
      h(
        "div.desks",
        group,
        SQUARES.map((square) => desk(session, square)),
      ),
      h("div.removed", h("span", say("Out of play", "除外")), scene.years.at(-1).removed.map(clubDot)),
    ),
    hand(session),
  );
}

function desk(session, square) {
  const { scene, draft, legal, who } = session;
  const year = scene.years.at(-1);
  const [card, placer] = scene.board[square] ?? [];
  const move = `place ${draft.card} ${square}`;
  const enabled = legal.includes(move);
  const first = enabled && square === SQUARES.find((other) => !scene.board[other]);
  const hearts = (year.crushes ?? []).flatMap((_, seat) =>
    outcome(year, seat).squares.includes(square) ? [seat] : [],
  );
  const share = session.chance((text) => (draft.card ? text === move : text.endsWith(` ${square}`)));
  const attributes = {
    id: `desk-${square}`,
    is: { open: enabled, latest: !year.crushes && year.turns.at(-1)?.square === square },
    "aria-label": `${square}: ${deskText(session, card, placer)}`,
    title: card && deskText(session, card, placer),
    "data-next": first,
    tabindex: first ? 0 : -1,
    enabled,
    onclick: () => session.play(move),
  };
  return button(
    ".desk",
    attributes,
    card && (card === "seat" ? pupilFace(placer, who(placer), scene.exposed[placer]) : clubFace(card)),
    h("span.square", square),
    card && card !== "seat" && placer !== null && badge(placer),
    !year.crushes && card && card === scene.crushes[session.frame.seat] && heart(),
    hearts.length > 0 && h("span.hearts", heart(), hearts.map(badge)),
    odds(share),
  );
}

function deskText({ who, whom, whose }, card, placer) {
  if (!card) return say("empty", "空席");
  if (card === "seat") return say(`${whose(placer)} seat`, `${who(placer)}の席`);
  const club = clubName(card);
  if (placer === null) return say(`${club}, dealt at the start`, `${club}部（最初から配置）`);
  return say(`${club}, placed by ${whom(placer)}`, `${club}部（${who(placer)}が配置）`);
}

function hand(session) {
  const { scene, frame, draft, legal, who, whose } = session;
  const seat = frame.seat ?? frame.player ?? frame.moved;
  if (seat === null) return h("div.hand");
  const cards = [...scene.hands[seat], ...(scene.seat_squares[seat] ? [] : ["seat"])];
  const item = (card, index) => {
    const isIt = (move) => move.startsWith(`place ${card} `);
    const enabled = legal.some(isIt);
    const attributes = {
      id: `card-${index}`,
      "aria-pressed": draft.index === index,
      "data-next": enabled && !draft.card && index === 0,
      enabled,
      onclick: () => session.choose({ card, index }),
    };
    const face = card === "seat" ? pupilFace(seat, cardName(card)) : clubFace(card);
    return button(".card", attributes, face, cards.indexOf(card) === index && odds(session.chance(isIt)));
  };
  const label = say(`${whose(seat)} hand`, `${who(seat)}の手札`);
  const group = { role: "group", "aria-label": label, "data-arrows": legal.length > 0 && "move" };
  return h(
    "div.hand",
    h(
      "div.crush",
      h("span.caption", heart(), say("Crush", "好きな人")),
      h("div.card", clubFace(scene.crushes[seat])),
    ),
    h("div.held", h("span.caption", label), h("div.cards", group, cards.map(item))),
  );
}
