// The API key, which is asked for when the service wants one and kept until the tab closes.

import { labelled } from "./controls.js";
import { showDialog } from "./dialog.js";
import { element, errorNotice, prose } from "./dom.js";

const STORED_AS = "relabel.key";
/** @type {Promise<boolean> | undefined} */
let asking;

export const storedKey = () => sessionStorage.getItem(STORED_AS);

export function forgetKey() {
  sessionStorage.removeItem(STORED_AS);
  location.reload();
}

export function earlierJobsNote() {
  const note =
    "A key shows the jobs of its own tenant. Jobs from before the first key belong to the tenant “default”, " +
    "whose key is made with `relabel keys create default`.";
  return element("p", "muted small", prose(note));
}

/** Resolves to whether a key was given. Requests that are refused together share one prompt. */
export function askForKey() {
  asking ??= prompt().finally(() => (asking = undefined));
  return asking;
}

async function prompt() {
  const input = element("input", { type: "password", required: true, pattern: "\\s*[!-~]+\\s*", autocomplete: "off" });
  const key = await showDialog("This service needs an API key", (close) => {
    /** @param {Event} event */
    function submit(event) {
      event.preventDefault();
      close(input.value.trim());
    }
    const dismiss = element("button", { type: "button", click: () => close() }, "Not now");
    const buttons = element("div", "row", element("button", "primary", "Continue"), dismiss);
    return [
      storedKey() && errorNotice("That key is unknown or revoked."),
      element("form", { class: "stack", submit }, labelled("API key", input), earlierJobsNote(), buttons),
    ];
  });
  if (typeof key !== "string") return false;
  sessionStorage.setItem(STORED_AS, key);
  dispatchEvent(new Event("keychange"));
  return true;
}
