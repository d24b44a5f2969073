// Buttons, lists and boxes.

import { element, errorNotice, fill } from "./dom.js";

const TYPING_PAUSE_MILLISECONDS = 250;

/**
 * The first click of a double click, or the first stroke of a held key, may put another control in the same place.
 * The rest would then act on something that nobody has seen.
 */
export function ignoreRepeatedPresses() {
  /** @param {Event} event */
  function ignore(event) {
    if (!(event.target instanceof Element && event.target.closest("button, a"))) return;
    event.preventDefault();
    event.stopPropagation();
  }
  addEventListener("click", (event) => event.detail > 1 && ignore(event), true);
  addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && ignore(event), true);
}

/**
 * Runs `action` unless `busy` is running one, and shows its failure in `errors` in place of the last.
 * @param {Element} busy
 * @param {Element} errors
 * @param {() => Promise<unknown>} action
 */
export async function attempt(busy, errors, action) {
  if (busy.ariaBusy) return;
  busy.ariaBusy = "true";
  fill(errors);
  await action().catch((error) => fill(errors, errorNotice(error)));
  busy.ariaBusy = null;
}

/** @type {(label: string, style: string, errors: Element, action: () => Promise<unknown>) => HTMLButtonElement} */
export function actionButton(label, style, errors, action) {
  const button = element("button", { class: style, type: "button" }, label);
  button.addEventListener("click", () => attempt(button, errors, action));
  return button;
}

/** @type {(key: string, label: string, style: string, click: () => unknown) => HTMLButtonElement} */
export function keyedButton(key, label, style, click) {
  const hint = key && element("kbd", { class: "wide-only", "aria-hidden": "true" }, key);
  const attributes = { class: style, type: "button", "aria-keyshortcuts": key || undefined, click };
  return element("button", attributes, hint, element("bdi", "", label));
}

/**
 * Lets a key press the button in `area` that shows it, or go to the box that does.
 * @param {Element} area
 * @param {KeyboardEvent} event
 */
export function pressShortcut(area, event) {
  const isTyping = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
  const dialog = document.querySelector("dialog");
  if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (dialog && !dialog.contains(area)) return;
  const controls = [...area.querySelectorAll("button"), ...area.querySelectorAll("input")];
  const control = controls.find((one) => one.getAttribute("aria-keyshortcuts") === event.key.toUpperCase());
  if (!control) return;
  event.preventDefault();
  if (control instanceof HTMLInputElement) control.focus();
  else control.click();
}

/** @type {(label: string, control: HTMLElement) => HTMLElement} */
export const labelled = (label, control) => element("label", "", element("span", "", label), control);

/** @typedef {[value: string, text: string]} Option */

/** @type {(label: string, options: Option[], chosen: string, onChoice: (value: string) => unknown) => HTMLSelectElement} */
export function dropDown(label, options, chosen, onChoice) {
  const items = options.map(([value, text]) => element("option", { value, selected: value === chosen }, text));
  const select = element("select", { id: `choice-${encodeURIComponent(label)}`, "aria-label": label }, items);
  select.addEventListener("change", () => onChoice(select.value));
  return select;
}

/** @type {(...parts: Parameters<typeof dropDown>) => HTMLElement} */
export const choice = (label, ...rest) => labelled(label, dropDown(label, ...rest));

/** @type {(label: string, value: string, signal: AbortSignal, onSearch: (text: string) => unknown) => HTMLElement} */
export function searchBox(label, value, signal, onSearch) {
  const input = element("input", { type: "search", value, placeholder: label, "aria-label": label, maxlength: 200 });
  let pause = 0;
  input.addEventListener("input", () => {
    clearTimeout(pause);
    pause = setTimeout(() => signal.aborted || onSearch(input.value.trim()), TYPING_PAUSE_MILLISECONDS);
  });
  return input;
}
