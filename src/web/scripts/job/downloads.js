// The user's own table, with our columns added.

import { downloadResults, learnedJob } from "../api.js";
import { actionButton } from "../controls.js";
import { element } from "../dom.js";
import { jobName } from "../format.js";

/** @import { Job } from "../api.js" */

const FORMATS = [
  { label: "Excel", extension: "xlsx", type: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet" },
  { label: "CSV", extension: "csv", type: "text/csv" },
  { label: "Parquet", extension: "parquet", type: "application/vnd.apache.parquet" },
];

/** Excel reads a CSV file as UTF-8 only after a byte order mark. @param {Blob} csv */
async function withByteOrderMark(csv) {
  const hasOne = new Uint8Array(await csv.slice(0, 3).arrayBuffer()).join() === "239,187,191";
  return hasOne ? csv : new Blob(["\uFEFF", csv], { type: csv.type });
}

/** @type {(job: Job, format: (typeof FORMATS)[number]) => Promise<void>} */
async function download(job, { extension, type }) {
  await learnedJob(job.id);
  const table = await downloadResults(job.id, type);
  const href = URL.createObjectURL(extension === "csv" ? await withByteOrderMark(table) : table);
  element("a", { href, download: `${jobName(job).replace(/\.\w+$/, "")}-relabeled.${extension}` }).click();
  URL.revokeObjectURL(href);
}

/**
 * @param {Job} job
 * @param {Element} notices
 */
export function downloads(job, notices) {
  const own = FORMATS.find(({ extension }) => jobName(job).toLowerCase().endsWith(`.${extension}`)) ?? FORMATS[0];
  const buttons = FORMATS.map((format) => {
    const button = actionButton(format.label, format === own ? "primary" : "", notices, () => download(job, format));
    button.ariaLabel = `Download ${format.label}`;
    return button;
  });
  return [element("span", "muted", "Download"), ...buttons];
}
