// What a job did to the batch as a whole.

import { barChart, beforeAndAfterLegend } from "./charts.js";
import { badge, choice, element, fill, prose } from "./dom.js";
import { count, inWords, percent } from "./format.js";

/** @import { Job, Schemas } from "./api.js" */
/** @import { Child, Tone } from "./dom.js" */

/** Up to this many classes, every class's words are shown at once. */
const FEW_CLASSES = 4;

/** @type {(title: string, aside: Child, ...content: Child[]) => HTMLElement} */
const section = (title, aside, ...content) =>
  element("section", "card", element("div", "row spread", element("h2", "", title), aside), content);

/** @param {Job} job */
function figures({ id, summary, document_count }) {
  /** @type {(name: string, value: Child) => HTMLElement} */
  const figure = (name, value) =>
    element("div", "card", element("p", "muted small", name), element("p", "figure", value));
  if (!summary) return element("div", "figures", figure("Documents", count(document_count)));
  const measure = summary.changed ? element("a", { href: `#/jobs/${id}/spot-check` }, "Measure it") : "0";
  return element(
    "div",
    "figures",
    figure("Labels changed", count(summary.changed)),
    figure("Share of the batch", percent(summary.changed_share)),
    figure("Mean confidence", percent(summary.mean_confidence)),
    figure("Gain in accuracy", measure),
  );
}

/** @param {Schemas["ClassReport"][]} classes */
function classCounts(classes) {
  const bars = classes.map((entry) => ({ name: entry.class, before: entry.before, value: entry.after }));
  bars.sort((a, b) => b.value - a.value);
  const hasBefore = classes.some((entry) => typeof entry.before === "number");
  return section("Documents in each class", hasBefore && beforeAndAfterLegend(), ...barChart(bars));
}

/**
 * @param {Job} job
 * @param {Schemas["Transition"][]} transitions
 */
function moves(job, transitions) {
  const bars = transitions.map(({ from, to, count: value }) => {
    const href = `#/jobs/${job.id}/changed?${new URLSearchParams({ original_label: from, label: to })}`;
    return { name: element("a", { href }, `${from} → ${to}`), value };
  });
  const content = bars.length ? barChart(bars) : [element("p", "empty", "No label changed.")];
  return section("Moves between classes", null, ...content);
}

/**
 * @param {string} title
 * @param {Tone} tone
 * @param {Schemas["WeightedWord"][]} words
 */
function wordList(title, tone, words) {
  const badges = words.map(({ word }) => badge(tone, word));
  const list = element("div", "row words", badges.length ? badges : element("span", "muted", "none"));
  return element("div", "stack tight", element("h3", "small", title), list);
}

/** @param {Schemas["ClassReport"][]} classes */
function words(classes) {
  /** @param {Schemas["ClassReport"]} entry */
  const toward = (entry) => wordList(`Toward ${entry.class}`, "accent", entry.words_up);
  /** @param {Schemas["ClassReport"]} entry */
  const both = (entry) => [toward(entry), wordList(`Away from ${entry.class}`, "neutral", entry.words_down)];
  const lists = element("div", "columns");
  /** @param {string} position */
  const show = (position) => fill(lists, classes.slice(Number(position), Number(position) + 1).flatMap(both));

  // With two classes, the words against one are the words for the other.
  if (classes.length === 2) fill(lists, classes.map(toward));
  else if (classes.length <= FEW_CLASSES) fill(lists, classes.flatMap(both));
  else show("0");
  const options = classes.map((entry, position) => /** @type {[string, string]} */ ([String(position), entry.class]));
  return section(
    "Words that move documents",
    classes.length > FEW_CLASSES && choice("Class", options, "0", show),
    lists,
  );
}

/** @param {Schemas["Step"][]} steps */
function stepList(steps) {
  const cells = steps.flatMap(({ name, taken, reason }) => [
    taken ? badge("accent", "taken") : badge("neutral", "declined"),
    element("p", "", element("strong", "", inWords(name)), " ", element("span", "muted", prose(reason))),
  ]);
  return section("What the method did", null, element("div", "steps", cells));
}

/**
 * @param {Job} job
 * @param {Schemas["Report"]} report
 */
export function overview(job, { classes, transitions, steps, expanded_words }) {
  const hasWords = classes.some((entry) => entry.words_up.length + entry.words_down.length > 0);
  const ownWords = wordList("Their weight grew most", "accent", expanded_words);
  return [
    figures(job),
    element("div", "columns", classCounts(classes), moves(job, transitions)),
    hasWords && words(classes),
    expanded_words.length > 0 && section("Words of your own domain", null, ownWords),
    steps.length > 0 && stepList(steps),
  ];
}
