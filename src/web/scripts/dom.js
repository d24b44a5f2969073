// Builds elements. A string only ever becomes a text node, so a user's markup stays text.

import { plainly } from "./wording.js";

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: Event) => unknown)>} Attributes */
/** @typedef {"neutral" | "accent" | "good" | "bad" | "warning"} Tone */

/**
 * An attribute whose value is a function listens to the event of that name.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Attributes} attributes the class alone, if a string
 * @param {(Child | Child[])[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  const entries = Object.entries(typeof attributes === "string" ? { class: attributes || undefined } : attributes);
  for (const [name, value] of entries) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== undefined && value !== false) node.setAttribute(name, value === true ? "" : String(value));
  }
  fill(node, ...children);
  return node;
}

/**
 * @param {Element} parent
 * @param {(Child | Child[])[]} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flat().flatMap((child) => (child ? [child] : [])));
}

/**
 * @param {Tone} tone
 * @param {string} text
 */
export const badge = (tone, text) => element("bdi", `badge ${tone}`, text);

/** Text in which backticks set off code. */
export const prose = (text = "") =>
  text.split("`").map((part, index) => (index % 2 ? element("code", "", part) : part));

/** @param {string} text the service's */
export const warning = (text) => element("p", "notice warning", prose(plainly(text)));

/** @param {unknown} error */
export function errorNotice(error) {
  const message = error instanceof Error ? error.message : String(error);
  return element("p", { class: "notice bad", role: "alert" }, prose(plainly(message)));
}

/** @type {(href: string, text: string, style?: string) => HTMLAnchorElement} */
export const link = (href, text, style) => element("a", { href, class: style }, text);

/** A user's own words, kept from reordering what stands around them if they run right to left. */
export const quoted = (text = "") => element("bdi", "", text);

/** @type {(title: string, aside: Child, ...content: (Child | Child[])[]) => HTMLElement} */
export const section = (title, aside, ...content) =>
  element("section", "card", element("div", "row spread", element("h2", "", title), aside), ...content);

/**
 * @param {[title: string, style: string][]} columns
 * @param {(Child | Child[])[][]} rows
 */
export function table(columns, rows) {
  const head = columns.map(([title, style]) => element("th", { class: style, scope: "col" }, title));
  const cells = (/** @type {(Child | Child[])[]} */ row) =>
    row.map((cell, column) => element("td", columns[column]?.[1] ?? "", cell));
  const body = rows.map((row) => element("tr", "", cells(row)));
  return element("table", "", element("thead", "", element("tr", "", head)), element("tbody", "", body));
}

/**
 * Like `fill`, but if the focused control is replaced, the keyboard carries on from the one with its id.
 * @param {Element} parent
 * @param {(Child | Child[])[]} children
 */
export function refill(parent, ...children) {
  const focused = parent.contains(document.activeElement) && document.activeElement?.id;
  fill(parent, ...children);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}
