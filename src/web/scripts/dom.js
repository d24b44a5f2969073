// Builds elements. A string only ever becomes a text node, so a user's markup stays text.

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
export const badge = (tone, text) => element("span", `badge ${tone}`, text);

/** Text in which backticks set off code. */
export const prose = (text = "") =>
  text.split("`").map((part, index) => (index % 2 ? element("code", "", part) : part));

/** @param {string} text */
export const warning = (text) => element("p", "notice warning", prose(text));

/** @param {unknown} error */
export function errorNotice(error) {
  const message = error instanceof Error ? error.message : String(error);
  return element("p", { class: "notice bad", role: "alert" }, prose(message));
}

/**
 * A button that ignores presses while its action runs, and shows the action's failure in `errors`.
 * @param {string} label
 * @param {string} style
 * @param {Element} errors
 * @param {() => Promise<unknown>} action
 */
export function actionButton(label, style, errors, action) {
  const button = element("button", { class: style, type: "button", click }, label);
  async function click() {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    fill(errors);
    await action().catch((error) => fill(errors, errorNotice(error)));
    button.ariaBusy = null;
  }
  return button;
}

/**
 * A labelled list to choose from.
 * @param {string} label
 * @param {[value: string, text: string][]} options
 * @param {string} chosen
 * @param {(value: string) => unknown} onChoice
 */
export function choice(label, options, chosen, onChoice) {
  const items = options.map(([value, text]) => element("option", { value, selected: value === chosen }, text));
  const select = element("select", { "aria-label": label }, items);
  select.addEventListener("change", () => onChoice(select.value));
  return element("label", "", element("span", "", label), select);
}

/**
 * Shows a modal form, and resolves to whether it was submitted rather than dismissed.
 * @param {string} title
 * @param {string} submitLabel
 * @param {Child[]} content
 * @returns {Promise<boolean>}
 */
export function ask(title, submitLabel, ...content) {
  const dismiss = element("button", { type: "button" }, "Not now");
  const buttons = element("div", "row", element("button", { class: "primary", value: "yes" }, submitLabel), dismiss);
  const form = element("form", { class: "stack", method: "dialog" }, element("h2", "", title), content, buttons);
  const dialog = element("dialog", { class: "card", "aria-label": title }, form);
  dismiss.addEventListener("click", () => dialog.close());
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}
