// One job: its heading, and the tabs of its results.

import { improveTab } from "../answers/improve.js";
import { measureTab } from "../answers/measure.js";
import { harmNotice, isMeasured } from "../answers/accuracy.js";
import { cancelJob, deleteJob, getAudit, getJob, retryJob } from "../api.js";
import { actionButton } from "../controls.js";
import { confirmed } from "../dialog.js";
import { documentsTab } from "../documents/list.js";
import { element, errorNotice, fill, quoted } from "../dom.js";
import { counted, jobAddress, jobName, time } from "../format.js";
import { downloads } from "./downloads.js";
import { overviewTab } from "./overview.js";
import { progress } from "./progress.js";
import { isUnfinished, lineage, statusBadge } from "./status.js";

/** @import { Job } from "../api.js" */
/** @import { Visit } from "../app.js" */

const OVERVIEW = { name: "", label: "Overview", view: overviewTab };
const TABS = [
  OVERVIEW,
  { name: "documents", label: "Documents", view: documentsTab },
  { name: "improve", label: "Improve", view: improveTab },
  { name: "measure", label: "Measure", view: measureTab },
];

/** @param {Job} job */
async function remove(job) {
  const consequence = "Its documents, labels and answers are erased for good. Your own file is not touched.";
  if (!(await confirmed(`Delete ${jobName(job)}?`, consequence, "Delete"))) return;
  await deleteJob(job.id);
  location.hash = "#/";
}

/** @type {(job: Job, visit: Visit) => HTMLElement[]} */
function heading(job, { reload }) {
  const notices = element("div", "stack");
  const actions = isUnfinished(job)
    ? actionButton("Cancel", "", notices, () => cancelJob(job.id).then(reload))
    : job.status === "succeeded"
      ? downloads(job, notices)
      : actionButton("Retry", "primary", notices, () => retryJob(job.id).then(reload));
  const title = element("div", "row", element("h1", "", quoted(jobName(job))), statusBadge(job));
  const facts = [counted(job.document_count, "document"), time(job.created_at)].map((fact) =>
    element("span", "", fact),
  );
  const erase = actionButton("Delete", "slight quiet", notices, () => remove(job));
  const line = element("div", "row", element("p", "muted facts", facts, lineage(job)), erase);
  const about = element("div", "stack tight", title, line);
  return [element("div", "row spread", about, element("div", "row", actions)), notices];
}

/** @type {(job: Job, tabName: string, visit: Visit) => Promise<import("../dom.js").Child[]>} */
async function results(job, tabName, visit) {
  const tab = TABS.find(({ name }) => name === tabName) ?? OVERVIEW;
  const links = TABS.map(({ name, label }) => {
    const current = name === tab.name && "page";
    return element("a", { id: `tab-${name}`, href: jobAddress(job, name), "aria-current": current }, label);
  });
  const audit = job.answers.stored > 0 ? getAudit(job.id) : Promise.resolve(undefined);
  const harm = element("div", "stack");
  // While the sample is being answered, a running verdict would tell which label is whose.
  const isMeasuring = tab.name === "measure" && visit.query.has("until");
  const warned = audit.then(
    (audit) => fill(harm, !isMeasuring && isMeasured(job, audit) && harmNotice(audit)),
    (error) => fill(harm, errorNotice(error)),
  );
  const [content] = await Promise.all([
    tab.view(
      job,
      visit,
      audit.catch(() => undefined),
    ),
    warned,
  ]);
  return [harm, element("nav", { class: "tabs", "aria-label": "Results" }, links), ...content];
}

/** @type {(id: string, tab: string, visit: Visit) => Promise<import("../dom.js").Child[]>} */
export async function jobView(id, tab, visit) {
  const job = await getJob(id);
  if (!visit.signal.aborted) document.title = `${jobName(job)} · relabel`;
  const top = heading(job, visit);
  if (isUnfinished(job)) return [...top, progress(job, visit)];
  if (job.status === "succeeded") return [...top, ...(await results(job, tab, visit))];
  const canceled = element("p", "card empty", "This job was canceled. Its documents are kept, so it can be retried.");
  return [...top, job.error ? errorNotice(`This job failed: ${job.error.detail}`) : canceled];
}
