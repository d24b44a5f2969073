// Marks the deciding words in a document's text.

import { element } from "./dom.js";

/** @import { Schemas } from "./api.js" */

/** A word is marked if it weighs at least this share of the heaviest one. */
const DECIDING_SHARE = 0.25;
const LETTER = "[\\p{L}\\p{M}\\p{N}]";
/** In these scripts a word has no space around it. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;

/** @param {string} term a word, or neighbouring words with a space between them */
function pattern(term) {
  const words = term.split(" ").map((word) => word.replaceAll(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
  return UNSPACED.test(term) ? words.join("\\s?") : `(?<!${LETTER})${words.join("[^\\p{L}\\p{N}]{1,4}")}(?!${LETTER})`;
}

/**
 * @param {string} text
 * @param {Schemas["WeightedWord"][]} words
 * @returns {(Node | string)[]}
 */
export function highlight(text, words) {
  const least = DECIDING_SHARE * Math.max(...words.map(({ weight }) => Math.abs(weight)));
  const terms = words.filter(({ word, weight }) => word && Math.abs(weight) >= least);
  // The longest first, so that a pair of words wins over either of its halves.
  terms.sort((a, b) => b.word.length - a.word.length);
  if (terms.length === 0) return [text];
  const anyTerm = new RegExp(terms.map(({ word }) => `(${pattern(word)})`).join("|"), "giu");
  const [composed, pieces] = [text.normalize(), /** @type {(Node | string)[]} */ ([])];
  let end = 0;
  for (const match of composed.matchAll(anyTerm)) {
    const weight = terms[match.indexOf(match[0], 1) - 1]?.weight ?? 0;
    pieces.push(composed.slice(end, match.index), element("mark", weight > 0 ? "good" : "bad", match[0]));
    end = match.index + match[0].length;
  }
  return [...pieces, composed.slice(end)];
}
