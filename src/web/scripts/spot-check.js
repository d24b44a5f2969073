// The spot check: a person picks the right label of random changed documents, blind to which label is whose.

import { estimateGain, getSample, parse, rerunJob } from "./api.js";
import { actionButton, element, errorNotice, fill } from "./dom.js";
import { estimateSummary } from "./estimate.js";
import { count, counted, documentId } from "./format.js";

/** @import { Answer, Job, Schemas } from "./api.js" */

// The estimate shows only at the end of a round. Shown after each answer, it would give away whose label was picked,
// and invite stopping at a lucky moment, which the interval does not allow for.
const ROUND = 40;
const MOST_ANSWERS = 480;
const FEWEST_ANSWERS = 10;
const TEXT_LENGTH = 20_000;

/**
 * Where the browser keeps a job's answers, so that a spot check outlasts a reload.
 * @param {Job} job
 */
export const answersKey = (job) => `relabel.answers.${job.id}`;

/** @type {(key: string, label: string, style: string, click: () => unknown) => HTMLButtonElement} */
const keyedButton = (key, label, style, click) =>
  element("button", { class: style, "aria-keyshortcuts": key, click }, element("kbd", "wide-only", key), " ", label);

/**
 * @param {Schemas["Question"]} question
 * @param {(label: string | null) => void} onAnswer
 */
function questionForm({ id, text, choices }, onAnswer) {
  const shown = text?.slice(0, TEXT_LENGTH) ?? `The document ${documentId(id)} came without text.`;
  const buttons = choices.map((label, index) => keyedButton(String(index + 1), label, "", () => onAnswer(label)));
  return [
    element("p", { class: "text question", dir: "auto", tabindex: 0, "aria-live": "polite" }, shown),
    element("div", "choices", buttons),
  ];
}

/**
 * @param {Job} job
 * @param {AbortSignal} signal
 */
export async function spotCheck(job, signal) {
  const changed = job.summary?.changed ?? 0;
  if (changed === 0) return [element("p", "card empty", "No label changed, so the accuracy is what it was.")];

  /** @type {Answer[]} */
  const answers = parse(localStorage.getItem(answersKey(job)) ?? "[]");
  const [asking, result, errors] = [element("section", "card"), element("div", "stack"), element("div", "stack")];
  const most = Math.min(changed, MOST_ANSWERS);
  /** @type {Schemas["Question"][]} */
  let questions = [];

  /** @param {number} size */
  async function drawSample(size) {
    questions = (await getSample(job.id, Math.min(size, most))).documents;
    show();
  }

  /** @param {string | null} label */
  function answer(label) {
    answers.push({ id: questions[answers.length]?.id, label });
    show();
  }

  function undo() {
    answers.pop();
    show();
  }

  async function rerun() {
    location.hash = `#/jobs/${(await rerunJob(job.id, answers)).id}`;
  }

  async function showEstimate() {
    const sent = JSON.stringify(answers);
    const estimate = await estimateGain(job.id, answers);
    if (sent !== JSON.stringify(answers)) return;
    const advice = element("p", "muted small", "A rerun keeps your answers as confirmed labels, and learns from them.");
    const teach = actionButton("Rerun with these answers", "primary", errors, rerun);
    fill(result, estimateSummary(estimate, job.document_count), teach, advice);
  }

  /** @param {Schemas["Question"]} question */
  function showQuestion(question) {
    const position = element("span", "muted", `${answers.length + 1} of ${questions.length}`);
    const neither = keyedButton("N", "Neither", "quiet", () => answer(null));
    fill(
      asking,
      element("div", "row spread", element("h2", "", "Which label is right?"), position),
      element("progress", { max: questions.length, value: answers.length, "aria-label": "Answered" }),
      questionForm(question, answer),
      element("div", "row spread", neither, answers.length > 0 && keyedButton("U", "Undo", "quiet", undo)),
    );
    const explanation =
      `Only the ${counted(changed, "changed document")} can move the accuracy. You see them in random order, ` +
      `without being told which label is the new one. The gain appears after ${counted(questions.length, "answer")}.`;
    const early = answers.length >= FEWEST_ANSWERS && actionButton("Show it now", "", errors, showEstimate);
    fill(result, element("p", "muted", explanation), early);
  }

  function showEndOfRound() {
    const more = Math.min(ROUND, most - answers.length);
    const goOn = () => drawSample(answers.length + ROUND);
    const next = more > 0 && actionButton(`Check ${more} more`, "", errors, goOn);
    fill(
      asking,
      element("h2", "", `You checked ${count(answers.length)} of ${counted(changed, "changed document")}`),
      next && element("p", "muted", "More answers narrow the interval."),
      element("div", "row", next, keyedButton("U", "Undo", "quiet", undo)),
    );
    showEstimate().catch((error) => fill(errors, errorNotice(error)));
  }

  function show() {
    localStorage.setItem(answersKey(job), JSON.stringify(answers));
    const question = questions[answers.length];
    if (question) showQuestion(question);
    else showEndOfRound();
  }

  /** @param {KeyboardEvent} event */
  function pressButton(event) {
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog")) return;
    const buttons = [...asking.querySelectorAll("button")];
    buttons.find((button) => button.ariaKeyShortcuts === event.key.toUpperCase())?.click();
  }

  await drawSample(ROUND * Math.max(1, Math.ceil(answers.length / ROUND)));
  addEventListener("keydown", pressButton, { signal });
  const gain = element(
    "section",
    { class: "card", "aria-live": "polite" },
    element("h2", "", "Gain in accuracy"),
    result,
    errors,
  );
  return [element("div", "spot-check", asking, gain)];
}
