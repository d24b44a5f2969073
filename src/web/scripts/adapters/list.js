// The tenant's adapters.

import { addressWith } from "../address.js";
import { listAdapters } from "../api.js";
import { badge, element, link, table } from "../dom.js";
import { adapterAddress, count, time } from "../format.js";

/** @param {import("../api.js").Adapter} adapter */
function cells({ name, versions, pinned, warning }) {
  const states = [pinned && badge("neutral", "held"), warning && badge("warning", "last batch differs")];
  const last = versions[0] && element("p", "muted small", `Last batch ${time(versions[0].created_at)}`);
  return [[element("div", "row", link(adapterAddress(name), name), states), last], count(versions.length)];
}

/** @param {import("../app.js").Visit} visit */
export async function adaptersView({ query }) {
  const { adapters, next } = await listAdapters({ cursor: query.get("cursor") ?? undefined });
  const lead =
    "An adapter keeps what one kind of batch has taught, your answers too, and uses it for the next batch. " +
    "Each batch is a version that you can go back to.";
  const none = element("p", "empty", "No adapters yet. To start one, give it a name when you bring a file.");
  const list = table(
    [
      ["Adapter", ""],
      ["Versions", "number"],
    ],
    adapters.map(cells),
  );
  return [
    element("div", "stack tight", element("h1", "", "Adapters"), element("p", "muted", lead)),
    element("section", "card", adapters.length ? list : none),
    next && element("div", "", link(addressWith(query, { cursor: next }), "Next", "button")),
  ];
}
