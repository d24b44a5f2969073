// Bar charts, drawn with plain elements so that their names and numbers are text.

import { element } from "./dom.js";
import { count } from "./format.js";

const ROWS_AT_FIRST = 12;

/** @typedef {{name: Node | string, before?: number | null, value: number}} Bar */

/** @param {Bar[]} bars */
export function barChart(bars) {
  const longest = bars.reduce((most, { before, value }) => Math.max(most, before ?? 0, value), 1);
  /** @type {(value: number, style: string) => HTMLElement} */
  const bar = (value, style) => {
    const node = element("div", `bar ${style}`);
    node.style.width = `${(100 * value) / longest}%`;
    return node;
  };
  /** @param {Bar} row */
  const cells = ({ name, before, value }) => {
    const hasBefore = typeof before === "number";
    return [
      element("span", "", name),
      element("div", "bars", hasBefore && bar(before, "before"), bar(value, "")),
      element("span", "number", hasBefore && element("span", "muted", `${count(before)} → `), count(value)),
    ];
  };
  const chart = element("div", "chart", bars.slice(0, ROWS_AT_FIRST).flatMap(cells));
  const more = element("button", { click: showMore, hidden: bars.length <= ROWS_AT_FIRST }, "Show more");
  let shown = ROWS_AT_FIRST;
  function showMore() {
    chart.append(...bars.slice(shown, 4 * shown).flatMap(cells));
    shown *= 4;
    more.hidden = shown >= bars.length;
  }
  return [chart, more];
}

export function beforeAndAfterLegend() {
  const [before, after] = [element("span", "bar before"), element("span", "bar")];
  return element("span", "row legend muted small", before, "before", after, "after");
}
