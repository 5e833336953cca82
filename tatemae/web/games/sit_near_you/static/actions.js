// The panel that says what to do now: place, guess, bet, or see how the year ended.

import { badge, button, h, range } from "../../dom.js";
import { say, signed } from "../../words.js";
import { CLUBS, clubIcon, clubName, clubTag } from "./art.js";
import { odds } from "./classroom.js";
import { answerText, chips, guessText, outcome, yearName } from "./story.js";

export function action(session) {
  if (session.scene.phase === "deal") return reveal(session);
  return [session.legal.length > 0 && { place, guess, bet }[session.scene.phase](session), answer(session)];
}

/** The answer to the person's own guess, which stays up until they place their next card. */
function answer(session) {
  const turn = session.scene.years.at(-1).turns.findLast(({ player }) => player === session.table.person);
  if (!turn?.guess?.bet) return null;
  return h(
    "section.panel.answer",
    { id: "answer", role: "status" },
    h("p", guessText(session, turn)),
    h("h2", answerText(session, turn)),
  );
}

const panel = (id, title, ...content) =>
  h("section.panel.action", { id, "data-arrows": id !== "reveal" && "move" }, h("h2", title), content);

function place({ scene, frame }) {
  const crush = clubTag(scene.crushes[frame.seat]);
  const exposed = scene.exposed[frame.seat];
  const aim = exposed
    ? say(
        "You are exposed, so your seat counts for nothing this year. Use your cards to spoil the others' plans.",
        "バレたので、この学年は席によるチップの増減がありません。カードでほかの人の狙いをじゃましましょう。",
      )
    : say(
        ["Your crush is in ", crush, ". End the year with your own seat beside a card of that club."],
        ["好きな人は ", crush, " 部。学年の終わりに、その部のカードのとなりに座っていましょう。"],
      );
  const warning = say(
    "Do not be obvious: a rival who guesses the club takes your chips.",
    "あからさまだと、部活を当てられてチップを取られます。",
  );
  const broke = say(
    "A guess needs a bet, so with no chips you cannot guess.",
    "推理にはチップを賭けるので、チップがないと推理できません。",
  );
  return panel(
    "placing",
    say("Your turn: place a card", "あなたの番：カードを置く"),
    frame.scores[frame.seat] === 0 && h("p.muted", { id: "broke" }, broke),
    h("p", aim),
    !exposed && h("p.muted", warning),
  );
}

/** Why the seat in view knows that a club is not this player's crush, or null. */
export function whyNot({ scene }, seat, club) {
  if (scene.ruled_out[seat].includes(club)) return "guessed";
  return scene.crushes.some((crush, other) => other !== seat && crush === club) ? "taken" : null;
}

export const whyNotText = (why) =>
  ({
    guessed: say("ruled out by a wrong guess", "推理がはずれて除外"),
    taken: say("ruled out, as it is someone else's crush", "ほかの人の好きな人なので除外"),
  })[why];

function guess(session) {
  const { draft, legal, who, table } = session;
  const targets = range(table.players).filter((seat) =>
    legal.some((move) => move.startsWith(`guess ${seat} `)),
  );
  const [named, canPass] = [draft.target !== undefined, legal.includes("pass")];
  const move = `guess ${draft.target} ${draft.club}`;
  const target = (seat, index) =>
    button(
      ".choice",
      {
        id: `target-${seat}`,
        "aria-pressed": draft.target === seat,
        "data-next": !named && !canPass && index === 0,
        onclick: () => session.choose({ target: seat }),
      },
      badge(seat),
      h("span", who(seat)),
      odds(session.chance((text) => text.startsWith(`guess ${seat} `))),
    );
  const club = (name, index) => {
    const why = named && whyNot(session, draft.target, name);
    const attributes = {
      id: `club-${name}`,
      is: { [name]: true, unlikely: why },
      title: whyNotText(why),
      "aria-pressed": draft.club === name,
      "data-next": named && !draft.club && index === 0,
      enabled: named,
      onclick: () => session.choose({ club: name }),
    };
    const share = session.chance((text) => text === `guess ${draft.target} ${name}`);
    return button(".club-choice", attributes, clubIcon(name), h("span", clubName(name)), odds(share));
  };
  const pass = {
    id: "pass",
    enabled: canPass,
    "data-next": canPass && !named,
    onclick: () => session.play("pass"),
  };
  const ready = legal.includes(move);
  const confirm = { id: "guess", enabled: ready, "data-next": ready, onclick: () => session.play(move) };
  const group = (label) => ({ role: "group", "aria-label": label });
  return panel(
    "guessing",
    canPass
      ? say("Guess a crush, or pass", "推理するか、パスする")
      : say("You must guess now", "ここで必ず推理します"),
    h("p.muted", { id: "how" }, nextStep(draft), say(" ", ""), duty(session, canPass)),
    h("div.targets", group(say("Whose crush?", "だれの好きな人？")), targets.map(target)),
    h("div.club-choices", group(say("Which club?", "どの部活？")), CLUBS.map(club)),
    h(
      "div.row.wide.last",
      button("", pass, say("Pass", "パス"), odds(session.chance((text) => text === "pass"))),
      button(".primary", confirm, say("Guess", "推理する")),
    ),
  );
}

function nextStep({ target, club }) {
  if (target === undefined) return say("Pick a player, then a club.", "相手、部活の順に選びます。");
  if (!club) return say("Now pick their crush's club.", "好きな人の部活を選びます。");
  return say("Press Guess, and then bet.", "「推理する」の次に賭けます。");
}

function duty({ scene, frame }, canPass) {
  if (!canPass) return say("It is your last turn this year.", "この学年の最後の手番です。");
  const isOwed = scene.options.duty_to_guess && !scene.has_guessed[frame.seat];
  return isOwed && say("You must guess once this year.", "各学年で1回は必須です。");
}

function bet(session) {
  const { scene, frame, legal, who } = session;
  const turn = scene.years.at(-1).turns.at(-1);
  const [rival, purse] = [who(turn.guess.target), chips(frame.scores[turn.guess.target])];
  const amount = (move, index) => {
    const attributes = {
      id: move.replace(" ", "-"),
      "data-next": index === 0,
      onclick: () => session.play(move),
    };
    return button(".choice", attributes, move.split(" ")[1], odds(session.chance((text) => text === move)));
  };
  const terms = say(
    `If right, you win as many from ${rival}, who has ${purse}. If wrong, they get your bet.`,
    `当たれば同じ枚数を${rival}（${purse}）からもらえます。はずれると、賭けた分を渡します。`,
  );
  return panel(
    "betting",
    say("How many chips do you bet?", "チップを何枚賭けますか？"),
    h("p", guessText(session, turn)),
    h(
      "div.bets",
      { role: "group", "aria-label": say("Chips", "チップ") },
      legal.map(amount),
    ),
    h("p.muted", terms),
  );
}

function reveal(session) {
  const { scene, who } = session;
  const year = scene.years.at(-1);
  const row = (club, seat) =>
    h(
      "li",
      badge(seat),
      h("span.unseen", who(seat)),
      clubTag(club),
      h("span", outcome(year, seat).reason),
      h("strong", signed(year.bonuses[seat])),
    );
  const onclick = () => session.next();
  return panel(
    "reveal",
    say(`${yearName(scene.year)}: the crushes are shown`, `${yearName(scene.year)}：好きな人の発表`),
    h("ul.reveal", year.crushes.map(row)),
    session.hasNext &&
      button(".primary.last", { id: "next-year", "data-next": true, onclick }, say("Next year", "次の学年へ")),
  );
}
