// One adapter: its versions, and which of them is in use.

import { addressWith } from "../address.js";
import { deleteAdapter, getAdapter, pinAdapter } from "../api.js";
import { actionButton } from "../controls.js";
import { confirmed } from "../dialog.js";
import { badge, element, errorNotice, link, prose, section, table } from "../dom.js";
import { count, counted, jobAddress, time } from "../format.js";
import { pause } from "../http.js";
import { plainly } from "../wording.js";

/** @import { Adapter } from "../api.js" */
/** @import { Visit } from "../app.js" */

const POLL_MILLISECONDS = 1000;

/** @param {string} name */
async function forget(name) {
  const consequence = "Programs can no longer call it by this name, and its history is lost. Its jobs stay.";
  if (!(await confirmed(`Delete ${name}?`, consequence, "Delete"))) return;
  await deleteAdapter(name);
  location.hash = "#/adapters";
}

/** @type {(adapter: Adapter, pin: (job: string | null) => Promise<void>, errors: Element) => HTMLElement} */
function history({ versions, current }, pin, errors) {
  const rows = versions.map(({ job, created_at, warning, document_count, changed, answers }, age) => {
    const number = versions.length - age;
    const use = actionButton("Use this one", "slight", errors, () => pin(age === 0 ? null : job));
    use.ariaLabel = `Use version ${number}`;
    return [
      [
        link(jobAddress({ id: job }), `Version ${number}`),
        element("p", "muted small", time(created_at)),
        warning && element("p", "notice warning small", prose(plainly(warning))),
      ],
      ...[document_count, changed, answers].map(count),
      job === current ? badge("good", "in use") : use,
    ];
  });
  const figures = ["Documents", "Changed", "Answers"].map(
    (title) => /** @type {[string, string]} */ ([title, "number wide-only"]),
  );
  return table([["Version", ""], ...figures, ["Use", "number"]], rows);
}

/** @param {Adapter} adapter */
function state({ pinned, learning, versions, current }) {
  if (learning) return "Getting the version ready…";
  if (pinned) return "Held at the version that you chose. New batches are added, but are not put in use.";
  const used = versions.find(({ job }) => job === current);
  return used
    ? `Follows the newest version, which learned from ${counted(used.learned_from, "document")}.`
    : "No batch has finished yet.";
}

/** @type {(name: string, visit: Visit) => Promise<import("../dom.js").Child[]>} */
export async function adapterView(name, { signal, reload }) {
  const [adapter, errors] = [await getAdapter(name), element("div", "stack")];
  if (!signal.aborted) document.title = `${name} · relabel`;
  if (adapter.learning && !adapter.error)
    void pause(POLL_MILLISECONDS).then(() => (signal.aborted ? undefined : reload()));
  const pin = (/** @type {string | null} */ job) => pinAdapter(name, job).then(reload);
  const actions = [
    link(addressWith(new URLSearchParams({ adapter: name }), {}, "#/"), "Add a batch", "button primary"),
    adapter.pinned
      ? actionButton("Follow the newest", "", errors, () => pin(null))
      : adapter.current && actionButton("Hold this version", "", errors, () => pin(adapter.current ?? null)),
    actionButton("Delete", "quiet", errors, () => forget(name)),
  ];
  const about = element(
    "div",
    "stack tight",
    element("h1", "", name),
    element("p", { class: "muted", role: "status" }, state(adapter)),
  );
  const address = `A program labels new documents with the version in use at \`POST /v1/adapters/${name}/predict\`.`;
  return [
    element("div", "row spread", about, element("div", "row", actions)),
    errors,
    adapter.error && errorNotice(adapter.error.detail),
    adapter.versions.length > 0 && section("History", null, history(adapter, pin, errors)),
    element("p", "muted small", prose(address)),
  ];
}
