// The gain that a spot check's answers show.

import { element } from "./dom.js";
import { count, points } from "./format.js";

/** @import { Schemas } from "./api.js" */
/** @import { Tone } from "./dom.js" */

/**
 * @param {Schemas["Estimate"]} estimate
 * @returns {[Tone, string]}
 */
function verdict({ low, high }) {
  if (low > 0) return ["good", "The new labels are more accurate."];
  if (high < 0) return ["bad", "The new labels are less accurate. Keep the original ones."];
  return ["neutral", low === high ? "The new labels are just as accurate." : "Too close to call on these answers."];
}

/**
 * The interval, on a scale from every change being wrong to every change being right.
 * @param {Schemas["Estimate"]} estimate
 * @param {number} mostPossible
 */
function intervalChart({ gain, low, high }, mostPossible) {
  /** @param {number} value */
  const offset = (value) => 50 + (48 * value) / mostPossible;
  const [range, point] = [element("div", "range"), element("div", "point")];
  range.style.left = `${offset(low)}%`;
  range.style.width = `${offset(high) - offset(low)}%`;
  point.style.left = `${offset(gain)}%`;
  const ticks = [-mostPossible, 0, mostPossible].map((value) => element("span", "", points(value)));
  const chart = element("div", "interval", element("div", "zero"), range, point);
  return element("div", { "aria-hidden": "true" }, chart, element("div", "row spread muted small", ticks));
}

/**
 * @param {Schemas["Estimate"]} estimate
 * @param {number} documentCount
 */
export function estimateSummary(estimate, documentCount) {
  const { gain, low, high, fixed, broken, neither, changed } = estimate;
  const [tone, conclusion] = verdict(estimate);
  const isExact = fixed + broken + neither === changed;
  const certainty = isExact ? "Exact: you checked every change." : `95% interval: ${points(low)} to ${points(high)}`;
  return element(
    "div",
    `stack ${tone}`,
    element("div", "", element("p", "figure", `${points(gain)} points`), element("p", "muted", certainty)),
    intervalChart(estimate, changed / documentCount),
    element("p", "", element("strong", "", conclusion)),
    element("p", "muted", `${count(fixed)} fixed, ${count(broken)} broken, ${count(neither)} wrong either way.`),
  );
}
