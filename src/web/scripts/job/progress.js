// A job that is waiting or working.

import { getJob } from "../api.js";
import { element, fill } from "../dom.js";
import { inWords } from "../format.js";
import { ApiError } from "../http.js";
import { plainly } from "../wording.js";

/** @import { Job } from "../api.js" */

const POLL_MILLISECONDS = 300;

/**
 * Follows the job, through a restart of the service too, and reloads the view when its status changes.
 * @param {Job} job
 * @param {import("../app.js").Visit} visit
 */
export function progress(job, { signal, reload }) {
  const [step, bar] = [element("p", { role: "status" }), element("progress", { "aria-label": "Progress" })];
  /** @param {Job | ApiError} latest */
  function update(latest) {
    if (signal.aborted) return;
    if (latest instanceof ApiError ? !latest.isPassing : latest.status !== job.status) return void reload();
    if (latest instanceof ApiError) fill(step, `${plainly(latest.message)} Trying again…`);
    else if (!latest.progress) fill(step, latest.status === "queued" ? "Waiting for its turn…" : "Starting…");
    else {
      fill(step, plainly(`${inWords(latest.progress.step)}…`));
      bar.value = latest.progress.fraction;
    }
    setTimeout(() => getJob(job.id).then(update, update), POLL_MILLISECONDS);
  }
  update(job);
  return element("section", "card", step, bar, element("p", "muted small", "The job goes on if you close this page."));
}
