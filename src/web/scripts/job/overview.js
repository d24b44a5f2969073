// What a job did to the batch as a whole, and what to do next.

import { isMeasured, thresholdLine } from "../answers/accuracy.js";
import { getMoves, getReport } from "../api.js";
import { barChart, beforeAndAfterLegend } from "../charts.js";
import { badge, element, fill, link, prose, quoted, section, warning } from "../dom.js";
import { actionButton } from "../controls.js";
import { count, counted, jobAddress, percent } from "../format.js";
import { plainly } from "../wording.js";

/** @import { Job, Schemas } from "../api.js" */
/** @import { Child } from "../dom.js" */

const MOVES_AT_FIRST = 4;
const MOST_MOVES = 50;
const WORDS_OF_A_MOVE = 8;

/** @type {(title: string, figure: string, lines: Child[], action: Child) => HTMLElement} */
const stage = (title, figure, lines, action) =>
  element(
    "section",
    "card stage",
    element("h2", "muted small", title),
    element("p", "figure", figure),
    element(
      "div",
      "muted",
      lines.map((line) => line && element("p", "", line)),
    ),
    action,
  );

/** @type {(job: Job, audit: Schemas["JobAudit"] | undefined) => HTMLElement} */
function accuracyStage(job, audit) {
  const [title, address, after] = ["3. Measured accuracy", jobAddress(job, "measure"), audit?.accuracy_after];
  if (!isMeasured(job, audit) || typeof after?.value !== "number") {
    const lead = "Label a random sample to learn how many labels are right, and which are safe to use unchecked.";
    return stage(title, "Not measured", [lead], link(address, "Measure it", "button"));
  }
  const before = audit.accuracy_before?.value;
  const range = `Between ${percent(after.low)} and ${percent(after.high)}`;
  const lines = [range + (typeof before === "number" ? `; it was ${percent(before)}.` : "."), thresholdLine(audit)];
  return stage(title, percent(after.value), lines, link(address, "See the measurement", "button"));
}

/** @type {(job: Job, audit: Schemas["JobAudit"] | undefined) => HTMLElement} */
function stages(job, audit) {
  const [changed, answers] = [job.summary?.changed ?? 0, job.answers.stored];
  const evidence = job.summary?.encoder ? "the texts' words and meaning" : "what the documents have in common";
  const share = `${percent(job.summary?.changed_share ?? 0)} of the batch, from ${evidence}${answers ? ", and your answers" : ""}.`;
  const changes = link(
    jobAddress(job, "documents", changed ? { show: "changed" } : {}),
    changed ? "See the changes" : "See the documents",
    "button",
  );
  const teaching = "We ask about the documents that teach most. Each answer also corrects others like it.";
  const improve = link(
    jobAddress(job, "improve"),
    "Answer questions",
    changed && answers ? "button" : "button primary",
  );
  return element(
    "div",
    "stages",
    stage("1. Better labels", `${count(changed)} changed`, [changed ? share : "Every label is as it came."], changes),
    stage("2. Your answers", answers ? counted(answers, "answer") : "None yet", [teaching], improve),
    accuracyStage(job, audit),
  );
}

/** @type {(job: Job, classes: Schemas["ClassReport"][]) => HTMLElement} */
function classCounts(job, classes) {
  const bars = classes.map(({ class: label, before, after }) => {
    return {
      name: element("a", { href: jobAddress(job, "documents", { label }) }, quoted(label)),
      before,
      value: after,
    };
  });
  bars.sort((a, b) => b.value - a.value);
  const hasBefore = classes.some((entry) => typeof entry.before === "number");
  return section("Documents in each class", hasBefore && beforeAndAfterLegend(), barChart(bars));
}

/** @type {(job: Job, move: Schemas["Move"]) => HTMLElement} */
function moveEntry(job, { from, to, count: documents, words }) {
  const filter = { original_label: from, label: to };
  const name = element("a", { href: jobAddress(job, "documents", filter) }, quoted(from), " → ", quoted(to));
  const badges = words.slice(0, WORDS_OF_A_MOVE).map(({ word }) => badge("accent", word));
  const head = element("div", "row spread", name, element("span", "number", counted(documents, "document")));
  return element("div", "stack tight move", head, badges.length > 0 && element("div", "row words", badges));
}

/** @type {(job: Job, first: Schemas["Moves"], total: number) => HTMLElement} */
function moves(job, first, total) {
  const entries = (/** @type {Schemas["Moves"]} */ { moves }) => moves.map((move) => moveEntry(job, move));
  const [list, errors] = [element("div", "stack", entries(first)), element("div", "stack")];
  const more = actionButton("Show more", "", errors, async () => {
    fill(list, entries(await getMoves(job.id, { limit: String(MOST_MOVES) })));
    more.remove();
  });
  return section("What moved, and on which words", null, list, errors, total > MOVES_AT_FIRST && more);
}

/** @param {Schemas["Step"][]} steps */
function stepList(steps) {
  const cells = steps.flatMap(({ taken, reason }) => [
    taken ? badge("accent", "used") : badge("neutral", "not used"),
    element("p", "muted", prose(plainly(reason))),
  ]);
  return element("div", "steps", cells);
}

/** @type {(job: Job, steps: Schemas["Step"][]) => HTMLElement} */
function whyNothingChanged(job, steps) {
  const reason =
    "Unchanged labels may still be wrong: a mistake that the classifier makes every time looks like agreement. ";
  const next = link(jobAddress(job, "improve"), "A few answers from you can find those.");
  return section(
    "Why no label changed",
    null,
    job.warnings.map(warning),
    element("p", "", reason, next),
    stepList(steps),
  );
}

/** @type {(job: Job, visit: unknown, audit: Promise<Schemas["JobAudit"] | undefined>) => Promise<Child[]>} */
export async function overviewTab(job, _visit, audit) {
  const [report, first] = await Promise.all([getReport(job.id), getMoves(job.id, { limit: String(MOVES_AT_FIRST) })]);
  const { classes, transitions, steps, expanded_words } = report;
  const isUnchanged = transitions.length === 0 && classes.some(({ before }) => typeof before === "number");
  /** The job said so before any answer. @param {string} text */
  const isOutdated = (text) => job.revision > 0 && text.includes("labels were kept");
  const ownWords = element(
    "div",
    "row words",
    expanded_words.map(({ word }) => badge("accent", word)),
  );
  const method = element("details", "card", element("summary", "", "How the labels were decided"), stepList(steps));
  return [
    stages(job, await audit),
    isUnchanged && whyNothingChanged(job, steps),
    element(
      "div",
      "columns",
      classCounts(job, classes),
      transitions.length > 0 && moves(job, first, transitions.length),
    ),
    expanded_words.length > 0 && section("Words of your own domain", null, ownWords),
    ...(isUnchanged ? [] : job.warnings.filter((text) => !isOutdated(text)).map(warning)),
    !isUnchanged && steps.length > 0 && method,
  ];
}
