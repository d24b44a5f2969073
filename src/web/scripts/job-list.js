// The jobs, the newest first.

import { listJobs } from "./api.js";
import { actionButton, badge, element, errorNotice, fill } from "./dom.js";
import { count, jobName, percent, time } from "./format.js";

/** @import { Job } from "./api.js" */
/** @import { Tone } from "./dom.js" */

const PAGE_SIZE = "20";
const REFRESH_MILLISECONDS = 2000;
/** @type {Record<Job["status"], Tone>} */
const TONES = { queued: "neutral", running: "accent", succeeded: "good", failed: "bad", canceled: "warning" };

/** @param {Job} job */
export const statusBadge = (job) => badge(TONES[job.status], job.status);

/** @param {Job} job */
export const isUnfinished = (job) => job.status === "queued" || job.status === "running";

/** @param {Job[]} jobs */
function table(jobs) {
  const styles = ["", "", "wide-only", "number", "number wide-only", "number wide-only"];
  /** @type {(tag: "th" | "td", cells: (Node | string)[]) => HTMLElement} */
  const row = (tag, cells) =>
    element(
      "tr",
      "",
      cells.map((cell, column) => element(tag, styles[column] ?? "", cell)),
    );
  const rows = jobs.map((job) =>
    row("td", [
      element("a", { id: `job-${job.id}`, href: `#/jobs/${job.id}` }, jobName(job)),
      statusBadge(job),
      job.method,
      count(job.document_count),
      job.summary ? percent(job.summary.changed_share) : "",
      time(job.created_at),
    ]),
  );
  const head = row("th", ["Job", "Status", "Method", "Documents", "Changed", "Submitted"]);
  return element("table", "", element("thead", "", head), element("tbody", "", rows));
}

/** @param {AbortSignal} signal */
export function jobList(signal) {
  const [content, errors] = [element("div", "stack"), element("div", "stack")];
  let refresh = 0;
  signal.addEventListener("abort", () => clearTimeout(refresh));

  /** @param {string[]} cursors those of the pages that led here */
  async function load(cursors) {
    clearTimeout(refresh);
    const { jobs, next } = await listJobs({ limit: PAGE_SIZE, cursor: cursors.at(-1) });
    const newer = cursors.length > 0 && actionButton("Newer", "", errors, () => load(cursors.slice(0, -1)));
    const older = next && actionButton("Older", "", errors, () => load([...cursors, next]));
    const focused = document.activeElement?.id ?? "";
    const none = element("p", "empty", "No jobs yet. Those sent through the API appear here too.");
    fill(content, jobs.length ? table(jobs) : none, (newer || older) && element("div", "row", newer, older));
    document.getElementById(focused)?.focus({ preventScroll: true });
    if (jobs.some(isUnfinished) && !signal.aborted) refresh = setTimeout(() => show(cursors), REFRESH_MILLISECONDS);
  }

  /** @param {string[]} cursors */
  function show(cursors) {
    load(cursors).catch((error) => {
      const again = actionButton("Try again", "", errors, () => load(cursors));
      fill(errors, errorNotice(error), element("div", "", again));
    });
  }

  show([]);
  return element("section", "card", element("h2", "", "Jobs"), errors, content);
}
