// From a dropped file to a job: check it, let the user confirm how it was read, and submit it.

import { ApiError, submit, validate } from "./api.js";
import { actionButton, element, errorNotice, fill } from "./dom.js";
import { readingFacts, readingFields } from "./reading.js";

/** @import { Query } from "./api.js" */

const EXTENSIONS = ".csv,.tsv,.xlsx,.parquet,.jsonl,.ndjson,.json,.gz,.zst";

/**
 * @param {File} file
 * @param {Query} query
 * @param {(fraction: number) => void} onProgress
 */
async function start(file, query, onProgress) {
  const job = await submit(file, { ...query, metadata: JSON.stringify({ name: file.name }) }, onProgress);
  location.hash = `#/jobs/${job.id}`;
}

async function runExample() {
  const example = await fetch("assets/reviews.jsonl");
  await start(new File([await example.blob()], "reviews.jsonl"), {}, () => {});
}

/** @param {(file: File) => void} onFile */
function dropZone(onFile) {
  const errors = element("div", "stack");
  const input = element("input", { type: "file", accept: EXTENSIONS, hidden: true });
  input.addEventListener("change", () => input.files?.[0] && onFile(input.files[0]));
  const choose = element("button", { class: "primary", click: () => input.click() }, "Choose a file");
  return element(
    "section",
    "card drop",
    element("h2", "", "Drop a CSV, Excel, Parquet or JSON Lines file"),
    element("p", "muted", "A document in each row: its text, and the classifier's scores or its predicted label."),
    element("div", "row", choose, actionButton("Run the example", "", errors, runExample), input),
    errors,
  );
}

/**
 * @param {File} file
 * @param {() => void} onDismiss
 */
function confirmation(file, onDismiss) {
  /** @type {Query} */
  const query = {};
  const [outcome, errors] = [element("div", { class: "stack", "aria-live": "polite" }), element("div", "stack")];
  const progress = element("progress", { "aria-label": "Upload", hidden: true });
  const { fields, offerColumns } = readingFields(query, check);
  const settings = element("details", "", element("summary", "muted", "Change how it is read"), fields);
  const adapt = actionButton("Adapt the labels", "primary", errors, () =>
    start(file, query, showProgress).finally(() => (progress.hidden = true)),
  );
  let latestCheck = 0;

  /** @param {number} fraction */
  function showProgress(fraction) {
    progress.hidden = false;
    progress.value = fraction;
  }

  async function check() {
    const thisCheck = ++latestCheck;
    adapt.disabled = true;
    fill(outcome, element("p", "muted", "Reading the file…"));
    const reading = await validate(file, query, showProgress).catch((/** @type {ApiError} */ error) => error);
    if (thisCheck !== latestCheck) return;
    progress.hidden = true;
    if (reading instanceof Error) {
      fill(outcome, errorNotice(reading));
      offerColumns(reading instanceof ApiError ? reading.columns : []);
      settings.open = true;
    } else {
      fill(outcome, readingFacts(reading));
      offerColumns(reading.columns?.found ?? []);
      adapt.disabled = false;
      if (!settings.open) adapt.focus();
    }
  }

  void check();
  const buttons = element("div", "row", adapt, element("button", { click: onDismiss }, "Choose another file"));
  return element("section", "card", element("h2", "", file.name), outcome, settings, progress, errors, buttons);
}

/** @param {AbortSignal} signal */
export function uploadPanel(signal) {
  const panel = element("div", "stack");
  const reset = () => fill(panel, dropZone(take));
  /** @type {(file: File) => void} */
  const take = (file) => fill(panel, confirmation(file, reset));

  // The whole window takes the drop: a near miss would make the browser leave the page for the file.
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    const onDrag = (/** @type {DragEvent} */ event) => {
      event.preventDefault();
      panel.firstElementChild?.classList.toggle("over", type === "dragover");
      const file = event.dataTransfer?.files[0];
      if (type === "drop" && file) take(file);
    };
    addEventListener(type, onDrag, { signal });
  }
  reset();
  return panel;
}
