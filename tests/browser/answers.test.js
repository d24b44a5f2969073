import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";

import { jsonLines, manyClasses, reviews, reviewWith } from "./batches.js";
import { eventually } from "./browser.js";
import { start } from "./session.js";

const question = async (tab) => (await tab.texts(".question .text"))[0];

/** Does `act`, and waits for another question or for none. */
async function answering(tab, act) {
  const asked = await question(tab);
  await act(asked);
  await eventually(async () => assert.notEqual(await question(tab), asked));
  await tab.see(/./);
}

/** Answers the first documents of the job's random sample through the API. */
async function answerSample(service, job, size, labelOf) {
  const { documents } = await service.get(`jobs/${job}/questions?purpose=audit&size=${size}`);
  await service.post(`jobs/${job}/answers`, { answers: documents.map((one) => ({ id: one.id, label: labelOf(one) })) });
}

test("questions are answered by keyboard, undone, and kept by the service for a second tab", async (t) => {
  const { tab, service, openTab } = await start(t);
  // Ids too long for a JavaScript number must come back digit for digit.
  const line = ({ text, scores }, row) =>
    `{"id": 1790000000000${100000 + row}, ${jsonLines([{ text, scores }]).slice(1)}`;
  await tab.visit("/");
  await tab.pick("posts.jsonl", reviews.map(line).join("\n"));
  await tab.press("Improve the labels");
  await tab.press("Answer questions");
  await tab.see("Which label is right?");
  const [{ id }] = (await service.get("jobs")).jobs;
  const labels = async () => (await service.get(`jobs/${id}/answers`)).answers.map(({ label }) => label);

  const first = await question(tab);
  await answering(tab, () => tab.keyboard.press("n"));
  assert.deepEqual(await labels(), [null]);
  await answering(tab, () => tab.keyboard.press("u"));
  assert.deepEqual([await question(tab), await labels()], [first, []]);
  const [, second] = await tab.texts(".choices bdi");
  await answering(tab, () => tab.keyboard.press("2"));
  assert.deepEqual(await labels(), [second]);

  const other = await openTab();
  await other.visit(`/#/jobs/${id}/improve`);
  await other.see("1 answer");
  await answering(other, () => other.keyboard.press("2"));
  await other.see("2 answers");
  const { total } = await service.get(`jobs/${id}/search?since=0&confirmed=false`);
  await other.see(`${total} other label`);
});

test("any of 250 classes is found by typing, and a new one is named", async (t) => {
  const { tab, service } = await start(t);
  const { id } = await service.run(manyClasses);
  await tab.visit(`/#/jobs/${id}/improve`);
  await answering(tab, () => tab.keyboard.type("/Topic 217\n"));
  await tab.see("Last answer: topic_217");
  await tab.keyboard.type("/refunds\n");
  assert.equal((await service.get(`jobs/${id}/answers`)).answers.length, 1);
  await answering(tab, () => tab.keyboard.press("Enter"));
  await tab.see("2 answers");
  assert.ok((await service.get(`jobs/${id}`)).classes.includes("refunds"));
  await answering(tab, () => tab.keyboard.type("/ref\n"));
  await tab.see("Last answer: refunds");
});

test("a double click answers one document", async (t) => {
  const { tab, service } = await start(t);
  const { id } = await service.run(reviews);
  await tab.visit(`/#/jobs/${id}/improve`);
  await answering(tab, () => tab.doubleClick("Cannot tell", () => tab.see("Last answer")));
  await setTimeout(300);
  assert.equal((await service.get(`jobs/${id}/answers`)).answers.length, 1);
});

test("a long text in a question is scrolled by keyboard, and says where it is cut", async (t) => {
  const { tab, service } = await start(t);
  const { id } = await service.run(reviews.slice(0, 6).map((review) => ({ ...review, text: review.text.repeat(400) })));
  await tab.visit(`/#/jobs/${id}/improve`);
  await tab.see(/20,000 of [\d,]+ characters are shown/);
  await tab.keyboard.press("PageDown");
  await eventually(async () => assert.ok(await tab.page.$eval(".question", (box) => box.scrollTop > 0)));
  await tab.press("Show more of the text");
  assert.ok((await question(tab)).length > 20_001);
});

test("the measured accuracy and the threshold stay on the overview", async (t) => {
  const { tab, service } = await start(t);
  const { id } = await service.run(reviews);
  await answerSample(service, id, 56, ({ text }) => reviewWith(text).truth);
  await tab.visit(`/#/jobs/${id}`);
  await tab.press("Measure it");
  for (let answered = 56; answered < 60; answered++) {
    await tab.see(`${answered} of 60`);
    assert.deepEqual(await tab.texts(".interval"), []);
    await answering(tab, (text) => tab.keyboard.press(reviewWith(text).truth === "negative" ? "1" : "2"));
  }
  await tab.see(/\+[\d.]+ points, with 95% certainty/);
  await tab.choose("How many must be right", "0.8");
  const { accuracy_after, threshold } = await service.get(`jobs/${id}/audit?precision=0.8`);
  await tab.see(threshold ? "are at least 80% right" : "does not yet show which labels are 80% right");

  await tab.visit(`/#/jobs/${id}`);
  await tab.see(`${Math.round(1000 * accuracy_after.value) / 10}%`, ".figure");
  await tab.see(/95% right/, ".stages");
  assert.deepEqual(await tab.texts("[role=alert]"), []);
});

test("a result that was measured as worse has a warning beside the download", async (t) => {
  const { tab, service } = await start(t);
  const { id } = await service.run(reviews, "skewed", { options: { class_priors: { negative: 0.1, positive: 0.9 } } });
  const { results } = await service.get(`jobs/${id}/results`);
  // One changed document and one other get the classifier's label. More would teach the job to undo its changes.
  const left = { true: 1, false: 1 };
  await answerSample(service, id, 60, (document) => {
    const { changed, original_label } = results.find((row) => row.id === document.id);
    return left[changed]-- > 0 ? original_label : null;
  });
  await tab.visit(`/#/jobs/${id}/documents`);
  await tab.see(/Before you download: .* less accurate/, "[role=alert]");
});

test("a job that changed nothing says why, and leads to the questions", async (t) => {
  const { tab, service } = await start(t);
  const { id } = await service.run(
    reviews.slice(0, 4).map(({ truth }, row) => ({ text: `only${row}`, predicted: truth })),
  );
  await tab.visit(`/#/jobs/${id}`);
  assert.doesNotMatch(await tab.see("Why no label changed"), /black.box|witness/i);
  await tab.press("A few answers from you can find those.");
  await tab.see("Which label is right?");
});
