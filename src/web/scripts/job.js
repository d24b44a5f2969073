// One job: its progress, its end, and the tabs of its results.

import { ApiError, cancelJob, deleteJob, downloadResults, getJob, getReport, retryJob } from "./api.js";
import { changedDocuments, doubtfulDocuments } from "./documents.js";
import { actionButton, ask, element, errorNotice, fill, warning } from "./dom.js";
import { counted, inWords, jobName, time } from "./format.js";
import { isUnfinished, statusBadge } from "./job-list.js";
import { overview } from "./overview.js";
import { answersKey, spotCheck } from "./spot-check.js";

/** @import { Job } from "./api.js" */

const POLL_MILLISECONDS = 300;
const TABS = { "": "Overview", changed: "Changes", doubtful: "To review", "spot-check": "Spot check" };

/**
 * @param {Job} job
 * @param {string} mediaType
 * @param {string} extension
 */
async function download(job, mediaType, extension) {
  const rows = await downloadResults(job.id, mediaType);
  // Excel reads a CSV file as UTF-8 only after a byte order mark.
  const href = URL.createObjectURL(extension === "csv" ? new Blob(["\uFEFF", rows], { type: mediaType }) : rows);
  element("a", { href, download: `${jobName(job).replace(/\.\w+$/, "")}-relabeled.${extension}` }).click();
  URL.revokeObjectURL(href);
}

/** @param {Job} job */
async function remove(job) {
  const consequence = element("p", "", "Its documents and results are erased for good. Your own file is not touched.");
  if (!(await ask(`Delete ${jobName(job)}?`, "Delete", consequence))) return;
  await deleteJob(job.id);
  localStorage.removeItem(answersKey(job));
  location.hash = "#/";
}

/**
 * @param {Job} job
 * @param {() => Promise<void>} reload
 */
function heading(job, reload) {
  const errors = element("div", "stack");
  const actions = isUnfinished(job)
    ? [actionButton("Cancel", "", errors, () => cancelJob(job.id).then(reload))]
    : job.status === "succeeded"
      ? [
          actionButton("Download CSV", "primary", errors, () => download(job, "text/csv", "csv")),
          actionButton("JSON Lines", "", errors, () => download(job, "application/x-ndjson", "jsonl")),
        ]
      : [actionButton("Retry", "primary", errors, () => retryJob(job.id).then(reload))];
  const title = element("div", "row", element("h1", "", jobName(job)), statusBadge(job));
  const facts = [counted(job.document_count, "document"), `method ${job.method}`, time(job.created_at)];
  const about = element("div", "stack tight", title, element("p", "muted", facts.join(" · ")));
  const buttons = element(
    "div",
    "row",
    actions,
    actionButton("Delete", "quiet", errors, () => remove(job)),
  );
  return [element("div", "row spread", about, buttons), errors];
}

/**
 * Follows the job, through a restart of the service too, and reloads the view when its status changes.
 * @param {Job} job
 * @param {AbortSignal} signal
 * @param {() => Promise<void>} reload
 */
function progress(job, signal, reload) {
  const [step, bar] = [element("p", { role: "status" }), element("progress", { "aria-label": "Progress" })];
  /** @param {Job | ApiError} latest */
  function update(latest) {
    if (signal.aborted) return;
    if (latest instanceof ApiError ? !latest.isPassing : latest.status !== job.status) return void reload();
    if (latest instanceof ApiError) fill(step, `${latest.message} Trying again…`);
    else if (!latest.progress) fill(step, latest.status === "queued" ? "Waiting for its turn…" : "Starting…");
    else {
      fill(step, `Working: ${inWords(latest.progress.step)}…`);
      bar.value = latest.progress.fraction;
    }
    setTimeout(() => getJob(job.id).then(update, update), POLL_MILLISECONDS);
  }
  update(job);
  return element("section", "card", step, bar, element("p", "muted small", "The job goes on if you close this page."));
}

/**
 * @param {Job} job
 * @param {string} tab
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 */
async function results(job, tab, query, signal) {
  const links = Object.entries(TABS).map(([name, label]) => {
    const current = name === tab && "page";
    return element("a", { id: `tab-${name}`, href: `#/jobs/${job.id}/${name}`, "aria-current": current }, label);
  });
  const content = async () => {
    if (tab === "changed") return changedDocuments(job, query);
    if (tab === "doubtful") return doubtfulDocuments(job, await getReport(job.id));
    if (tab === "spot-check") return spotCheck(job, signal);
    return [...job.warnings.map(warning), ...overview(job, await getReport(job.id))];
  };
  return [element("nav", { class: "tabs", "aria-label": "Results" }, links), ...(await content())];
}

/**
 * @param {string} id
 * @param {string} tab
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 * @param {() => Promise<void>} reload
 */
export async function jobView(id, tab, query, signal, reload) {
  const job = await getJob(id);
  document.title = `${jobName(job)} · relabel`;
  const top = heading(job, reload);
  if (isUnfinished(job)) return [...top, progress(job, signal, reload)];
  if (job.status === "succeeded") return [...top, ...(await results(job, tab, query, signal))];
  const canceled = element("p", "card empty", "This job was canceled. Its documents are kept, so it can be retried.");
  return [...top, job.error ? errorNotice(`This job failed: ${job.error.detail}`) : canceled];
}
