// Picks a class by its number, or by a search among all of them, or names a new one.

import { keyedButton } from "../controls.js";
import { element, fill } from "../dom.js";
import { count } from "../format.js";

const NUMBER_KEYS = 9;
/** Of a longer list, this many are offered before any search. */
const LIKELIEST = 6;

/** @param {string} name */
const folded = (name) =>
  name
    .normalize("NFKD")
    .replaceAll(/\p{M}/gu, "")
    .replaceAll(/[\s_-]+/g, " ")
    .toLowerCase();

/**
 * @param {string[]} classes
 * @param {boolean} areRanked whether the likeliest come first
 * @param {(label: string) => unknown} onPick
 */
export function classPicker(classes, areRanked, onPick) {
  const isShort = classes.length <= NUMBER_KEYS;
  const label = isShort ? "Search or add a class" : `Search ${count(classes.length)} classes, or add one`;
  const attributes = { type: "search", "aria-label": label, placeholder: label, "aria-keyshortcuts": "/" };
  const [input, list] = [element("input", { ...attributes, autocomplete: "off" }), element("div", "choices")];

  function matches() {
    const wanted = folded(input.value.trim());
    if (!wanted) return areRanked && !isShort ? classes.slice(0, LIKELIEST) : classes;
    const found = classes.filter((name) => wanted.split(" ").every((word) => folded(name).includes(word)));
    const rank = (/** @type {string} */ name) =>
      folded(name) === wanted ? 0 : folded(name).startsWith(wanted) ? 1 : 2;
    return found.sort((a, b) => rank(a) - rank(b));
  }

  function show() {
    const typed = input.value.trim();
    const isNumbered = !typed && (areRanked || isShort);
    const buttons = matches().map((name, index) =>
      keyedButton(isNumbered ? String(index + 1) : "", name, typed && index === 0 ? "first" : "", () => onPick(name)),
    );
    const isNew = typed && !classes.some((name) => folded(name) === folded(typed));
    fill(list, buttons, isNew && keyedButton("", `New class “${typed}”`, "new", () => onPick(typed)));
  }

  input.addEventListener("input", show);
  input.addEventListener("keydown", (event) => {
    if (event.isComposing || event.repeat || !["Enter", "ArrowDown"].includes(event.key)) return;
    event.preventDefault();
    const [best] = matches();
    // A new class takes a second Enter, or every slip of the finger would make one.
    if (event.key === "Enter" && input.value.trim() && best !== undefined) onPick(best);
    else list.querySelector("button")?.focus();
  });
  list.addEventListener("keydown", (event) => {
    const { nextElementSibling, previousElementSibling } = /** @type {Element} */ (event.target);
    const next = { ArrowDown: nextElementSibling, ArrowUp: previousElementSibling ?? input }[event.key];
    if (!(next instanceof HTMLElement)) return;
    event.preventDefault();
    next.focus();
  });
  show();
  const hint = element("kbd", { class: "wide-only", "aria-hidden": "true" }, "/");
  const box = element("div", "searching", hint, input);
  // Below a long list, the box would jump as the matches change.
  return element("div", "stack picker", isShort ? [list, box] : [box, list]);
}
