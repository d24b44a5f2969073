import assert from "node:assert/strict";
import { test } from "node:test";

import { encodable, jsonLines, reviews } from "./batches.js";
import { eventually } from "./browser.js";
import { start } from "./session.js";

const shows = (tab, selector, texts) => eventually(async () => assert.deepEqual(await tab.texts(selector), texts));

test("the example's moves lead to their documents, which have the words shown", async (t) => {
  const { tab, service } = await start(t);
  await tab.visit("/");
  await tab.press("Run the example");
  await tab.see("What moved");
  const [{ id, summary }] = (await service.get("jobs")).jobs;
  await tab.see(`${summary.changed} changed`, ".figure");
  const [move] = await tab.texts(".move a");
  const words = await tab.page.$eval(".move .words", (row) => [...row.children].map((badge) => badge.textContent));
  const [from, to] = move.split(" → ");
  const { results } = await service.get(`jobs/${id}/search?original_label=${from}&label=${to}&limit=100`);
  const texts = results.map((row) => row.text);
  assert.equal(words.length, 8);
  for (const word of words) assert.match(texts.join("\n"), new RegExp(`\\b${word.replace(" ", "\\W+")}\\b`, "i"));

  await tab.press(move);
  await shows(tab, "article .text", texts.slice(0, 20));
  const marks = results.slice(0, 20).flatMap((row) => row.marks.map(({ start, end }) => row.text.slice(start, end)));
  await shows(tab, "article mark", marks);
});

test("a class's documents are counted, and their text is searched", async (t) => {
  const { tab, service } = await start(t);
  const { id } = await service.run(reviews);
  const { results } = await service.get(`jobs/${id}/results`);
  const positive = reviews.filter((_, row) => results[row].label === "positive").map((review) => review.text);
  await tab.visit(`/#/jobs/${id}`);
  await tab.press("positive");
  await tab.see(`1–20 of ${positive.length} documents`);
  await tab.press("Next");
  await shows(tab, "article .text", positive.slice(20, 40));
  await tab.type("Search", "BATTERY");
  const found = positive.filter((text) => /battery/i.test(text));
  await shows(tab, "article .text", found);
  await shows(tab, "article mark", found.join().match(/battery/gi));
  assert.ok((await tab.texts("option")).includes(`positive (${found.length})`));
  await tab.page.reload();
  await shows(tab, "article .text", found);
});

test("a doubtful label is corrected in its place, and taken back", async (t) => {
  const { tab, service } = await start(t);
  const { id } = await service.run(reviews);
  const [{ id: doubtful, rival }] = (await service.get(`jobs/${id}/search?order=confidence`)).results;
  const answers = async () => (await service.get(`jobs/${id}/answers`)).answers;
  await tab.visit(`/#/jobs/${id}/documents?show=doubtful`);
  await tab.press("Change");
  await tab.see("Which label is right?");
  await tab.keyboard.press("2");
  await tab.see("confirmed", "article:first-of-type");
  assert.deepEqual(await answers(), [{ id: doubtful, label: rival }]);
  await tab.press("Take back");
  await tab.see("sure", "article:first-of-type");
  assert.deepEqual(await answers(), []);
});

test("a long text opens at its evidence, and an emoji is marked", async (t) => {
  const { tab, service } = await start(t);
  const mood = ({ truth }) => (truth === "positive" ? "👍" : "👎");
  const documents = reviews.map((review) => ({ ...review, text: review.text + mood(review) }));
  const long = { id: "long", text: `${"𝒜 - ".repeat(2000)}👍`, scores: { negative: 0.4, positive: 0.6 } };
  await tab.visit(`/#/jobs/${(await service.run([long, ...documents])).id}/documents`);
  await shows(tab, "article:first-of-type mark", ["👍"]);
  await tab.see("600 of 8,001 characters are shown");
});

test("a job with an encoder shows the documents nearest in meaning, which can be corrected", async (t) => {
  const { tab, service } = await start(t);
  await tab.visit("/");
  await tab.pick("words.jsonl", jsonLines(encodable));
  await tab.press("More settings");
  await tab.choose("Language model", "minilm");
  await tab.see("120 documents");
  await tab.press("Improve the labels");
  await tab.press("Documents");
  await tab.see("Closest in meaning");
  const [{ id, summary }] = (await service.get("jobs")).jobs;
  assert.equal(summary.encoder, "minilm");

  await tab.page.$eval(".nearest", (details) => (details.open = true));
  const { results } = await service.get(`jobs/${id}/results/0/nearest?limit=3`);
  assert.equal(results.length, 3);
  await shows(
    tab,
    "article:first-of-type .neighbour .text",
    results.map((row) => row.text),
  );
  await (await tab.control("Confirm", ".neighbour button")).click();
  await tab.see("confirmed", ".neighbour");
  assert.deepEqual((await service.get(`jobs/${id}/answers`)).answers, [{ id: results[0].id, label: results[0].label }]);
});

test("where meaning alone changed a label, the nearest documents are shown unasked", async (t) => {
  const { tab, service } = await start(t);
  const documents = Array.from({ length: 200 }, (_, row) => {
    const [side, noise] = [row % 2 ? 1 : -1, (dimension) => Math.sin((row + 1) ** 2 * (dimension + 1)) / 3];
    const margin = row % 7 ? 0.3 : -0.05;
    const scores = { left: 0.5 - side * margin, right: 0.5 + side * margin };
    return { text: `only${row}`, vector: [0, 1, 2, 3, 4, 5].map((dimension) => side + noise(dimension)), scores };
  });
  await tab.visit(`/#/jobs/${(await service.run(documents)).id}/documents?show=changed`);
  await tab.see(/only\d+/, "article:first-of-type .neighbour");
  await tab.choose("Show", "");
  await tab.see("of 200 documents");
  assert.equal(await tab.page.$eval("article:nth-of-type(2) .nearest", (details) => details.open), false);
});

test("markup in a text, an id, a class or a file's name stays text", async (t) => {
  const { tab } = await start(t);
  const markup = '<img src="x" onerror="document.title=1"><b>bold</b> &amp;';
  const documents = reviews.map(({ id, text, scores }) => ({
    id: id + markup,
    text: markup + text,
    scores: { [`no${markup}`]: scores.negative, [`yes${markup}`]: scores.positive },
  }));
  await tab.visit("/");
  await tab.pick("<b>name.jsonl", jsonLines(documents));
  const steps = [
    ["Improve the labels", ".chart"],
    ["Documents", "article"],
    ["Improve", ".question"],
    ["Measure", ".choices"],
  ];
  await tab.see(markup, ".first-rows");
  for (const [control, place] of steps) {
    await tab.press(control);
    await tab.see(markup, place);
    await tab.see("<b>name.jsonl", "h1");
    assert.deepEqual(await tab.texts("main img, main b"), [], control);
  }
});
