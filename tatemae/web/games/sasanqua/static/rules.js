// The rules, for someone who has never played.

import { groupBy, h } from "../../dom.js";
import { list, say } from "../../words.js";
import { cardName, cellName, explained } from "./art.js";

/** For the cover. */
export const SAMPLES = {
  take: { kind: "take", points: 1, moves: [] },
  shift: { kind: "shift", points: 2, moves: [[7, 8, 9]] },
  withered: { kind: "withered", points: -2, moves: [] },
  bloom: { kind: "bloom", points: 5, moves: [] },
};

export const deckText = ({ name, is_default }) =>
  is_default
    ? say(`The deck is the default one, “${name}”.`, `デッキは標準の「${name}」です。`)
    : say(`This game uses a custom deck, “${name}”.`, `この対局では独自のデッキ「${name}」を使います。`);

export function rules(deck) {
  const cards = Object.values(deck.cards);
  const samples = [...groupBy(cards, (card) => card.kind).values()].map(([first]) => first);
  const cells = list(deck.withered_cells.map(cellName));
  const staying = list(cards.filter((card) => card.stays_at_end).map(cardName));
  const p = (...texts) => h("p", say(...texts));
  const li = (...texts) => h("li", say(...texts));
  const heading = (...texts) => h("h3", say(...texts));
  return h(
    "div.sasanqua",
    p(
      "Nine cards lie on a shared field. Bring a good one to the cell in front of you and take it, while everyone else rearranges the same field from their own side. The cards that you own score at the end, and the highest total wins.",
      "場には9枚のカードが並んでいます。ほかの人も自分の側から場を動かすなかで、良いカードを自分の正面に運んで取りましょう。最後に持っているカードの合計点が最も高い人の勝ちです。",
    ),
    h("p", h("strong", deckText(deck))),
    heading("A round", "ラウンドの流れ"),
    h(
      "ol",
      li(
        "Everyone picks one card in secret. All are revealed together.",
        "全員が手札を1枚ひそかに選び、同時に公開します。",
      ),
      li(
        "Shifts and swaps move the field, from Player 0 clockwise. Each acts as seen from its player's side.",
        "「ずらす」「入れ替え」をプレイヤー0から時計回りに解決します。向きは、出した人から見た向きです。",
      ),
      li(
        "Takes follow, in the same order. After each one, the supply refills the field.",
        "続いて「取る」を同じ順に解決し、そのたびに山札から場を補充します。",
      ),
      cells &&
        li(
          `If withered cards lie near your front cell when you take, you get all of those instead, and the front card goes to your right-hand neighbour. In this deck, “near” means your ${cells}.`,
          `取るとき正面の近くに枯れ花があると、代わりにその枯れ花をすべて引き取り、正面のカードは右どなりの人に渡ります。このデッキで「近く」とは、自分から見て${cells}のことです。`,
        ),
      li(
        "An empty hand draws five cards from your own deck. Takes, shifts and swaps that you gain join that deck.",
        "手札がなくなったら、自分のデッキから5枚引きます。獲得した「取る」「ずらす」「入れ替え」はデッキに加わります。",
      ),
    ),
    heading("The cards", "カード"),
    p(
      "The number is the card's points. A diagram shows the field, with its player at the bar.",
      "数字は得点です。図は場を表し、太線がカードを出した人の側です。",
    ),
    h("div.samples", samples.map(explained)),
    heading("The end", "ゲームの終了"),
    p(
      `The game ends when the field cannot be refilled. Withered cards left on it${staying && `, except ${staying},`} go to the last seat. Then transfers act, and everyone adds up their cards, the starting ones included. On a tie, the most cards wins.`,
      `場を補充できなくなったら終了です。場に残った枯れ花は${staying && `、${staying}を除いて`}最後の席の人が引き取ります。次に「押しつけ」を解決し、初期手札も含めて点数を合計します。同点ならカードの多い人の勝ちです。`,
    ),
    heading("Rulings, where the rulebook is silent", "説明書にない点の裁定"),
    h(
      "ul",
      li(
        "The default deck is a reconstruction: the rulebook gives the counts and kinds of the cards, but not their faces.",
        "標準のデッキは再構成したものです。説明書にはカードの枚数と種類はありますが、各カードの内容は載っていません。",
      ),
      li(
        "A shift moves each card on its line one step, and wraps around.",
        "「ずらす」は列を1マス動かし、はみ出たカードは反対側に回ります。",
      ),
      li(
        "Starting cards are never upgraded. Players who are still tied share the win.",
        "初期手札は格上げされません。枚数も同じなら勝利を分け合います。",
      ),
    ),
  );
}
