// How the service read a file, and the controls that change it.

import { choice, element, fill, warning } from "./dom.js";
import { count, inWords } from "./format.js";

/** @import { Query, Schemas } from "./api.js" */

const NAMES_SHOWN = 12;
const SCORE_KINDS = ["probability", "log_probability", "logit", "polarity", "independent"];
/** @type {[string, string][]} Those that the default settings name. */
const ENCODERS = [
  ["", "default: by language, if installed"],
  ["none", "none: words alone"],
  ["e5", "e5, for English"],
  ["minilm", "minilm, for English"],
  ["multilingual", "multilingual"],
];
const COLUMN_ROLES = {
  text_column: "Text column",
  id_column: "Id column",
  predicted_column: "Predicted label column",
  confidence_column: "Confidence column",
  known_label_column: "Confirmed label column",
};

/** @param {string[]} names */
function listed(names) {
  const more = names.length - NAMES_SHOWN;
  return names.slice(0, NAMES_SHOWN).join(", ") + (more > 0 ? ` and ${count(more)} more` : "");
}

/** @param {Schemas["Reading"]} reading */
export function readingFacts({ document_count, classes, score_kind, columns, warnings }) {
  const facts = {
    Documents: count(document_count),
    Classes: listed(classes),
    "Scores read as": score_kind ? inWords(score_kind) : "none: labels only",
    "Text from": columns?.text,
    "Ids from": columns && (columns.id ?? "the row's position"),
    "Scores from": columns && listed(columns.scores),
    "Labels from": columns?.predicted,
    "Confidence from": columns?.confidence,
    "Confirmed labels from": columns?.known_label,
  };
  const entries = Object.entries(facts).flatMap(([name, value]) =>
    value ? [element("dt", "", name), element("dd", "", value)] : [],
  );
  return [element("dl", "facts", entries), ...warnings.map(warning)];
}

/**
 * Controls that write their values into `query`. Those for columns appear once the file's columns are known.
 * @param {Query} query
 * @param {() => unknown} onChange
 */
export function readingFields(query, onChange) {
  /** @type {(name: string) => (value: string) => void} */
  const setter = (name) => (value) => {
    query[name] = value;
    onChange();
  };
  /** @type {(name: string, label: string, options: [string, string][]) => HTMLElement} */
  const list = (name, label, options) =>
    choice(label, [["", "automatic"], ...options], query[name] ?? "", setter(name));

  /** @type {(name: string, label: string, placeholder: string) => HTMLElement} */
  function textField(name, label, placeholder) {
    const input = element("input", { placeholder });
    input.addEventListener("change", () => setter(name)(input.value.trim()));
    return element("label", "", element("span", "", label), input);
  }

  /** @param {string[]} columns */
  function scoreColumns(columns) {
    const select = element(
      "select",
      { multiple: true },
      columns.map((name) => new Option(name, name)),
    );
    select.addEventListener("change", () => {
      const chosen = Array.from(select.selectedOptions, (option) => option.value);
      setter("score_columns")(chosen.length ? JSON.stringify(chosen) : "");
    });
    return element("label", "", element("span", "", "Score columns"), select);
  }

  const always = [
    list("method", "Method", [["tpa", "tpa, as published"]]),
    list(
      "score_kind",
      "Kind of scores",
      SCORE_KINDS.map((kind) => [kind, inWords(kind)]),
    ),
    choice("Sentence encoder", ENCODERS, "", setter("encoder")),
    textField("classes", "Classes, in the scores' order", "negative, positive"),
    textField("sheet", "Sheet of a workbook", "automatic"),
  ];
  const fields = element("div", "fields", always);
  let offered = "[]";

  /** @param {string[]} columns */
  function offerColumns(columns) {
    if (columns.length === 0 || offered === JSON.stringify(columns)) return;
    offered = JSON.stringify(columns);
    const named = columns.filter(Boolean);
    const roles = Object.entries(COLUMN_ROLES);
    const lists = roles.map(([name, label]) =>
      list(
        name,
        label,
        named.map((column) => [column, column]),
      ),
    );
    fill(fields, always, lists, scoreColumns(named));
  }
  return { fields, offerColumns };
}
