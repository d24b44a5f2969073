// A document's text with its deciding words marked. A long one shows a part, and says so.

import { element, fill } from "../dom.js";
import { count } from "../format.js";

/** @typedef {import("../api.js").Schemas["Mark"] & {isFound?: boolean}} Mark */

/** A browser lays out this many characters without a pause. */
const LONG = 20_000;
const MOST_FOUND = 100;

/**
 * Marks for the places where a text has a phrase.
 * @param {string} text
 * @param {string} phrase
 * @returns {Mark[]}
 */
export function placesOf(text, phrase) {
  const words = phrase.split(/\s+/).map((word) => word.replaceAll(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
  // The pieces are in turn what lies between two places, and a place.
  const pieces = text.split(new RegExp(`(${words.join("\\s+")})`, "iu"), 2 * MOST_FOUND);
  let end = 0;
  const spans = pieces.map((piece) => ({
    start: end,
    end: (end += Array.from(piece).length),
    weight: 1,
    isFound: true,
  }));
  return spans.filter((_, index) => index % 2);
}

/**
 * @param {string[]} characters
 * @param {Mark[]} marks in their order in the text
 * @param {number} start
 * @param {number} end
 */
function marked(characters, marks, start, end) {
  /** @type {(Node | string)[]} */
  const pieces = [];
  let done = start;
  for (const mark of marks.filter((mark) => mark.start >= start && mark.end <= end)) {
    const words = characters.slice(mark.start, mark.end).join("");
    const tone = mark.isFound ? "warning" : mark.weight > 0 ? "good" : "bad";
    pieces.push(characters.slice(done, mark.start).join(""), element("mark", tone, words));
    done = mark.end;
  }
  return [...pieces, characters.slice(done, end).join("")];
}

/**
 * Shows `length` characters at first, around the strongest mark for the label.
 * @param {string} text
 * @param {Mark[]} marks
 */
export function longText(text, marks, length = LONG) {
  const characters = Array.from(text);
  const [body, note] = [element("p", { class: "text", dir: "auto" }), element("div", "row muted small")];
  const strongest = marks.reduce((best, mark) => (mark.weight > best.weight ? mark : best), {
    start: 0,
    end: 0,
    weight: 0,
  });
  const more = element("button", { class: "quiet", click: () => show((length *= 10)) }, "Show more of the text");
  /** @param {number} shown */
  function show(shown) {
    const lead = strongest.end <= shown ? 0 : strongest.start - Math.floor(shown / 3);
    const start = Math.max(0, Math.min(lead, characters.length - shown));
    const end = Math.min(characters.length, start + shown);
    fill(body, start > 0 && "…", marked(characters, marks, start, end), end < characters.length && "…");
    note.hidden = end - start === characters.length;
    fill(note, `${count(end - start)} of ${count(characters.length)} characters are shown.`, more);
  }
  show(length);
  return [body, note];
}
