// Every sentence is written in both languages where it is used.

import { keep, recall } from "./storage.js";

const MAX_NAME = 40; // a longer one, in a record from elsewhere, would not fit in a sentence

let japanese = (recall("language") ?? navigator.language).startsWith("ja");

export const say = (inEnglish, inJapanese) => (japanese ? inJapanese : inEnglish);

export function switchLanguage() {
  japanese = !japanese;
  keep("language", say("en", "ja"));
}

// U+2060 keeps the number on the same line as the word.
export const playerName = (seat) => say(`Player ${seat}`, `プレイヤー\u2060${seat}`);

const LISTS = [new Intl.ListFormat("en-GB"), new Intl.ListFormat("ja")];

export const list = (items) => say(...LISTS).format(items);

export const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`);

export const number = (value) => String(value).replace("-", "−");

export const signed = (value) => (value > 0 ? `+${value}` : number(value));

export const dateText = (seconds) =>
  new Date(seconds * 1000).toLocaleString(say("en-GB", "ja"), { dateStyle: "medium", timeStyle: "short" });

/** Ways to speak of the players at a table, where `person` is the reader's seat or null. */
export function speaker({ person, shared, opened, people, names }) {
  const tellsApart = (name) => name.trim() && name.length <= MAX_NAME && names.indexOf(name) === names.lastIndexOf(name);
  const isNamed = (seat) => names && (opened ? tellsApart(names[seat]) : shared && people.includes(seat));
  const nameOf = (seat) => (isNamed(seat) ? names[seat] : playerName(seat));
  const who = (seat) => (seat === person ? say("You", "あなた") : nameOf(seat));
  return {
    who,
    whom: (seat) => (seat === person ? say("you", "あなた") : who(seat)),
    whose: (seat) => (seat === person ? "your" : `${who(seat)}'s`),
    Whose: (seat) => (seat === person ? "Your" : `${who(seat)}'s`),
    /** "You take", but "Player 1 takes". */
    does: (seat, verb, third = `${verb}s`) => `${who(seat)} ${seat === person ? verb : third}`,
  };
}
