// The documents that the tests send.

import { readFileSync } from "node:fs";

export const reviews = readFileSync("examples/reviews.jsonl", "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

export const reviewWith = (text) => reviews.find((review) => review.text === text);

export const csv = (rows) =>
  rows.map((cells) => cells.map((cell) => `"${String(cell).replaceAll('"', '""')}"`).join(",")).join("\n");

export const jsonLines = (documents) => documents.map((document) => JSON.stringify(document)).join("\n");

/** The reviews as an analyst has them, with a column that the service has no use for. */
export const reviewTable = csv([
  ["id", "shop", "text", "score_negative", "score_positive"],
  ...reviews.map(({ id, text, scores }, row) => [id, `Café ${row % 7}`, text, scores.negative, scores.positive]),
]);

/** Two documents in each of 250 classes. */
export const manyClasses = Array.from({ length: 500 }, (_, row) => ({
  text: `request about matter${row % 250} from office${row}`,
  predicted: `topic_${row % 250}`,
}));

/** Texts in the words `w0` to `w39`, which the tiny encoder knows. Every ninth label is wrong. */
export const encodable = Array.from({ length: 120 }, (_, row) => ({
  text: [1, 3, 7, 11, 13]
    .map((step) => `w${20 * (row % 2) + ((step * (row >> 1) + (row >> 3) * step ** 2) % 20)}`)
    .join(" "),
  predicted: (row % 2 === 0) === (row % 9 === 0) ? "odd" : "even",
}));
