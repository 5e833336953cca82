// The cards: their pictures, their names and what they do. A card's cells are 1 to 9 from its player's side.

import { h, range, ring } from "../../dom.js";
import { list, number, say } from "../../words.js";

export const FRONT = 8;

export const kindName = (kind) =>
  ({
    take: say("Take", "取る"),
    shift: say("Shift", "ずらす"),
    swap: say("Swap", "入れ替え"),
    withered: say("Withered", "枯れ花"),
    bloom: say("Bloom", "満開"),
    transfer: say("Transfer", "押しつけ"),
    upgrade: say("Upgrade", "格上げ"),
  })[kind];

export const cardName = ({ kind, points }) =>
  say(`${kindName(kind)} (${number(points)})`, `「${kindName(kind)}」(${number(points)}点)`);

export const cellName = (cell) =>
  say(
    [
      "far left",
      "far middle",
      "far right",
      "middle left",
      "centre",
      "middle right",
      "near left",
      "front",
      "near right",
    ],
    ["左奥", "中央奥", "右奥", "左", "中央", "右", "左手前", "正面", "右手前"],
  )[cell - 1];

/** One of a card's `moves`, in a few words. */
function cycleText(cycle) {
  const names = cycle.map(cellName);
  if (cycle.length === 2) return names.join(say(" and ", "と"));
  const [[row, column], [nextRow, nextColumn]] = cycle.map((cell) => [
    Math.floor((cell - 1) / 3),
    (cell - 1) % 3,
  ]);
  if (cycle.length === 3 && cycle.every((cell) => Math.floor((cell - 1) / 3) === row)) {
    const right = (column + 1) % 3 === nextColumn;
    return say(
      `${["far", "middle", "near"][row]} row to the ${right ? "right" : "left"}`,
      `${["奥", "中央", "手前"][row]}の横列を${right ? "右" : "左"}へ`,
    );
  }
  if (cycle.length === 3 && cycle.every((cell) => (cell - 1) % 3 === column)) {
    const nearer = (row + 1) % 3 === nextRow;
    return say(
      `${["left", "middle", "right"][column]} column ${nearer ? "nearer" : "away"}`,
      `${["左", "中央", "右"][column]}の縦列を${nearer ? "手前" : "奥"}へ`,
    );
  }
  return [...names, names[0]].join(" → ");
}

export const movesText = (card) => list(card.moves.map(cycleText));

/** The kind, with a shift's or a swap's cells. */
export const shortText = (card) =>
  kindName(card.kind) + (card.moves.length ? say(": ", "：") + movesText(card) : "");

export function effectText(card) {
  if (card.moves.length) return shortText(card) + say(", as seen from your side.", "（自分の側から見て）");
  return {
    take: say(
      "Take the card in front of you, once all shifts and swaps are done.",
      "ずらす・入れ替えがすべて済んだあと、正面のカードを取ります。",
    ),
    withered: say(
      "A penalty. It sticks to whoever takes while it lies near their front cell.",
      "減点カード。正面の近くにあるとき、「取る」を出した人についてきます。",
    ),
    bloom: say("It scores, and does nothing else.", "得点になるだけのカードです。"),
    transfer: say(
      "At scoring, all your withered cards go to your right-hand neighbour.",
      "得点計算のとき、枯れ花をすべて右どなりに渡します。",
    ),
    upgrade: say(
      "While you own it, the 1- and 2-point cards that you gained count 3.",
      "持っている間、獲得した1点・2点のカードが3点になります。",
    ),
  }[card.kind];
}

const centre = (cell) => [((cell - 1) % 3) * 20 + 10, Math.floor((cell - 1) / 3) * 20 + 10];

