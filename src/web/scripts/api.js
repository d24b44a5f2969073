// The service's public API. Its types are generated from openapi.yaml when the page is type-checked.

import { documentId } from "./format.js";
import { ApiError, authorized, call, pause, sendFile, url } from "./http.js";

/** @import { Query } from "./http.js" */
/** @typedef {import("relabel-api").components["schemas"]} Schemas */
/** @typedef {Schemas["Job"]} Job */
/** @typedef {Schemas["ExplainedResult"]} Row */
/** @typedef {Schemas["Adapter"]} Adapter */

const LEARNING_POLL_MILLISECONDS = 200;

/** @type {() => Promise<Schemas["Caller"]>} */
export const getTenant = () => call("GET", url("tenant"));

/** @type {(file: File, signal: AbortSignal, onProgress: (fraction: number) => void) => Promise<{id: string}>} */
export const createUpload = (...sending) => sendFile(url("uploads"), ...sending);

/** @type {(id: string) => Promise<null>} */
export const deleteUpload = (id) => call("DELETE", url(`uploads/${id}`));

/** @type {(upload: string, query: Query) => Promise<Schemas["Reading"]>} */
export const validate = (upload, query) => call("POST", url("jobs", { ...query, upload, validate_only: "true" }));

/** @type {(upload: string, query: Query) => Promise<Job>} */
export const submit = (upload, query) => call("POST", url("jobs", { ...query, upload }));

/** @type {(query: Query) => Promise<Schemas["JobPage"]>} */
export const listJobs = (query) => call("GET", url("jobs", query));

/** @type {(id: string) => Promise<Job>} */
export const getJob = (id) => call("GET", url(`jobs/${id}`));

/** @type {(id: string) => Promise<Job>} */
export const cancelJob = (id) => call("POST", url(`jobs/${id}/cancel`));

/** @type {(id: string) => Promise<Job>} */
export const retryJob = (id) => call("POST", url(`jobs/${id}/retry`));

/** @type {(id: string) => Promise<null>} */
export const deleteJob = (id) => call("DELETE", url(`jobs/${id}`));

/** @type {(id: string, query?: Query) => Promise<Schemas["Report"]>} */
export const getReport = (id, query) => call("GET", url(`jobs/${id}/report`, query));

/** @type {(id: string, query: Query) => Promise<Schemas["Moves"]>} */
export const getMoves = (id, query) => call("GET", url(`jobs/${id}/moves`, query));

/** @type {(id: string, query: Query) => Promise<Schemas["Found"]>} */
export const search = (id, query) => call("GET", url(`jobs/${id}/search`, query));

/** @param {unknown} id */
function segment(id) {
  // A browser resolves "." and ".." in a path, however they are encoded.
  if (/^\.{0,2}$/.test(documentId(id))) throw new Error(`A browser cannot ask for the id “${documentId(id)}”.`);
  return encodeURIComponent(documentId(id));
}

/** @type {(id: string, document: unknown) => Promise<Row>} */
export const getRow = async (id, document) => call("GET", url(`jobs/${id}/results/${segment(document)}`));

/** @type {(id: string, document: unknown) => Promise<Schemas["Nearest"]>} */
export const getNearest = async (id, document) =>
  call("GET", url(`jobs/${id}/results/${segment(document)}/nearest`, { limit: "3" }));

/** @type {(id: string, query: Query) => Promise<Schemas["Questions"]>} */
export const getQuestions = (id, query) => call("GET", url(`jobs/${id}/questions`, query));

/** @type {(job: Job, document: unknown, label: string | null) => Promise<Job>} */
export function giveAnswer(job, document, label) {
  const new_classes = label === null || job.classes.includes(label) ? [] : [label];
  return call("POST", url(`jobs/${job.id}/answers`), { answers: [{ id: document, label }], new_classes });
}

/** @type {(id: string, document: unknown) => Promise<Job>} */
export const withdrawAnswer = async (id, document) => call("DELETE", url(`jobs/${id}/answers/${segment(document)}`));

/** @type {(id: string, precision?: string) => Promise<Schemas["JobAudit"]>} */
export const getAudit = (id, precision) => call("GET", url(`jobs/${id}/audit`, { precision }));

/** @type {(query?: Query) => Promise<Schemas["AdapterPage"]>} */
export const listAdapters = (query) => call("GET", url("adapters", query));

/** @type {(name: string) => Promise<Adapter>} */
export const getAdapter = (name) => call("GET", url(`adapters/${name}`));

/** @type {(name: string, pinned: string | null) => Promise<Adapter>} */
export const pinAdapter = (name, pinned) => call("PATCH", url(`adapters/${name}`), { pinned });

/** @type {(name: string) => Promise<null>} */
export const deleteAdapter = (name) => call("DELETE", url(`adapters/${name}`));

/**
 * The job, once its results include every stored answer.
 * @param {string} id
 */
export async function learnedJob(id) {
  for (; ; await pause(LEARNING_POLL_MILLISECONDS)) {
    const job = await getJob(id);
    const { learning, error } = job.answers;
    if (!learning) return job;
    if (error) throw new Error(`Your answers are stored, but are not in the labels yet: ${error.detail}`);
  }
}

/** @type {(id: string, mediaType: string) => Promise<Blob>} */
export async function downloadResults(id, mediaType) {
  const address = url(`jobs/${id}/results`, { columns: "all" });
  const response = await authorized((key) => fetch(address, { headers: { ...key, Accept: mediaType } }));
  const detail = "the download was cut off, so nothing was saved; try again";
  return response.blob().catch(() => Promise.reject(new ApiError({ detail })));
}
