// The rules, for someone who has never played.

import { h } from "../../dom.js";
import { say, signed } from "../../words.js";
import { pupilFace } from "./art.js";

function scoringFigure({ beside_bonus, diagonal_bonus }) {
  const cells = [..."dbdbsbdbd"].map((kind) => {
    if (kind === "s") return h("span.card", pupilFace(0, say("You", "あなた")));
    return kind === "b" ? h("span.near", beside_bonus.map(signed).join(" / ")) : h("span", signed(diagonal_bonus));
  });
  return h("div.scoring", { "aria-hidden": true }, cells);
}

/** A number for each year, in English and in Japanese. */
const byYear = (numbers) => [
  numbers.map((number, year) => `${number} in year ${year + 1}`).join(", "),
  numbers.map((number, year) => `${year + 1}年生は ${number}`).join("、"),
];

export function rules(options) {
  const { years, duty_to_guess: duty } = options;
  const [beside, income] = [byYear(options.beside_bonus.map(signed)), byYear(options.new_chips)];
  const [diagonal, far] = [signed(options.diagonal_bonus), signed(0 - options.far_penalty)];
  const p = (...texts) => h("p", say(...texts));
  const li = (...texts) => h("li", say(...texts));
  const heading = (...texts) => h("h3", say(...texts));
  return h(
    "div.sit_near_you",
    p(
      `You have a secret crush in one of eight school clubs, and no two players share a club. End each year sitting beside that club, without anyone working out which it is. After ${["one year", "two years", "three years"][years - 1]}, the most chips wins.`,
      `あなたには、8つの部活のどれかに好きな人がいます（ほかの人とは重なりません）。だれにも気づかれずに、その部のとなりの席で学年を終えましょう。${years}年間が終わったとき、チップが最も多い人の勝ちです。`,
    ),
    heading("On your turn", "手番ですること"),
    h(
      "ol",
      li(
        "Place one card on any empty desk: a club card from your hand, or your own seat. The number in a card's corner shows who placed it.",
        "手札の部活カードか「自分の席」を1枚、好きな空席に置きます。カードの隅の数字は、置いた人を表します。",
      ),
      li(
        "If you wish, guess: name a player and a club, and bet at least one chip. If you are right, you take as many chips from them (or all they have), and they are exposed. If you are wrong, they get your bet.",
        "望むなら推理します。相手と部活を指名し、チップを1枚以上賭けます。当たれば同じ枚数（足りなければ全部）を相手からもらい、相手は「バレた」状態になります。はずれると、賭けたチップを相手に渡します。",
      ),
    ),
    p(
      `${duty ? "You must guess at least once a year, unless you have no chips." : "Nobody has to guess."} An exposed player keeps taking turns, but neither gains nor pays for their seat that year.`,
      `${duty ? "チップがないときを除き、各学年で最低1回は推理が必要です。" : "推理の義務はありません。"}バレた人も手番は続けますが、その学年は席によるチップの増減がありません。`,
    ),
    heading("When the room is full", "教室が埋まったら"),
    h(
      "figure",
      scoringFigure(options),
      h(
        "ul",
        li(
          `Your crush's club is beside you: ${beside[0]}.`,
          `好きな人の部が前後左右にある：${beside[1]}。`,
        ),
        li(`It is only diagonal to you: ${diagonal}.`, `ななめにだけある：${diagonal}。`),
        li(
          `It does not touch your seat: ${far}. Chips never fall below 0.`,
          `接していない：${far}。チップは0枚より減りません。`,
        ),
      ),
    ),
    p(
      `Each year brings new cards and new crushes. Everyone receives chips: ${income[0]}. The richest player starts each later year. Each club has three cards, and a few cards are out of play.`,
      `学年ごとにカードと好きな人を配り直します。もらうチップの枚数は、${income[1]} です。2年生からは、チップが最も多い人から始めます。部活カードは各3枚で、うち数枚は除外されます。`,
    ),
    heading("Rulings, where the rulebook is silent", "説明書にない点の裁定"),
    h(
      "ul",
      li(
        "Hands are secret. With five players the centre starts empty.",
        "手札は非公開です。5人のときは中央も空席で始めます。",
      ),
      duty &&
        li(
          "If you have not guessed by your last turn, you cannot pass then.",
          "最後の手番まで推理していなければ、パスはできません。",
        ),
      li(
        "An exposed player cannot be named again that year.",
        "バレた人を、同じ学年でもう一度指名することはできません。",
      ),
      li(
        "You may name a club that you know is wrong, as a bluff.",
        "はずれと分かっている部活を、ブラフとして指名できます。",
      ),
      li(
        "Only your best neighbour scores, once. Players tied for the most chips share the win.",
        "得点は最も良い位置の1回分だけです。チップが同数なら勝利を分け合います。",
      ),
    ),
  );
}
