// A file's first rows, with a list above each column that says what it is.

import { dropDown } from "../controls.js";
import { element, quoted } from "../dom.js";
import { ROLES } from "../wording.js";

/** @import { Schemas } from "../api.js" */
/** @import { Query } from "../http.js" */

const ROWS_SHOWN = 5;
/** These take their columns as one JSON list. */
const LISTS = ["score_columns", "source_columns"];
const REPEATED = "text_column";

/**
 * The columns in each role: those that the user chose, or else the service's guess.
 * @param {Schemas["Columns"]} columns
 * @param {Query} choices
 * @returns {Record<string, string[]>}
 */
function columnsByRole(columns, choices) {
  const guesses = {
    text_column: columns.texts,
    source_columns: columns.sources,
    predicted_column: columns.predicted,
    score_columns: columns.scores,
    confidence_column: columns.confidence,
    known_label_column: columns.known_label,
    id_column: columns.id,
  };
  const entries = Object.entries(guesses).map(([role, guess]) => {
    const chosen = choices[role];
    const names = LISTS.includes(role) && chosen ? JSON.parse(String(chosen)) : (chosen ?? guess);
    return [role, [names].flat().filter(Boolean)];
  });
  return Object.fromEntries(entries);
}

/**
 * An empty value tells the service that no column has the role.
 * @type {(role: string, names: string[]) => string | string[]}
 */
const parameter = (role, names) => (names.length === 0 ? "" : LISTS.includes(role) ? JSON.stringify(names) : names);

/**
 * @param {Schemas["Preview"]} preview
 * @param {Query} choices which a change is written into
 * @param {() => unknown} onChange
 */
export function firstRows({ columns, rows }, choices, onChange) {
  if (columns.found.length === 0) return [];
  /** A guess may be a path into a column's nested values. @type {(name: string, column: string) => boolean} */
  const isIn = (name, column) => name === column || (name.startsWith(`${column}.`) && !columns.found.includes(name));
  const roles = Object.entries(columnsByRole(columns, choices));
  /** @param {string} column */
  const roleOf = (column) => roles.find(([, names]) => names.some((name) => isIn(name, column)))?.[0] ?? "";

  /** @type {(column: string, chosen: string) => void} */
  function assign(column, chosen) {
    for (const [role, names] of Object.entries(columnsByRole(columns, choices))) {
      const others = names.filter((name) => !isIn(name, column));
      const takesSeveral = role === REPEATED || LISTS.includes(role);
      if (role === chosen) choices[role] = parameter(role, takesSeveral ? [...others, column] : [column]);
      else if (others.length < names.length) choices[role] = parameter(role, others);
    }
    onChange();
  }

  /** @type {import("../controls.js").Option[]} */
  const options = [["", "None: keep as it is"], ...Object.entries(ROLES)];
  const styles = columns.found.map((column) => roleOf(column) && `used ${roleOf(column) === REPEATED ? "long" : ""}`);
  const head = columns.found.map((column, position) => {
    const list = column && dropDown(`Column ${column}`, options, roleOf(column), (role) => assign(column, role));
    return element("th", { class: styles[position], scope: "col" }, element("p", "", quoted(column)), list);
  });
  /** @type {(cell: string, position: number) => HTMLElement} */
  const cell = (text, position) => element("td", styles[position] ?? "", element("p", { dir: "auto" }, text));
  const body = rows.slice(0, ROWS_SHOWN).map((row) => element("tr", "", row.map(cell)));
  const table = element("table", "", element("thead", "", element("tr", "", head)), element("tbody", "", body));
  return [
    element(
      "p",
      "muted small",
      "The shaded columns are the ones we will read. If we guessed wrong, change the list above a column.",
    ),
    element(
      "div",
      { id: "first-rows", class: "first-rows", tabindex: 0, role: "region", "aria-label": "First rows" },
      table,
    ),
  ];
}
