// Requests to the service: the key, failures, and waiting.

import { askForKey, storedKey } from "./key.js";

/** @typedef {import("relabel-api").components["schemas"]["Problem"]} Problem */
/** @typedef {Record<string, string | string[] | undefined>} Query */

export class ApiError extends Error {
  /** @param {Partial<Problem>} problem */
  constructor({ detail = "the service cannot be reached; check that it is running", status, preview }) {
    super(detail);
    this.status = status;
    this.preview = preview;
    /** Whether the same request may well succeed later. */
    this.isPassing = status === undefined || status >= 500;
  }
}

/**
 * Sends a request, asking for a key as often as the service refuses the one that we have.
 * @param {(headers: Record<string, string>) => Promise<Response>} send
 * @returns {Promise<Response>}
 */
export async function authorized(send) {
  const key = storedKey();
  const response = await send(key ? { Authorization: `Bearer ${key}` } : {}).catch((error) => {
    throw error instanceof ApiError ? error : new ApiError({});
  });
  if (response.ok) return response;
  if (response.status === 401 && (storedKey() !== key || (await askForKey()))) return authorized(send);
  const { status } = response;
  if (status === 401) throw new ApiError({ status, detail: "this service needs an API key" });
  throw new ApiError(await response.json().catch(() => ({ status, detail: `the service answered ${status}` })));
}

/**
 * @param {string} path
 * @param {Query} query
 */
export function url(path, query = {}) {
  const given = Object.entries(query).flatMap(([name, values]) => [values ?? []].flat().map((value) => [name, value]));
  return `v1/${path}?${new URLSearchParams(given)}`;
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

/**
 * @param {string} method
 * @param {string} address
 * @param {unknown} [body]
 */
export async function call(method, address, body) {
  const type = body === undefined ? undefined : { "Content-Type": "application/json" };
  const response = await authorized((key) =>
    fetch(address, { method, headers: { ...key, ...type }, body: JSON.stringify(body) }),
  );
  const text = await response.text().catch(() => Promise.reject(new ApiError({})));
  return JSON.parse(text || "null", keepLongIds);
}

/**
 * Only XMLHttpRequest tells how far an upload has come.
 * @param {string} address
 * @param {File} file
 * @param {AbortSignal} signal
 * @param {(fraction: number) => void} onProgress
 */
export async function sendFile(address, file, signal, onProgress) {
  const form = new FormData();
  form.append("file", file);
  // A browser reports a file that was saved again as it does a lost connection. Only reading it tells them apart.
  const changed = new ApiError({
    status: 400,
    detail: "the file was changed or moved after you chose it; choose it again",
  });
  const diagnose = () =>
    file
      .slice(0, 1)
      .arrayBuffer()
      .then(
        () => new ApiError({}),
        () => changed,
      );
  /** @type {(headers: Record<string, string>) => Promise<Response>} */
  const send = (headers) =>
    new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const request = new XMLHttpRequest();
      request.open("POST", address);
      Object.entries(headers).forEach(([name, value]) => request.setRequestHeader(name, value));
      request.upload.addEventListener("progress", (event) => onProgress(event.loaded / event.total));
      request.addEventListener("load", () => resolve(new Response(request.responseText, { status: request.status })));
      request.addEventListener("error", () => diagnose().then(reject));
      request.addEventListener("abort", reject);
      signal.addEventListener("abort", () => request.abort());
      request.send(form);
    });
  return (await authorized(send)).json();
}

/** @type {(milliseconds: number) => Promise<void>} */
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
