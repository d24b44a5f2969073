// A document's label, with the means to confirm it, correct it, or take that back.

import { classPicker } from "../answers/class-picker.js";
import { getRow, giveAnswer, learnedJob, withdrawAnswer } from "../api.js";
import { attempt, pressShortcut } from "../controls.js";
import { showDialog } from "../dialog.js";
import { badge, element, fill } from "../dom.js";
import { percent } from "../format.js";
import { longText } from "./text.js";

/** @import { Job, Row } from "../api.js" */

const REMINDER_LENGTH = 300;

/** @type {(job: Job, row: Row) => Promise<string | undefined>} */
function pickClass({ classes }, { text, scores, marks }) {
  const ranked = classes.toSorted((a, b) => (scores[b] ?? 0) - (scores[a] ?? 0));
  return showDialog("Which label is right?", (close) => {
    const attributes = { class: "stack", tabindex: -1, autofocus: true };
    const dismiss = element("div", "", element("button", { click: () => close() }, "Not now"));
    const reminder = element("div", "stack tight", longText(text ?? "", marks, REMINDER_LENGTH));
    const content = element("div", attributes, reminder, classPicker(ranked, true, close), dismiss);
    content.addEventListener("keydown", (event) => pressShortcut(content, event));
    return [content];
  });
}

/**
 * @param {Job} job whose classes are kept up to date
 * @param {Row} row
 * @param {Element} errors
 * @param {(row: Row) => void} onChange
 */
export function labelControl(job, row, errors, onChange) {
  const control = element("div", { class: "row label", tabindex: -1 });

  /** @param {() => Promise<unknown>} change */
  const apply = (change) =>
    attempt(control, errors, async () => {
      await change();
      Object.assign(job, await learnedJob(job.id));
      row = await getRow(job.id, row.id);
      const hadFocus = control.contains(document.activeElement);
      show();
      if (hadFocus) control.focus({ preventScroll: true });
      onChange(row);
    });

  async function correct() {
    const label = await pickClass(job, row);
    if (label !== undefined) await apply(() => giveAnswer(job, row.id, label));
  }

  function show() {
    /** @type {(label: string, click: () => unknown) => HTMLElement} */
    const button = (label, click) => element("button", { class: "slight", click }, label);
    fill(
      control,
      row.changed && [badge("neutral", row.original_label ?? ""), "→"],
      badge(row.confirmed ? "good" : "accent", row.label),
      element("span", "muted small", row.confirmed ? "confirmed" : `${percent(row.confidence)} sure`),
      element(
        "span",
        "row",
        row.confirmed
          ? button("Take back", () => apply(() => withdrawAnswer(job.id, row.id)))
          : button("Confirm", () => apply(() => giveAnswer(job, row.id, row.label))),
        button("Change", correct),
      ),
    );
  }
  show();
  return control;
}
