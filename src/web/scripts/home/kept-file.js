// A file that is sent once and kept by the service, however often it is read.

import { createUpload, deleteUpload } from "../api.js";
import { ApiError } from "../http.js";

/**
 * Aborting `signal` ends the upload, or erases it.
 * @param {File} file
 * @param {AbortSignal} signal
 * @param {(fraction: number) => void} onProgress
 */
export function keptFile(file, signal, onProgress) {
  /** @type {Promise<{id: string}> | undefined} */
  let upload;
  // Left behind, it expires by itself.
  signal.addEventListener("abort", () => upload?.then(({ id }) => deleteUpload(id)).catch(() => {}));

  function send() {
    upload ??= createUpload(file, signal, onProgress).catch((error) => {
      upload = undefined;
      throw error;
    });
    return upload;
  }

  /**
   * @template T
   * @param {(upload: string) => Promise<T>} read
   */
  return async function withUpload(read) {
    const { id } = await send();
    return read(id).catch(async (error) => {
      const hasExpired = error instanceof ApiError && error.status === 404;
      if (!hasExpired) throw error;
      upload = undefined;
      return read((await send()).id);
    });
  };
}
