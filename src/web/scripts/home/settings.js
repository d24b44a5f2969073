// The choices about a file other than its columns.

import { listAdapters } from "../api.js";
import { choice, labelled } from "../controls.js";
import { element, fill } from "../dom.js";
import { ROLES, SETTINGS } from "../wording.js";

/** @import { Schemas } from "../api.js" */
/** @import { Option } from "../controls.js" */
/** @import { Query } from "../http.js" */

/** @type {Record<"score_kind" | "encoder" | "method", Option[]>} The encoders are those of the default settings. */
const LISTS = {
  score_kind: [
    ["probability", "Probabilities"],
    ["log_probability", "Log-probabilities"],
    ["logit", "Logits or margins"],
    ["polarity", "Negative to positive"],
    ["independent", "Each class on its own"],
  ],
  encoder: [
    ["none", "None: words alone"],
    ["e5", "English (e5)"],
    ["minilm", "English (MiniLM)"],
    ["multilingual", "Many languages"],
  ],
  method: [["tpa", "TPA, as published"]],
};

/**
 * Where in the file the table is.
 * @param {Schemas["Preview"]} preview
 * @param {Query} choices
 * @param {() => unknown} onChange
 */
export function placeFields({ sheet, sheets, header_row }, choices, onChange) {
  /** Another table has other columns. @param {Query} place */
  function move(place) {
    Object.keys(ROLES).forEach((role) => (choices[role] = undefined));
    Object.assign(choices, place);
    onChange();
  }
  const [chosenSheet, row] = [String(choices.sheet ?? sheet ?? ""), String(choices.header_row ?? header_row ?? "")];
  const names = (chosenSheet ? sheets : ["", ...sheets]).map(
    (name) => /** @type {Option} */ ([name, name || "Choose…"]),
  );
  const onSheet = (/** @type {string} */ name) => move({ sheet: name || undefined, header_row: undefined });
  const number = element("input", { id: "header-row", type: "number", min: 1, value: row });
  number.addEventListener("change", () => move({ header_row: number.value || undefined }));
  const reset = element("button", { class: "quiet", click: () => move({ header_row: undefined }) }, "Guess again");
  return element(
    "div",
    "row bottom",
    sheets.length > 0 && choice(SETTINGS.sheet, names, chosenSheet, onSheet),
    row && labelled(SETTINGS.header_row, number),
    ["header_row", ...Object.keys(ROLES)].some((name) => choices[name] !== undefined) && reset,
  );
}

/**
 * It is read when the job starts: a check as the box is left would disable the button that is being pressed.
 * @param {Query} choices
 */
export function adapterField(choices) {
  const [known, value] = [element("datalist", { id: "adapters" }), String(choices.adapter ?? "")];
  const input = element("input", { value, list: known.id, placeholder: "None", maxlength: 64, autocomplete: "off" });
  input.addEventListener("input", () => (choices.adapter = input.value.trim() || undefined));
  // The names are only suggestions, so the field works without them.
  listAdapters().then(
    ({ adapters }) =>
      fill(
        known,
        adapters.map(({ name }) => element("option", { value: name })),
      ),
    () => {},
  );
  const hint = "Batches given the same name learn from one another, and from your answers on them.";
  return element("div", "row bottom", labelled(SETTINGS.adapter, input), element("p", "muted small hint", hint), known);
}

/**
 * @param {Query} choices
 * @param {() => unknown} onChange
 */
export function rareSettings(choices, onChange) {
  /** @type {(name: string) => (value: string) => void} */
  const setter = (name) => (value) => {
    choices[name] = value || undefined;
    onChange();
  };
  const lists = /** @type {const} */ (["score_kind", "encoder", "method"]).map((name) =>
    choice(SETTINGS[name], [["", "Automatic"], ...LISTS[name]], "", setter(name)),
  );
  const classes = element("input", { placeholder: "In the scores' order: no, yes" });
  classes.addEventListener("change", () => setter("classes")(classes.value.trim()));
  const fields = element("div", "fields", labelled(SETTINGS.classes, classes), lists);
  return element("details", "", element("summary", "muted", "More settings"), fields);
}
