// Liar's Dice at the browser table. This folder is served as games/liars_dice/.

import { button, h } from "../../dom.js";

const die = (face) => h("span.die", face);

const cup = (faces, count) => h("div.row", (faces ?? Array(count).fill("?")).map(die));

const words = (move) => (move === "liar" ? "Liar!" : move.replace(/bid (\d) (\d)/, "$1 × $2"));

export const title = () => "Liar's Dice";

export const blurb = () => "Bid on dice that you cannot see, or call your rival a liar.";

export const cover = () => h("div.row", die(5), die("?"));

export const rules = ({ dice, sides }) =>
  h(
    "p",
    `Each player rolls ${dice} of the dice in secret. A bid such as 2 × 1 says that at least two of all the dice show a 1, ` +
      `and ${sides} is wild. Raise the bid, or call "Liar!". The bidder then wins if the bid was true.`,
  );

export const scoreText = (points) => `score ${points}`;

export const moveText = (session, move) => words(move);

export function draw(session) {
  const { scene, legal } = session;
  const choice = (move) =>
    button(move === "liar" ? ".primary" : "", { id: move.replaceAll(" ", "-"), onclick: () => session.play(move) }, words(move));
  const movesOf = (seat) => scene.moves.filter((_, turn) => turn % 2 === seat).map(words);
  return {
    prompt: legal.length ? "Your move." : "",
    stage: h("div.panel.cups", scene.dice.map((faces) => cup(faces, scene.options.dice))),
    action: legal.length > 0 && h("section.panel.action", h("div.row", legal.map(choice))),
    seats: scene.dice.map((_, seat) => ({ details: h("p", movesOf(seat).join(", ")) })),
  };
}
