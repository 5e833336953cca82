// The rules, for someone who has never played.

import { h } from "../../dom.js";
import { say } from "../../words.js";
import { effectText, face } from "./art.js";

export const SAMPLES = {
  take: { kind: "take", points: 1, moves: [] },
  shift: { kind: "shift", points: 2, moves: [[7, 8, 9]] },
  swap: { kind: "swap", points: 3, moves: [[2, 8]] },
  withered: { kind: "withered", points: -2, moves: [] },
  bloom: { kind: "bloom", points: 5, moves: [] },
  transfer: { kind: "transfer", points: 2, moves: [] },
  upgrade: { kind: "upgrade", points: 0, moves: [] },
};

export function rules() {
  const p = (...texts) => h("p", say(...texts));
  const li = (...texts) => h("li", say(...texts));
  const heading = (...texts) => h("h3", say(...texts));
  const sample = (card) => h("figure", h("span.card", face(card)), h("figcaption", effectText(card)));
  return h(
    "div.sasanqua",
    p(
      "Nine cards lie on a shared field. Bring a good one to the cell in front of you and take it, while everyone else rearranges the same field from their own side. The cards that you own score at the end, and the highest total wins.",
      "場には9枚のカードが並んでいます。ほかの人も自分の側から場を動かすなかで、良いカードを自分の正面に運んで取りましょう。最後に持っているカードの合計点が最も高い人の勝ちです。",
    ),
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
      li(
        "If withered cards lie next to your front cell when you take, you get all of those instead, and the front card goes to your right-hand neighbour.",
        "取るとき正面のとなりに枯れ花があると、代わりにその枯れ花をすべて引き取り、正面のカードは右どなりの人に渡ります。",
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
    h("div.samples", Object.values(SAMPLES).map(sample)),
    heading("The end", "ゲームの終了"),
    p(
      "The game ends when the field cannot be refilled. Withered cards left on it, except the −3, go to the last seat. Then transfers act, and everyone adds up their cards. On a tie, the most cards wins.",
      "場を補充できなくなったら終了です。場に残った枯れ花（−3を除く）は最後の席の人が引き取ります。次に「押しつけ」を解決し、点数を合計します。同点ならカードの多い人の勝ちです。",
    ),
    heading("Rulings, where the rulebook is silent", "説明書にない点の裁定"),
    h(
      "ul",
      li(
        "The default deck is a reconstruction: the rulebook gives the counts and kinds of the cards, but not their faces.",
        "標準のデッキは再構成したものです。説明書にはカードの枚数と種類はありますが、各カードの内容は載っていません。",
      ),
      li(
        "“Next to” means the centre and the two near corners. A shift moves its line one step and wraps around.",
        "「となり」は中央と手前の左右の3マスです。「ずらす」は列を1マス動かし、はみ出たカードは反対側に回ります。",
      ),
      li(
        "Starting cards are never upgraded. Players who are still tied share the win.",
        "初期手札は格上げされません。枚数も同じなら勝利を分け合います。",
      ),
    ),
  );
}
