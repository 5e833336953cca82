// High Card at the browser table. This folder is served as games/high_card/.

import { button, h } from "../../dom.js";

const card = (number) => h("span.high-card", number === null ? "?" : number + 1);

export const title = () => "High Card";

export const blurb = () => "See one card, and raise the stake if you dare. The higher card wins.";

export const cover = () => h("div.row", card(5), card(null));

export const rules = ({ rise }) =>
  h("p", `Each player gets a card from 1 to 6, and may raise the stake of 1 by ${rise}. The higher card wins it.`);

export const scoreText = (chips) => `${chips} chips`;

export const moveText = (session, move) => move;

export function draw(session) {
  const { scene, legal } = session;
  const choice = (move) => button(".primary", { id: move, onclick: () => session.play(move) }, move);
  return {
    prompt: legal.length ? "Stay or raise." : "",
    stage: h("div.panel.row", scene.cards.map(card)),
    action: legal.length > 0 && h("section.panel.action", h("div.row", legal.map(choice))),
    seats: scene.cards.map((_, seat) => ({ details: h("p", scene.moves[seat]) })),
  };
}
