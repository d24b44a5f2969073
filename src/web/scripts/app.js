// The review page's entry: shows the view that the address names.

import { element, errorNotice, fill } from "./dom.js";
import { jobView } from "./job.js";
import { jobList } from "./job-list.js";
import { uploadPanel } from "./upload.js";

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
/** Aborted when the view is left, which ends its timers and listeners. */
let visit = new AbortController();

/** @param {AbortSignal} signal */
function home(signal) {
  document.title = "relabel";
  const title = element("h1", "", "Better labels from the classifier you already have");
  const lead = "Bring your documents and its scores. No retraining, no labels, no access to the model.";
  return [element("div", "stack tight", title, element("p", "muted", lead)), uploadPanel(signal), jobList(signal)];
}

/** @param {unknown} error */
function failure(error) {
  const again = element("button", { click: show }, "Try again");
  return [errorNotice(error), element("div", "row", again, element("a", { class: "button", href: "#/" }, "All jobs"))];
}

async function show() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const [, id, tab = "", query] = /^#\/jobs\/([\w-]+)(?:\/([\w-]*))?(?:\?(.*))?$/.exec(location.hash) ?? [];
  const view = id ? await jobView(id, tab, new URLSearchParams(query), signal, show).catch(failure) : home(signal);
  if (signal.aborted) return;
  // The control that led here is about to go; the keyboard carries on from its successor.
  const focused = document.activeElement?.id;
  fill(main, view);
  ((focused && document.getElementById(focused)) || main).focus({ preventScroll: true });
}

addEventListener("hashchange", show);
void show();
