// The clubs, the pupils and the chips.

import { h, icon, ring } from "../../dom.js";
import { say } from "../../words.js";

// In the game's order: each club's names, its outline and its solid parts.
const CLUB_ART = {
  soccer: [
    "Soccer",
    "サッカー",
    `${ring(12, 12, 9.5)}M12 8V2.5M15.8 10.8L21 9M14.4 15.2l3.2 4.5M9.6 15.2l-3.2 4.5M8.2 10.8L3 9`,
    "M12 7.5l4.3 3.1-1.6 5H9.3l-1.6-5z",
  ],
  tennis: [
    "Tennis",
    "テニス",
    "M9.5 14.5C6.5 11.5 8 7 10.5 4.5s7-3 9.5-.5 2 7-.5 9.5-7 4-10 1zL3 21M11 7l6 6M14 4.5l5.5 5.5M11 11l6.5-6.5M13 13.5l6.5-6.5",
    ring(18.5, 19.5, 2.3),
  ],
  track: [
    "Track",
    "陸上",
    "M6 10l3-3 5 1.5 2.5 3.5 3.5-.5M13 8.5L10.5 14l4 2.5-1 5M10.5 14L8 17.5H3",
    ring(15.5, 4.2, 2.3),
  ],
  kendo: [
    "Kendo",
    "剣道",
    "M3 21L20.5 3.5M21 21L3.5 3.5M4.5 15l4.5 4.5M19.5 15L15 19.5",
    "M2 20l4-4 2 2-4 4zM22 20l-4-4-2 2 4 4z",
  ],
  basketball: [
    "Basketball",
    "バスケ",
    `${ring(12, 12, 9.5)}M12 2.5v19M2.5 12h19M5.5 5.2c4 3.5 4 10.1 0 13.6M18.5 5.2c-4 3.5-4 10.1 0 13.6`,
    "",
  ],
  band: [
    "Band",
    "吹奏楽",
    "M9 18V5.5l11-2.5v13",
    `${ring(6.5, 18, 3.2)}${ring(17.5, 16, 3.2)}M9 5.5l11-2.5v4L9 9.5z`,
  ],
  art: [
    "Art",
    "美術",
    "M12 2.5a9.5 9.5 0 0 0 0 19c2.5 0 2.5-2 1.5-3.2S13.5 15 16 15h2c2.3 0 3.5-1.5 3.5-3.5 0-5-4.2-9-9.5-9z",
    `${ring(6.8, 13, 1.6)}${ring(8.5, 8, 1.6)}${ring(13.3, 6.5, 1.6)}${ring(17.2, 10, 1.6)}`,
  ],
  photo: [
    "Photo",
    "写真",
    `M4.5 7H7l2-3h6l2 3h2.5a2 2 0 0 1 2 2v9a2 2 0 0 1-2 2h-15a2 2 0 0 1-2-2V9a2 2 0 0 1 2-2z${ring(12, 13, 4.2)}`,
    ring(12, 13, 1.9),
  ],
};

export const CLUBS = Object.keys(CLUB_ART);

export const clubName = (club) => say(...CLUB_ART[club]);

export const clubIcon = (club) => icon(...CLUB_ART[club].slice(2));

export const cardName = (card) => (card === "seat" ? say("Own seat", "自分の席") : clubName(card));

/** A club within a sentence. */
export const clubTag = (club) => h(`span.club-tag.${club}`, clubIcon(club), clubName(club));

/** A club's picture alone, named for whoever cannot see it. */
export const clubDot = (club) =>
  h(
    `span.club-dot.${club}`,
    { role: "img", "aria-label": clubName(club), title: clubName(club) },
    clubIcon(club),
  );

export const heart = () =>
  h(
    "span.heart",
    icon("", "M12 21C5 15.5 2.5 12.5 2.5 8.8A5 5 0 0 1 12 6.5a5 5 0 0 1 9.5 2.3c0 3.7-2.5 6.7-9.5 12.2z"),
  );

export const chip = () => h("span.chip", { "aria-hidden": true });

export const clubFace = (club) => h(`span.face.${club}`, clubIcon(club), h("span", clubName(club)));

/** An own-seat card. An exposed pupil blushes. */
export function pupilFace(seat, label, exposed = false) {
  const features = exposed
    ? `M15 15l2.5 1.2-2.5 1.2M25 15l-2.5 1.2 2.5 1.2${ring(20, 21, 1)}`
    : "M16.5 15.5v1.5M23.5 15.5v1.5M17.8 20q2.2 2 4.4 0";
  const pupil = h(
    "svg.pupil",
    { viewBox: "0 0 40 40", "aria-hidden": true },
    h("path.uniform", { d: "M6 40q0-15 14-15t14 15z" }),
    h("circle.skin", { cx: 20, cy: 15.5, r: 9.5 }),
    h("path.hair", { d: "M10 17C8 1 32 1 30 17q-3-3-4-7-7 4-14 3z" }),
    exposed && h("path.blush", { d: ring(14, 19.5, 2.2) + ring(26, 19.5, 2.2) }),
    h("path.features", { d: features }),
    h("text", { x: 20, y: 37.5 }, seat),
  );
  return h(`span.face.own.seat-${seat}`, pupil, h("span", label));
}
