// Numbers, times and names as the page writes them.

/** @import { Job } from "./api.js" */

/** @param {number} value */
export const count = (value) => value.toLocaleString("en");

/**
 * @param {number} value
 * @param {string} noun
 */
export const counted = (value, noun, plural = `${noun}s`) => `${count(value)} ${value === 1 ? noun : plural}`;

/** @param {number} share */
export const percent = (share) => share.toLocaleString("en", { style: "percent", maximumFractionDigits: 1 });

/** @param {number} gain */
export function points(gain) {
  const digits = { minimumFractionDigits: 1, maximumFractionDigits: 1 };
  return (100 * gain).toLocaleString("en", { signDisplay: "exceptZero", ...digits }).replace("-", "−");
}

/** @param {string} timestamp */
export const time = (timestamp) => new Date(timestamp).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/** @param {string} name */
export const inWords = (name) => name.replaceAll(/[_-]/g, " ");

/** @param {unknown} id */
export const documentId = (id) => (typeof id === "string" ? id : JSON.stringify(id));

/** @param {Job} job */
export function jobName(job) {
  const name = /** @type {{name?: unknown} | null | undefined} */ (job.metadata)?.name;
  return typeof name === "string" && name ? name : `Job ${job.id.slice(-8)}`;
}

/**
 * The page's address for a job, or for one of its tabs.
 * @param {{id: string}} job
 * @param {Record<string, string>} query
 */
export const jobAddress = ({ id }, tab = "", query = {}) =>
  `#/jobs/${id}/${tab}?${new URLSearchParams(query)}`.replace(/\/?\?$/, "");

/** @param {string} name */
export const adapterAddress = (name) => `#/adapters/${encodeURIComponent(name)}`;
