// Where a job stands, and where it came from.

import { badge, element, link } from "../dom.js";
import { adapterAddress, jobAddress } from "../format.js";

/** @import { Job } from "../api.js" */

/** @type {Record<Job["status"], [import("../dom.js").Tone, string]>} */
const STATUSES = {
  queued: ["neutral", "waiting"],
  running: ["accent", "working"],
  succeeded: ["good", "done"],
  failed: ["bad", "failed"],
  canceled: ["warning", "canceled"],
};

/** @param {Job} job */
export const statusBadge = (job) => badge(...STATUSES[job.status]);

/** @param {Job} job */
export const isUnfinished = (job) => job.status === "queued" || job.status === "running";

/** @param {Job} job */
export const lineage = ({ parent, adapter }) => [
  adapter && element("span", "", "adapter ", link(adapterAddress(adapter), adapter)),
  parent && element("span", "", "rerun of ", link(jobAddress({ id: parent }), `job ${parent.slice(-8)}`)),
];
