// Labelling a random sample in rounds, and the accuracy that it shows.

import { remember } from "../address.js";
import { getAudit } from "../api.js";
import { attempt, choice } from "../controls.js";
import { element, fill, link, prose, section } from "../dom.js";
import { count, counted, jobAddress, percent } from "../format.js";
import { plainly } from "../wording.js";
import { accuracySummary, isMeasured, ROUND, thresholdLine } from "./accuracy.js";
import { questionCard } from "./questions.js";

/** @import { Job } from "../api.js" */
/** @import { Visit } from "../app.js" */
/** @import { Audit } from "./accuracy.js" */

const PRECISIONS = [0.8, 0.9, 0.95, 0.99];

/** @type {(job: Job, visit: Visit, answered: number, until: number) => Promise<HTMLElement>} */
async function round(job, { query, signal, reload }, answered, until) {
  const [bar, position] = [element("progress", { max: until, "aria-label": "Answered" }), element("p", "figure")];
  /** @type {(more: number, isDone: boolean) => void} */
  function onProgress(more, isDone) {
    bar.value = answered + more;
    fill(position, `${count(answered + more)} of ${count(until)}`);
    if (answered + more < until && !isDone) return;
    remember(query, { until: "" });
    void reload();
  }
  if (!signal.aborted) remember(query, { until: String(until) });
  onProgress(0, false);
  const lead =
    "These documents are drawn at random, and you are not shown their labels, so the result is fair. " +
    "It appears at the end of the round. Your answers improve the labels too.";
  const card = await questionCard(job, "audit", signal, onProgress);
  return element("div", "workbench", card, section("Random sample", null, position, bar, element("p", "muted", lead)));
}

/** @type {(job: Job, first: Audit) => HTMLElement} */
function thresholds(job, first) {
  const [outcome, errors] = [element("div", { class: "stack tight", role: "status" }), element("div", "stack")];
  /** @type {(audit: Audit, precision?: number) => void} */
  const show = (audit, precision) =>
    fill(
      outcome,
      element("p", "", thresholdLine(audit, precision)),
      audit.reason && element("p", "muted", prose(plainly(audit.reason))),
    );
  const options = PRECISIONS.map((share) => /** @type {[string, string]} */ ([String(share), percent(share)]));
  const list = choice("How many must be right", options, "0.95", (chosen) =>
    attempt(element("div", ""), errors, async () => {
      const audit = await getAudit(job.id, chosen);
      if (list.querySelector("select")?.value === chosen) show(audit, Number(chosen));
    }),
  );
  show(first);
  return section("Which labels are safe to use unchecked", null, element("div", "row", list), outcome, errors);
}

/** @type {(job: Job, visit: Visit, audit: Promise<Audit | undefined>) => Promise<HTMLElement[]>} */
export async function measureTab(job, visit, known) {
  const audit = (await known) ?? (await getAudit(job.id));
  const { answered } = audit;
  const next = Math.min(job.document_count, answered + ROUND - (answered % ROUND));
  const until = Number(visit.query.get("until") ?? (isMeasured(job, audit) ? 0 : next));
  if (answered < Math.min(until, job.document_count)) return [await round(job, visit, answered, until)];
  const address = jobAddress(job, "measure", { until: String(next) });
  const more = answered < next && link(address, `Label ${count(next - answered)} more`, "button");
  const basis = element("span", "muted small", `From ${counted(answered, "random document")}`);
  const advice = more && element("div", "row", more, element("span", "muted small", "More answers narrow the ranges."));
  return [
    element(
      "div",
      "columns",
      section("How many labels are right", basis, accuracySummary(audit), advice),
      thresholds(job, audit),
    ),
  ];
}
