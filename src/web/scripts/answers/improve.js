// The questions that teach most, beside what the answers have changed so far.

import { getReport, learnedJob, search } from "../api.js";
import { barChart, beforeAndAfterLegend } from "../charts.js";
import { element, errorNotice, fill, link, quoted, section } from "../dom.js";
import { counted, jobAddress } from "../format.js";
import { questionCard } from "./questions.js";

/** @import { Job, Schemas } from "../api.js" */

const CLASSES_SHOWN = 6;

/** @type {(job: Job, first: Schemas["Report"]) => Promise<import("../dom.js").Child[]>} */
async function effects({ id }, first) {
  const job = await learnedJob(id);
  if (job.answers.stored === 0) {
    const lead = "Each answer is saved at once, and corrects other documents like it. Stop whenever you like.";
    return [element("p", "muted", lead)];
  }
  const [others, now] = await Promise.all([search(id, { since: "0", confirmed: "false", limit: "1" }), getReport(id)]);
  const bars = now.classes.map(({ class: name, after }) => {
    const before = first.classes.find((entry) => entry.class === name)?.after ?? 0;
    return { name: quoted(name), before, value: after };
  });
  const moved = bars.filter(({ before, value }) => before !== value);
  moved.sort((a, b) => Math.abs(b.value - b.before) - Math.abs(a.value - a.before));
  const changed = `${counted(others.total, "other label")} changed`;
  return [
    element(
      "div",
      "",
      element("p", "figure", counted(job.answers.stored, "answer")),
      element("p", "", others.total ? link(jobAddress(job, "documents", { show: "taught" }), changed) : changed),
    ),
    moved.length > 0 && element("div", "stack tight", beforeAndAfterLegend(), barChart(moved.slice(0, CLASSES_SHOWN))),
    link(jobAddress(job, "measure"), "Measure the accuracy", "button"),
  ];
}

/** @type {(job: Job, visit: import("../app.js").Visit) => Promise<HTMLElement[]>} */
export async function improveTab(job, { signal }) {
  const [panel, first] = [
    element("div", { class: "stack", role: "status" }),
    await getReport(job.id, { revision: "0" }),
  ];
  let [isUpdating, isStale] = [false, false];
  async function update() {
    isStale = true;
    if (isUpdating) return;
    for (isUpdating = true; isStale && !signal.aborted;) {
      isStale = false;
      fill(panel, await effects(job, first).catch(errorNotice));
    }
    isUpdating = false;
  }
  void update();
  const card = await questionCard(job, "learn", signal, update);
  return [element("div", "workbench", card, section("What your answers changed", null, panel))];
}
