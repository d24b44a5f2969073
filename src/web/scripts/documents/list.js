// A job's documents, searched and filtered by the service, a page at a time.

import { addressWith, remember } from "../address.js";
import { search } from "../api.js";
import { choice, labelled, searchBox } from "../controls.js";
import { element, errorNotice, fill, link, refill } from "../dom.js";
import { count, counted } from "../format.js";
import { documentCard } from "./card.js";

/** @import { Job, Schemas } from "../api.js" */
/** @import { Option } from "../controls.js" */

/** @type {Record<string, [label: string, filter: Record<string, string>]>} */
const VIEWS = {
  "": ["All documents", {}],
  changed: ["Changed", { changed: "true" }],
  doubtful: ["Most doubtful first", { confirmed: "false", order: "confidence" }],
  confirmed: ["Confirmed by a person", { confirmed: "true" }],
  taught: ["Changed by your answers", { confirmed: "false", since: "0" }],
};

function legend() {
  const marks = [element("mark", "good", "for the label"), element("mark", "bad", "against it")];
  return element("p", "row small", element("span", "muted", "Words"), marks);
}

/** @type {(job: Job, visit: import("../app.js").Visit) => Promise<HTMLElement[]>} */
export async function documentsTab(job, { query, signal }) {
  const [lists, page, errors] = [element("div", "filters"), element("div", "stack"), element("div", "stack")];

  /** @param {Record<string, string | undefined>} [overrides] */
  function find(overrides) {
    const filters = ["q", "label", "original_label", "cursor"].map((name) => [name, query.get(name) ?? undefined]);
    return search(job.id, { ...VIEWS[query.get("show") ?? ""]?.[1], ...Object.fromEntries(filters), ...overrides });
  }

  /** @type {(show: (found: Schemas["Found"]) => void, overrides?: Record<string, string | undefined>) => Promise<void>} */
  async function update(show, overrides) {
    const asked = query.toString();
    const found = await find(overrides).catch((/** @type {Error} */ error) => error);
    if (asked !== query.toString()) return;
    fill(errors, found instanceof Error && errorNotice(found));
    if (!(found instanceof Error)) show(found);
  }

  /** @type {(name: string) => (value: string) => Promise<void>} */
  const filterBy = (name) => (value) => {
    remember(query, { [name]: value, cursor: "" });
    return update(showPage);
  };

  /** @param {Schemas["Found"]} found */
  function showLists({ classes }) {
    /** @type {(name: string, label: string, options: Option[]) => HTMLElement} */
    const list = (name, label, options) => choice(label, options, query.get(name) ?? "", filterBy(name));
    const sorted = classes.toSorted((a, b) => a.class.localeCompare(b.class, undefined, { numeric: true }));
    refill(
      lists,
      list(
        "show",
        "Show",
        Object.entries(VIEWS).map(([name, [label]]) => [name, label]),
      ),
      list("label", "Label now", [
        ["", "Any"],
        ...sorted.map((one) => /** @type {Option} */ ([one.class, `${one.class} (${count(one.count)})`])),
      ]),
      list("original_label", "Label before", [
        ["", "Any"],
        ...sorted.map((one) => /** @type {Option} */ ([one.class, one.class])),
      ]),
    );
  }

  /** @param {Schemas["Found"]} found */
  function showPage(found) {
    const { results, total, offset, previous, next, has_vectors } = found;
    const phrase = query.get("q")?.trim() ?? "";
    // A corrected document stays where it is, so that nothing moves under the pointer.
    const recount = () => update(showLists, { limit: "1", cursor: undefined });
    const part = results.length < total ? `${count(offset + 1)}–${count(offset + results.length)} of ` : "";
    const size = element("p", { class: "muted", role: "status" }, part + counted(total, "document"));
    /** @type {(cursor: string | null, label: string) => HTMLElement | null} */
    const turn = (cursor, label) => (cursor ? link(addressWith(query, { cursor }), label, "button") : null);
    showLists(found);
    fill(
      page,
      total
        ? element("div", "row spread", size, !phrase && legend())
        : element("p", "card empty", "No document matches."),
      results.map((row) => documentCard(job, row, { hasVectors: has_vectors, phrase }, recount)),
      element("div", "row", turn(previous, "Previous"), turn(next, "Next")),
    );
  }

  showPage(await find());
  const box = labelled("Text or id", searchBox("Search", query.get("q") ?? "", signal, filterBy("q")));
  return [element("div", "fields", box, lists), errors, page];
}
