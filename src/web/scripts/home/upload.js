// From a dropped file to a job: check it, let the user confirm how it was read, and submit it.

import { deleteJob, submit, validate } from "../api.js";
import { actionButton } from "../controls.js";
import { element, errorNotice, fill, prose, quoted, refill, warning } from "../dom.js";
import { count, counted, jobAddress } from "../format.js";
import { ApiError } from "../http.js";
import { plainly } from "../wording.js";
import { firstRows } from "./first-rows.js";
import { keptFile } from "./kept-file.js";
import { adapterField, placeFields, rareSettings } from "./settings.js";

/** @import { Schemas } from "../api.js" */
/** @import { Query } from "../http.js" */

const CLASSES_NAMED = 8;

/** @param {File} file */
const named = (file) => ({ metadata: JSON.stringify({ name: file.name }) });

/** @param {AbortSignal} signal */
async function runExample(signal) {
  const example = await fetch("assets/reviews.jsonl").catch(() => Promise.reject(new ApiError({})));
  const file = new File([await example.blob()], "reviews.jsonl");
  const job = await keptFile(file, signal, () => {})((upload) => submit(upload, named(file)));
  if (!signal.aborted) location.hash = jobAddress(job);
}

/** @type {(adapter: string | undefined, signal: AbortSignal, onFile: (file: File) => void) => HTMLElement} */
function dropZone(adapter, signal, onFile) {
  const errors = element("div", "stack");
  const input = element("input", { type: "file", hidden: true });
  input.addEventListener("change", () => input.files?.[0] && onFile(input.files[0]));
  const choose = element("button", { id: "choose", class: "primary", click: () => input.click() }, "Choose a file");
  const example = actionButton("Run the example", "", errors, () => runExample(signal));
  return element(
    "section",
    "card drop",
    element("h2", "", "Drop an Excel, CSV, Parquet or JSON file"),
    element("p", "muted", "A document in each row: its text, and the classifier's label or scores."),
    adapter && element("p", "", "It will be the next batch of ", element("strong", "", adapter), "."),
    element("div", "row", choose, !adapter && example, input),
    errors,
  );
}

/** @param {Schemas["Reading"]} reading */
function summary({ document_count, classes, guesses, warnings }) {
  const more = classes.length - CLASSES_NAMED;
  const names = classes.slice(0, CLASSES_NAMED).flatMap((name, index) => [index > 0 && ", ", quoted(name)]);
  const size = `${counted(document_count, "document")} in ${counted(classes.length, "class", "classes")}: `;
  return [
    element("p", "", element("strong", "", size), names, more > 0 && ` and ${count(more)} more`),
    ...guesses.map((guess) => element("p", "muted small", prose(plainly(guess)))),
    ...warnings.map(warning),
  ];
}

/**
 * @param {File} file
 * @param {Query} choices those made so far
 * @param {AbortSignal} signal aborted when the page or the file is left
 * @param {() => void} onDismiss
 */
function confirmation(file, choices, signal, onDismiss) {
  const [outcome, rows] = [element("div", { class: "stack tight", "aria-live": "polite" }), element("div", "stack")];
  const [errors, progress] = [element("div", "stack"), element("progress", { "aria-label": "Upload", value: 0 })];
  const withUpload = keptFile(file, signal, (fraction) => (progress.value = fraction));
  const start = actionButton("Improve the labels", "primary", errors, startJob);
  const settings = element("div", "stack", adapterField(choices), rareSettings(choices, check));
  let latestCheck = 0;
  /** @type {Schemas["Preview"] | undefined} */
  let preview;

  async function startJob() {
    const job = await withUpload((upload) => submit(upload, { ...choices, ...named(file) }));
    // A request cannot be called back, so the job of a file that was put aside meanwhile is deleted.
    if (signal.reason === "replaced") await deleteJob(job.id);
    else if (!signal.aborted) location.hash = jobAddress(job);
  }

  async function check() {
    const thisCheck = ++latestCheck;
    start.disabled = true;
    rows.ariaBusy = "true";
    fill(errors);
    const reading = await withUpload((upload) => validate(upload, { ...choices, adapter: undefined })).catch(
      (/** @type {ApiError} */ e) => e,
    );
    if (thisCheck !== latestCheck || signal.aborted) return;
    const hasFailed = reading instanceof Error;
    const again =
      hasFailed && reading.isPassing && element("div", "", element("button", { click: check }, "Try again"));
    fill(outcome, hasFailed ? [errorNotice(reading), again] : summary(reading));
    preview = reading.preview ?? preview;
    refill(rows, preview && [placeFields(preview, choices, check), ...firstRows(preview, choices, check)]);
    settings.hidden = !preview;
    rows.ariaBusy = null;
    start.disabled = hasFailed;
    if (thisCheck === 1) start.focus({ preventScroll: true });
  }

  fill(outcome, element("p", "muted", "Reading the file…"), progress);
  settings.hidden = true;
  void check();
  const buttons = element("div", "row", start, element("button", { click: onDismiss }, "Choose another file"));
  return element("section", "card", element("h2", "", quoted(file.name)), outcome, rows, settings, errors, buttons);
}

/** @param {import("../app.js").Visit} visit */
export function uploadPanel({ query, signal }) {
  const adapter = query.get("adapter") ?? undefined;
  const panel = element("div", "stack");
  let current = new AbortController();
  /** @param {File} [file] */
  function show(file) {
    current.abort("replaced");
    current = new AbortController();
    const own = AbortSignal.any([signal, current.signal]);
    fill(panel, file ? confirmation(file, { adapter }, own, dismiss) : dropZone(adapter, own, show));
  }
  function dismiss() {
    show();
    document.getElementById("choose")?.focus();
  }

  // The whole window takes the drop: a near miss would make the browser leave the page for the file.
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    const onDrag = (/** @type {DragEvent} */ event) => {
      event.preventDefault();
      panel.firstElementChild?.classList.toggle("over", type === "dragover");
      const file = event.dataTransfer?.files[0];
      if (type === "drop" && file) show(file);
    };
    addEventListener(type, onDrag, { signal });
  }
  show();
  return panel;
}
