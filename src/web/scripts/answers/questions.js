// Asks the service's questions one at a time. An answer is on the server before the next question shows.

import { getQuestions, giveAnswer, withdrawAnswer } from "../api.js";
import { attempt, keyedButton, pressShortcut } from "../controls.js";
import { longText } from "../documents/text.js";
import { element, fill, quoted } from "../dom.js";
import { documentId } from "../format.js";
import { classPicker } from "./class-picker.js";

/** @import { Job, Schemas } from "../api.js" */
/** @typedef {Schemas["Question"]} Question */

/** Few, because each answer changes which question is best. */
const QUESTIONS_AT_A_TIME = "3";

/**
 * `onProgress` hears how many answers of this sitting stand, and whether any question is left.
 * @param {Job} job
 * @param {"learn" | "audit"} purpose
 * @param {AbortSignal} signal
 * @param {(answered: number, isDone: boolean) => void} onProgress
 */
export async function questionCard(job, purpose, signal, onProgress) {
  const [body, errors] = [element("div", "stack"), element("div", "stack")];
  const card = element("section", "card asking", body, errors);
  /** @type {{question: Question, label: string | null}[]} */
  const given = [];
  /** @type {Question[]} */
  let waiting = [];

  async function fetchMore() {
    if (waiting.length === 0) waiting = (await getQuestions(job.id, { purpose, size: QUESTIONS_AT_A_TIME })).documents;
  }

  /** @param {() => Promise<void>} change */
  const step = (change) =>
    attempt(card, errors, async () => {
      await change();
      await fetchMore().catch((error) => {
        fill(
          body,
          element(
            "div",
            "",
            keyedButton("", "Try again", "", () => step(async () => {})),
          ),
        );
        throw error;
      });
      if (signal.aborted) return;
      show().focus({ preventScroll: true });
      onProgress(given.length, waiting.length === 0);
    });

  /** @type {(question: Question, label: string | null) => Promise<void>} */
  const answer = (question, label) =>
    step(async () => {
      await giveAnswer(job, question.id, label);
      given.push({ question, label });
      waiting.shift();
      // Questions that were fetched before a class was made do not offer it.
      if (label !== null && !question.choices.includes(label)) waiting = [];
    });

  /** @param {Question} question */
  const undo = (question) =>
    step(async () => {
      await withdrawAnswer(job.id, question.id);
      given.pop();
      waiting = [question];
    });

  /** Gives the element that the keyboard should be on. */
  function show() {
    const [question, last] = [waiting[0], given.at(-1)];
    const said = last && element("span", "muted small", "Last answer: ", quoted(last.label ?? "cannot tell"));
    const back =
      last &&
      element(
        "div",
        "row",
        said,
        keyedButton("U", "Undo", "quiet", () => undo(last.question)),
      );
    if (!question) {
      const done = element("p", { class: "empty", tabindex: -1 }, "There is nothing left to ask.");
      fill(body, done, back);
      return done;
    }
    const attributes = { class: "question", tabindex: 0, role: "region", "aria-label": "Document", "data-start": true };
    const text = element("div", attributes, longText(question.text ?? "This document came without text.", []));
    const id = element("span", "muted small", quoted(documentId(question.id)));
    fill(
      body,
      element("div", "row spread", element("h2", "", "Which label is right?"), id),
      text,
      classPicker(question.choices, purpose === "learn", (label) => answer(question, label)),
      element(
        "div",
        "row spread",
        keyedButton("N", "Cannot tell", "quiet", () => answer(question, null)),
        back,
      ),
    );
    return text;
  }

  await fetchMore();
  show();
  addEventListener("keydown", (event) => pressShortcut(card, event), { signal });
  return card;
}
