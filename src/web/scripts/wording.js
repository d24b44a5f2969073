// The service writes its messages for programmers. These are the page's words for the same things.

/** What a column can be, by the parameter that says so. */
export const ROLES = {
  text_column: "Text",
  predicted_column: "Classifier's label",
  confidence_column: "Its confidence",
  score_columns: "Score of a class",
  source_columns: "One of several classifiers",
  known_label_column: "Confirmed label",
  id_column: "Id",
};

export const SETTINGS = {
  sheet: "Sheet",
  header_row: "Header row",
  classes: "Classes",
  score_kind: "Kind of scores",
  encoder: "Language model",
  method: "Method",
  adapter: "Adapter",
};

const PARAMETER = new RegExp(
  `\`(?:options\\.)?(${Object.keys({ ...ROLES, ...SETTINGS }).join("|")})(?:=([^\`]*))?\``,
  "g",
);

/** @param {string} message */
export function plainly(message) {
  /** @type {Record<string, string>} */
  const labels = { ...ROLES, ...SETTINGS };
  const text = message
    .replace(/name (one|it) with (`\w+_columns?`)/, "choose $2 above $1")
    .replace("repeat it to join several", "above several to join them")
    .replace(/set (`\w+_column`) to nothing/, "choose “None” instead of $1")
    .replaceAll(PARAMETER, (_, name, value) => `“${labels[name]}”${value ? ` (${value})` : ""}`)
    .replaceAll(/([Bb])lack[ -]box(es)?/g, (_, b, plural) => `${b === "B" ? "C" : "c"}lassifier${plural ? "s" : ""}`)
    .replaceAll(/\bwitness(es)?\b/g, (_, plural) => `source${plural ? "s" : ""} of evidence`);
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[.?…]$/.test(text) ? "" : ".");
}
