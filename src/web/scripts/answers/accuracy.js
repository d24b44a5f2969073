// What the answers on a random sample show.

import { element } from "../dom.js";
import { percent, points } from "../format.js";

/** @import { Job, Schemas } from "../api.js" */
/** @typedef {Schemas["JobAudit"]} Audit */

// The result shows at the end of a round. Shown after each answer, it would invite stopping at a lucky moment, which
// the interval does not allow for.
export const ROUND = 60;

/** @type {(job: Job, audit: Audit | undefined) => audit is Audit} */
export const isMeasured = (job, audit) => (audit?.answered ?? 0) >= Math.min(ROUND, job.document_count);

/** Rounded up, so that a filter on the printed number lets in no label below it. @param {number} confidence */
const atLeast = (confidence) => (Math.ceil(confidence * 1000) / 1000).toFixed(3);

/** @param {Audit} audit */
export function thresholdLine({ threshold }, precision = 0.95) {
  if (!threshold) return `The sample does not yet show which labels are ${percent(precision)} right.`;
  const { confidence, share } = threshold;
  return `Labels with a confidence of ${atLeast(confidence)} or more are at least ${percent(precision)} right: ${percent(share)} of those you have not checked.`;
}

/** @param {Audit} audit */
export function harmNotice({ gain }) {
  if (typeof gain?.value !== "number" || gain.value >= 0) return null;
  const verdict = gain.high < 0 ? "are less accurate than" : "may be less accurate than";
  const message =
    `Before you download: the new labels ${verdict} the classifier's (${points(gain.value)} points on your sample). ` +
    "The file has its original labels too.";
  return element("p", { class: `notice ${gain.high < 0 ? "bad" : "warning"}`, role: "alert" }, message);
}

/** @type {(name: string, interval: Schemas["Interval"] | null, style: string) => HTMLElement[]} */
function intervalRow(name, interval, style) {
  if (typeof interval?.value !== "number") return [];
  const [range, point] = [element("div", "range"), element("div", "point")];
  range.style.left = `${100 * interval.low}%`;
  range.style.width = `${100 * (interval.high - interval.low)}%`;
  point.style.left = `${100 * interval.value}%`;
  const bounds = element("p", "muted small", `${percent(interval.low)} to ${percent(interval.high)}`);
  return [
    element("span", "", name),
    element("div", `interval ${style}`, range, point),
    element("div", "number", element("strong", "", percent(interval.value)), bounds),
  ];
}

/** @param {Audit} audit */
export function accuracySummary({ accuracy_before, accuracy_after, gain }) {
  const rows = [...intervalRow("Before", accuracy_before, "neutral"), ...intervalRow("Now", accuracy_after, "accent")];
  if (typeof gain?.value !== "number") return [element("div", "chart", rows)];
  const verdict =
    gain.low > 0
      ? "The new labels are more accurate"
      : gain.high < 0
        ? "The new labels are less accurate"
        : gain.low === gain.high
          ? "The new labels are just as accurate"
          : "Too close to call on this sample";
  const size = `: ${points(gain.value)} points, with 95% certainty between ${points(gain.low)} and ${points(gain.high)}.`;
  return [element("div", "chart", rows), element("p", "", element("strong", "", verdict), size)];
}