/** A path from one cell to another on a 60 by 60 field, with a head, bent aside by `bend`. */
export function arrow(from, to, { bend = 0, margin = 0, head = 5 } = {}) {
  const [[x0, y0], [x1, y1]] = [centre(from), centre(to)];
  const length = Math.hypot(x1 - x0, y1 - y0);
  const [dx, dy] = [(x1 - x0) / length, (y1 - y0) / length];
  const via = [(x0 + x1) / 2 + dy * bend, (y0 + y1) / 2 - dx * bend];
  const toward = (x, y, distance, turn = 0) => {
    const angle = Math.atan2(via[1] - y, via[0] - x) + turn;
    return [x + Math.cos(angle) * distance, y + Math.sin(angle) * distance];
  };
  const tip = toward(x1, y1, margin);
  return `M${toward(x0, y0, margin)}Q${via} ${tip}M${toward(...tip, head, 0.6)}L${tip}L${toward(...tip, head, -0.6)}`;
}

/** Each `[from, to]` that a card's moves make. */
export const hops = (card) =>
  card.moves.flatMap((cycle) => cycle.map((cell, index) => [cell, cycle[(index + 1) % cycle.length]]));

/** Whether a hop is the long way round, at the end of a shift along one line. */
export function wraps([from, to], all) {
  const [[x0, y0], [x1, y1]] = [centre(from), centre(to)];
  const has = (start, end) => all.some((hop) => hop[0] === start && hop[1] === end);
  return Math.hypot(x1 - x0, y1 - y0) === 40 && has(to, (from + to) / 2) && has((from + to) / 2, from);
}

function diagram(card, turns) {
  const all = hops(card);
  const lit = card.kind === "take" ? [FRONT] : card.moves.flat();
  const cell = (number) => {
    const [x, y] = centre(number);
    return h("rect", { is: { lit: lit.includes(number) }, x: x - 9, y: y - 9, width: 18, height: 18, rx: 3 });
  };
  const path = all
    .filter((hop) => !wraps(hop, all))
    .map((hop) => arrow(...hop, { margin: card.kind === "shift" ? 2 : -2, head: 7 }));
  return h(
    "svg.diagram",
    { viewBox: "-4 -4 68 68", "aria-hidden": true, style: `rotate: ${turns * 90}deg` },
    range(9).map((index) => cell(index + 1)),
    h("path.side-mark", { d: "M14 63h32" }),
    h("path.arrow", { d: card.kind === "take" ? "M30 43v15m-5.5-6l5.5 6 5.5-6" : path.join("") }),
  );
}

const PETAL = "M0 0C-15-8-13-26-3-25q3 2 6 0C13-26 15-8 0 0z";
const SIGNS = { transfer: "M4 20h20m-7-7l7 7-7 7", upgrade: "M20 26V6m-7 7l7-7 7 7" };

export function flower(kind) {
  const fallen = kind === "withered" || kind === "transfer";
  const angles = fallen ? [95, 155, 215, 270] : range(6).map((petal) => petal * 60);
  return h(
    "svg.flower",
    { viewBox: "-30 -30 60 60", "aria-hidden": true, is: { fallen } },
    h("path.leaf", {
      d: fallen ? "M0 0q-2-18 14-24q8 8-3 14" : "M0 0Q-8 26-28 26Q-30 6 0 0zM0 0Q6-28 28-27Q30-6 0 0z",
    }),
    angles.map((angle) => h("path.petal", { d: PETAL, transform: `rotate(${angle})` })),
    h("path.pollen", { d: ring(0, 0, fallen ? 4.5 : 7) }),
    SIGNS[kind] && [h("path.halo", { d: SIGNS[kind] }), h("path.arrow", { d: SIGNS[kind] })],
  );
}

/** A card with what it does, for the rules and for a closer look. */
export const explained = (card) => h("figure", h("span.card", face(card)), h("figcaption", effectText(card)));

/** A card's face. Its diagram can be turned by quarters, to match a field that is seen from another side. */
export function face(card, turns = 0) {
  const picture = card.kind === "take" || card.moves.length ? diagram(card, turns) : flower(card.kind);
  const label = `${cardName(card)}. ${effectText(card)}`;
  return h(
    `span.face.${card.kind}`,
    { role: "img", "aria-label": label, title: label },
    h("span.heading", h("span", kindName(card.kind)), h("strong", number(card.points))),
    picture,
  );
}

export const back = () =>
  h("span.face.back", { role: "img", "aria-label": say("A hidden card", "伏せたカード") }, flower("bloom"));
