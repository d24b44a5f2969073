// The API key, which is asked for when the service wants one and kept until the tab closes.

import { ask, element, errorNotice } from "./dom.js";

const STORED_AS = "relabel.key";
const forget = /** @type {HTMLElement} */ (document.getElementById("forget-key"));
/** @type {Promise<boolean> | undefined} */
let asking;

export const storedKey = () => sessionStorage.getItem(STORED_AS);

/** Resolves to whether a key was given. Requests that are refused together share one prompt. */
export function askForKey() {
  asking ??= prompt().finally(() => (asking = undefined));
  return asking;
}

async function prompt() {
  const input = element("input", { type: "password", required: true, pattern: "\\s*[!-~]+\\s*", autocomplete: "off" });
  const given = await ask(
    "This service needs an API key",
    "Continue",
    storedKey() && errorNotice("That key is unknown or revoked."),
    element("label", "", element("span", "", "API key"), input),
    element("p", "muted small", "Its operator makes one with ", element("code", "", "relabel keys create"), "."),
  );
  if (given) sessionStorage.setItem(STORED_AS, input.value.trim());
  forget.hidden = !storedKey();
  return given;
}

forget.hidden = !storedKey();
forget.addEventListener("click", () => {
  sessionStorage.clear();
  location.reload();
});
