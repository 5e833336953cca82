// A study's question about one rival: the likeliest answer, and how likely it is.

import { button, groupBy, h } from "./dom.js";
import { percent, say } from "./words.js";

const CHANCES = [0.2, 0.4, 0.6, 0.8, 0.95];

export function question(session) {
  const { game, draft, askedAbout: rival } = session;
  const asked = session.present.question;
  // Answers that read the same are offered once, and share their chance.
  const options = [...groupBy(asked[rival], (name) => game.answerName(session, name)).values()];
  const favourite = options.find((names) => names.includes(draft.favourite));
  const state = (chance) => {
    const share = (names) =>
      chance === null
        ? 1 / options.length
        : names === favourite
          ? chance
          : (1 - chance) / (options.length - 1);
    const pairs = options.flatMap((names) => names.map((name) => [name, share(names) / names.length]));
    session.choose({ favourite: null, beliefs: { ...draft.beliefs, [rival]: Object.fromEntries(pairs) } });
  };
  const option = (names, index) => {
    const attributes = {
      "aria-pressed": names === favourite,
      "data-next": !favourite && index === 0,
      onclick: () => session.choose({ favourite: names[0] }),
    };
    return game.answerButton(session, Number(rival), names[0], attributes);
  };
  const chances = CHANCES.filter((chance) => options.length > 1 && chance > 1 / options.length);
  const level = (chance, index) => {
    const enabled = Boolean(favourite);
    const attributes = { enabled, "data-next": enabled && index === 0, onclick: () => state(chance) };
    return button(".choice.chance", attributes, percent(chance));
  };
  const place = `${Object.keys(asked).indexOf(rival) + 1}/${Object.keys(asked).length}`;
  return h(
    "section.panel.action",
    { id: "question", "data-arrows": "move" },
    h("h2", `${game.questionText(session, Number(rival))} (${place})`),
    h("div.answers", options.map(option)),
    h("p.muted", say("Choose the likeliest, then its chance.", "最も可能性が高いものと、その確率を選びます。")),
    h(
      "div.row.wide",
      chances.map(level),
      button("", { id: "no-idea", onclick: () => state(null) }, say("No idea", "不明")),
    ),
  );
}
