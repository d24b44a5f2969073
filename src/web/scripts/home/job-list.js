// The jobs, the newest first, kept up to date.

import { addressWith, remember } from "../address.js";
import { listJobs } from "../api.js";
import { searchBox } from "../controls.js";
import { element, errorNotice, fill, link, quoted, refill, section, table } from "../dom.js";
import { count, jobAddress, jobName, percent, time } from "../format.js";
import { pause } from "../http.js";
import { lineage, statusBadge } from "../job/status.js";
import { earlierJobsNote, storedKey } from "../key.js";

/** @import { Job } from "../api.js" */

const PAGE_SIZE = "20";
const REFRESH_MILLISECONDS = 2000;

/** @param {Job} job */
const cells = (job) => [
  [
    element("a", { id: `job-${job.id}`, href: jobAddress(job) }, quoted(jobName(job))),
    element(
      "p",
      "muted small facts",
      element("time", { datetime: job.created_at }, time(job.created_at)),
      lineage(job),
    ),
  ],
  statusBadge(job),
  count(job.document_count),
  job.summary ? percent(job.summary.changed_share) : "",
  job.answers.stored ? count(job.answers.stored) : "",
];

/** @param {Job[]} jobs */
const jobTable = (jobs) =>
  table(
    [
      ["Job", ""],
      ["Status", ""],
      ["Documents", "number wide-only"],
      ["Changed", "number wide-only"],
      ["Answers", "number wide-only"],
    ],
    jobs.map(cells),
  );

/** @param {import("../app.js").Visit} visit */
export async function jobList({ query, signal }) {
  const [content, errors] = [element("div", "stack"), element("div", "stack")];
  let shown = "";

  async function load() {
    const asked = query.toString();
    const [q, cursor] = [query.get("q") ?? undefined, query.get("cursor") ?? undefined];
    const { jobs, next } = await listJobs({ limit: PAGE_SIZE, q, cursor });
    if (asked !== query.toString()) return;
    fill(errors);
    // A list that is drawn again loses the reader's selection.
    if (shown === (shown = JSON.stringify([asked, jobs, next]))) return;
    const none = q ? "No job here matches." : "No jobs yet. Those sent through the API appear here too.";
    const empty = element("div", "stack empty", element("p", "", none), !q && storedKey() && earlierJobsNote());
    const newest = cursor && link(addressWith(query, { cursor: "" }), "Newest", "button");
    const older = next && link(addressWith(query, { cursor: next }), "Older", "button");
    refill(content, jobs.length ? jobTable(jobs) : empty, (newest || older) && element("div", "row", newest, older));
  }

  async function keepFresh() {
    for (await pause(REFRESH_MILLISECONDS); !signal.aborted; await pause(REFRESH_MILLISECONDS)) {
      if (!document.hidden) await reload();
    }
  }

  const reload = () => load().catch((error) => errors.hasChildNodes() || fill(errors, errorNotice(error)));
  const box = searchBox("Search jobs", query.get("q") ?? "", signal, (q) => {
    remember(query, { q, cursor: "" });
    return reload();
  });
  await load();
  void keepFresh();
  return section("Jobs", box, errors, content);
}
