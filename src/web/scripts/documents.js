// Documents with their labels and deciding words, a page at a time, however many the job has.

import { explainRow, explainRows } from "./api.js";
import { actionButton, badge, choice, element, errorNotice, fill } from "./dom.js";
import { counted, documentId, percent } from "./format.js";
import { highlight } from "./highlight.js";

/** @import { Job, Schemas } from "./api.js" */
/** @typedef {Schemas["ExplainedResult"]} Row */
/** @typedef {(cursor?: string) => Promise<{results: Row[], next: string | null}>} PageSource */

const PAGE_SIZE = 20;
const EXCERPT_LENGTH = 700;

/** @param {Row} row */
function content({ text, words }) {
  if (typeof text !== "string") {
    const badges = words.map(({ word, weight }) => badge(weight > 0 ? "good" : "bad", word));
    return [element("div", "row words", element("span", "muted", "This document came without text."), badges)];
  }
  const body = element("p", { class: "text", dir: "auto" });
  const more = element("button", { class: "quiet", click: () => show(10 * shown) }, "Show more of the text");
  let shown = 0;
  /** @param {number} length */
  function show(length) {
    shown = length;
    more.hidden = length >= (text?.length ?? 0);
    fill(body, highlight(text?.slice(0, length) ?? "", words), !more.hidden && "…");
  }
  show(EXCERPT_LENGTH);
  return [body, more];
}

/** @param {Row} row */
function card(row) {
  const labels = element(
    "div",
    "row",
    row.changed && [badge("neutral", row.original_label ?? ""), "→"],
    badge("accent", row.label),
    element("span", "muted small", `${percent(row.confidence)} confident`),
  );
  const head = element("div", "row spread", labels, element("span", "muted small", documentId(row.id)));
  return element("article", { class: "card document", tabindex: -1 }, head, content(row));
}

/**
 * @param {PageSource} source
 * @param {string} whenEmpty
 */
async function pagedList(source, whenEmpty) {
  const [list, errors] = [element("div", "stack"), element("div", "stack")];
  const more = actionButton("Show more documents", "", errors, async () => (await load())?.focus());
  /** @type {string | undefined} */
  let cursor;
  async function load() {
    const { results, next } = await source(cursor);
    const cards = results.map(card);
    list.append(...cards);
    cursor = next ?? undefined;
    more.hidden = !next;
    return cards[0];
  }
  return (await load()) ? [list, errors, more] : [element("p", "card empty", whenEmpty)];
}

function legend() {
  const marks = [element("mark", "good", "for the label"), element("mark", "bad", "against it")];
  return element("p", "row muted small", "Words", marks);
}

/**
 * @param {Job} job
 * @param {URLSearchParams} filter
 */
export async function changedDocuments(job, filter) {
  const list = element("div", "stack");
  async function load() {
    const asked = filter.toString();
    /** @type {PageSource} */
    const source = (cursor) => explainRows(job.id, { ...Object.fromEntries(filter), changed: "true", cursor });
    const whenEmpty = job.summary?.changed ? "No document made this move." : "No label changed.";
    const page = await pagedList(source, whenEmpty).catch(errorNotice);
    if (asked === filter.toString()) fill(list, page);
  }
  /** @type {(name: string, label: string) => HTMLElement} */
  const classFilter = (name, label) => {
    const classes = job.classes.map((name) => /** @type {[string, string]} */ ([name, name]));
    return choice(label, [["", "any class"], ...classes], filter.get(name) ?? "", (value) => {
      filter.set(name, value);
      history.replaceState(null, "", `#/jobs/${job.id}/changed?${filter}`);
      return load();
    });
  };
  await load();
  const filters = element("div", "row", classFilter("original_label", "From"), classFilter("label", "To"));
  return [element("div", "row spread", filters, legend()), list];
}

/**
 * @param {Job} job
 * @param {Schemas["Report"]} report
 */
export async function doubtfulDocuments(job, { review }) {
  /** @type {PageSource} */
  const source = async (cursor) => {
    const [start, end] = [Number(cursor ?? 0), Number(cursor ?? 0) + PAGE_SIZE];
    // A browser cannot put every id in a path (".." or ""); such a row is shown without its text.
    const rows = review.slice(start, end).map(async (entry) => {
      const bare = { ...entry, changed: false, scores: {}, text: null, rival: "", words: [] };
      return /^\.{0,2}$/.test(documentId(entry.id)) ? bare : explainRow(job.id, documentId(entry.id));
    });
    return { results: /** @type {Row[]} */ (await Promise.all(rows)), next: end < review.length ? String(end) : null };
  };
  const lead = `The ${counted(review.length, "document")} whose labels are most likely wrong, the most doubtful first.`;
  const list = await pagedList(source, "Every label was confirmed by a person.");
  return [element("div", "row spread", element("p", "muted", lead), legend()), ...list];
}
