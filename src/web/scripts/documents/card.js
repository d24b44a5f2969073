// One document: its label, its text, and why it has that label.

import { getNearest } from "../api.js";
import { badge, element, errorNotice, fill, quoted } from "../dom.js";
import { documentId } from "../format.js";
import { labelControl } from "./label.js";
import { longText, placesOf } from "./text.js";

/** @import { Job, Row } from "../api.js" */

const EXCERPT_LENGTH = 600;
const NEIGHBOUR_LENGTH = 200;

/** @type {(row: Row, phrase: string) => import("../dom.js").Child[]} */
function content({ text, words, marks }, phrase) {
  if (typeof text === "string") return longText(text, phrase ? placesOf(text, phrase) : marks, EXCERPT_LENGTH);
  const badges = words.map(({ word, weight }) => badge(weight > 0 ? "good" : "bad", word));
  return [element("div", "row words", element("span", "muted", "This document came without text."), badges)];
}

/** @type {(job: Job, row: Row, onChange: () => void) => HTMLElement} */
function neighbour(job, row, onChange) {
  const errors = element("div", "stack");
  const text = longText(row.text ?? documentId(row.id), [], NEIGHBOUR_LENGTH);
  return element("div", "stack tight neighbour", text, labelControl(job, row, errors, onChange), errors);
}

/** @type {(job: Job, row: Row, onChange: () => void) => HTMLElement} */
function nearest(job, row, onChange) {
  const list = element("div", "stack");
  const details = element("details", "nearest", element("summary", "muted small", "Closest in meaning"), list);
  async function load() {
    const { results } = await getNearest(job.id, row.id);
    const none = element("p", "muted small", "This document's meaning was not read, or no other is like it.");
    return results.length ? results.map((other) => neighbour(job, other, onChange)) : none;
  }
  details.addEventListener("toggle", async () => details.open && fill(list, await load().catch(errorNotice)));
  details.open = row.changed && !row.confirmed && !row.words_decided;
  return details;
}

/** @type {(job: Job, row: Row, list: {hasVectors: boolean, phrase: string}, onChange: () => void) => HTMLElement} */
export function documentCard(job, row, { hasVectors, phrase }, onChange) {
  const [body, errors] = [element("div", "stack tight", content(row, phrase)), element("div", "stack")];
  const label = labelControl(job, row, errors, (changed) => {
    fill(body, content(changed, phrase));
    onChange();
  });
  const head = element("div", "row spread", label, element("span", "muted small", quoted(documentId(row.id))));
  return element("article", "card document", head, errors, body, hasVectors && nearest(job, row, onChange));
}
