// The service's public API. Its types are generated from openapi.yaml when the page is type-checked.

import { askForKey, storedKey } from "./key.js";

/** @typedef {import("relabel-api").components["schemas"]} Schemas */
/** @typedef {Schemas["Job"]} Job */
/** @typedef {Schemas["Answer"]} Answer */
/** @typedef {Record<string, string | undefined>} Query */

export class ApiError extends Error {
  /** @param {Partial<Schemas["Problem"]>} problem */
  constructor({ detail = "the service cannot be reached; check that it is running", status, columns = [] }) {
    super(detail.charAt(0).toUpperCase() + detail.slice(1) + (/[.?]$/.test(detail) ? "" : "."));
    this.columns = columns;
    /** Whether the same request may well succeed later. */
    this.isPassing = status === undefined || status >= 500;
  }
}

/**
 * Sends a request, asking for a key as often as the service refuses the one that we have.
 * @param {(headers: Record<string, string>) => Promise<Response>} send
 * @returns {Promise<Response>}
 */
async function authorized(send) {
  const key = storedKey();
  const response = await send(key ? { Authorization: `Bearer ${key}` } : {}).catch(() => {
    throw new ApiError({});
  });
  if (response.ok) return response;
  if (response.status === 401 && (await askForKey())) return authorized(send);
  const { status } = response;
  throw new ApiError(await response.json().catch(() => ({ status, detail: `the service answered ${status}` })));
}

/**
 * @param {string} path
 * @param {Query} query
 */
function url(path, query = {}) {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, value]] : []));
  return `v1/jobs${path}?${new URLSearchParams(given)}`;
}

/**
 * Keeps the digits of an id that is too long for a JavaScript number, as a tweet's is.
 * @param {string} key
 * @param {unknown} value
 * @param {{source?: string}} [context]
 */
function keepLongIds(key, value, context) {
  const { rawJSON } = /** @type {{rawJSON?: (text: string) => unknown}} */ (/** @type {unknown} */ (JSON));
  return key === "id" && typeof value === "number" && context?.source && rawJSON ? rawJSON(context.source) : value;
}

/** @param {string} text */
export const parse = (text) => JSON.parse(text, keepLongIds);

/**
 * @param {string} method
 * @param {string} address
 * @param {unknown} [body]
 */
async function call(method, address, body) {
  const type = { "Content-Type": "application/json" };
  const send = (/** @type {Record<string, string>} */ key) =>
    fetch(address, { method, headers: { ...key, ...type }, body: JSON.stringify(body) });
  return parse((await (await authorized(send)).text()) || "null");
}

/**
 * Only XMLHttpRequest tells how far an upload has come.
 * @param {File} file
 * @param {Query} query
 * @param {(fraction: number) => void} onProgress
 */
async function upload(file, query, onProgress) {
  const form = new FormData();
  form.append("request", "{}");
  form.append("file", file);
  /** @type {(headers: Record<string, string>) => Promise<Response>} */
  const send = (headers) =>
    new Promise((resolve, reject) => {
      const request = new XMLHttpRequest();
      request.open("POST", url("", query));
      Object.entries(headers).forEach(([name, value]) => request.setRequestHeader(name, value));
      request.upload.addEventListener("progress", (event) => onProgress(event.loaded / event.total));
      request.addEventListener("load", () => resolve(new Response(request.responseText, { status: request.status })));
      request.addEventListener("error", reject);
      request.send(form);
    });
  return (await authorized(send)).json();
}

/** @type {(...sending: Parameters<typeof upload>) => Promise<Schemas["Reading"]>} */
export const validate = (file, query, onProgress) => upload(file, { ...query, validate_only: "true" }, onProgress);

/** @type {(...sending: Parameters<typeof upload>) => Promise<Job>} */
export const submit = upload;

/** @type {(query: Query) => Promise<Schemas["JobPage"]>} */
export const listJobs = (query) => call("GET", url("", query));

/** @type {(id: string) => Promise<Job>} */
export const getJob = (id) => call("GET", url(`/${id}`));

/** @type {(id: string) => Promise<Job>} */
export const cancelJob = (id) => call("POST", url(`/${id}/cancel`));

/** @type {(id: string) => Promise<Job>} */
export const retryJob = (id) => call("POST", url(`/${id}/retry`));

/** @type {(id: string) => Promise<null>} */
export const deleteJob = (id) => call("DELETE", url(`/${id}`));

/** @type {(id: string) => Promise<Schemas["Report"]>} */
export const getReport = (id) => call("GET", url(`/${id}/report`));

/** @type {(id: string, query: Query) => Promise<{results: Schemas["ExplainedResult"][], next: string | null}>} */
export const explainRows = (id, query) => call("GET", url(`/${id}/results`, { ...query, explain: "true" }));

/** @type {(id: string, document: string) => Promise<Schemas["ExplainedResult"]>} */
export const explainRow = (id, document) => call("GET", url(`/${id}/results/${encodeURIComponent(document)}`));

/** @type {(id: string, size: number) => Promise<Schemas["Sample"]>} */
export const getSample = (id, size) => call("GET", url(`/${id}/spot-check`, { size: String(size) }));

/** @type {(id: string, answers: Answer[]) => Promise<Schemas["Estimate"]>} */
export const estimateGain = (id, answers) => call("POST", url(`/${id}/spot-check`), { answers });

/** @type {(id: string, answers: Answer[]) => Promise<Job>} */
export const rerunJob = (id, answers) => call("POST", url(`/${id}/rerun`), { answers });

/**
 * @param {string} id
 * @param {string} mediaType
 */
export async function downloadResults(id, mediaType) {
  const response = await authorized((key) => fetch(url(`/${id}/results`), { headers: { ...key, Accept: mediaType } }));
  return response.blob();
}
