// The page's entry: shows the view that the address names.

import { adapterView } from "./adapters/adapter.js";
import { adaptersView } from "./adapters/list.js";
import { getTenant } from "./api.js";
import { ignoreRepeatedPresses } from "./controls.js";
import { element, errorNotice, fill, link, quoted, refill } from "./dom.js";
import { homeView } from "./home/home.js";
import { jobView } from "./job/job.js";
import { forgetKey, storedKey } from "./key.js";

/**
 * One showing of a view. `signal` is aborted when it is left, which ends its timers and listeners.
 * @typedef {{query: URLSearchParams, signal: AbortSignal, reload: () => Promise<void>}} Visit
 */

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const account = /** @type {HTMLElement} */ (document.getElementById("account"));
/** How far each entry of the history was scrolled when it was left. */
const places = new Map();
let [visit, shownEntry] = [new AbortController(), 0];

/** @param {unknown} error */
function failure(error) {
  const again = element("button", { click: show }, "Try again");
  return [errorNotice(error), element("div", "row", again, link("#/", "All jobs", "button"))];
}

async function showTenant() {
  const { tenant } = await getTenant().catch(() => ({ tenant: "" }));
  if (!tenant) return fill(account);
  const forget = storedKey() && element("button", { class: "quiet", click: forgetKey }, "Forget key");
  refill(account, element("span", "muted", "Tenant ", element("strong", "", quoted(tenant))), forget);
}

/** @param {AbortSignal} signal */
async function view(signal) {
  const [path = "", query] = location.hash.slice(2).split(/\?(.*)/);
  const [kind, name = "", tab = ""] = path.split("/");
  const visit = { query: new URLSearchParams(query), signal, reload: show };
  document.title = "relabel";
  if (kind === "adapters") return name ? adapterView(name, visit) : adaptersView(visit);
  return kind === "jobs" && name ? jobView(name, tab, visit) : homeView(visit);
}

async function show() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  places.set(shownEntry, scrollY);
  if (!history.state) history.replaceState(Math.random(), "");
  main.ariaBusy = "true";
  const [content] = await Promise.all([view(signal).catch(failure), showTenant()]);
  if (signal.aborted) return;
  main.ariaBusy = null;
  refill(main, content);
  const start = main.querySelector("[data-start]") ?? (main.contains(document.activeElement) ? null : main);
  if (start instanceof HTMLElement) start.focus({ preventScroll: true });
  shownEntry = history.state;
  scrollTo(0, places.get(shownEntry) ?? 0);
}

// The browser would restore the place before the view is there to be scrolled.
history.scrollRestoration = "manual";
ignoreRepeatedPresses();
addEventListener("hashchange", show);
addEventListener("keychange", showTenant);
void show();
