// Modal dialogs.

import { element } from "./dom.js";

/** @import { Child } from "./dom.js" */

/**
 * Resolves to what the content passes to `close`, or to undefined if the dialog is dismissed.
 * @template T
 * @param {string} title
 * @param {(close: (value?: T) => void) => Child[]} content
 * @returns {Promise<T | undefined>}
 */
export function showDialog(title, content) {
  return new Promise((resolve) => {
    const dialog = element("dialog", { class: "card", "aria-label": title }, element("h2", "", title));
    const dismiss = () => close();
    /** @param {T} [value] */
    function close(value) {
      dialog.close();
      dialog.remove();
      removeEventListener("hashchange", dismiss);
      resolve(value);
    }
    dialog.append(element("div", "stack", content(close)));
    dialog.addEventListener("close", dismiss);
    addEventListener("hashchange", dismiss);
    document.body.append(dialog);
    dialog.showModal();
  });
}

/**
 * Asks before something that cannot be undone. It opens on the way out, so a stray Enter does no harm.
 * @param {string} title
 * @param {string} consequence
 * @param {string} verb
 * @returns {Promise<boolean | undefined>}
 */
export const confirmed = (title, consequence, verb) =>
  showDialog(title, (close) => [
    element("p", "", consequence),
    element(
      "div",
      "row",
      element("button", { autofocus: true, click: () => close() }, "Not now"),
      element("button", { class: "danger", click: () => close(true) }, verb),
    ),
  ]);
