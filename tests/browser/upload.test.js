import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { test } from "node:test";

import { csv, jsonLines, reviews, reviewTable } from "./batches.js";
import { eventually } from "./browser.js";
import { start } from "./session.js";
import { workbook } from "./workbook.js";

const UPLOAD = /^POST \/v1\/uploads/;

test("a table goes in, and comes back with its own columns and a correction", async (t) => {
  const { tab } = await start(t);
  await tab.visit("/");
  await tab.pick("shops.csv", reviewTable);
  await tab.see(`${reviews.length} documents in 2 classes`);
  await tab.see("Café 1", ".first-rows");
  const guesses = await Promise.all(["text", "shop", "score_positive"].map((name) => tab.chosen(`Column ${name}`)));
  assert.deepEqual(guesses, ["text_column", "", "score_columns"]);
  await tab.press("Improve the labels");
  await tab.press("Documents");
  await tab.press("Change");
  await tab.press("positive");
  await tab.see("confirmed", "article");

  await tab.press("Download CSV");
  const [header, first, ...rest] = String(await tab.downloaded("shops-relabeled.csv"))
    .trimEnd()
    .split(/\r?\n/);
  assert.match(header, /^\uFEFFid,shop,text,score_negative,score_positive,label,confidence,original_label,changed/);
  assert.match(first, /^r-1,Café 0,.*,positive,1(\.0)?,negative,true,true/);
  assert.equal(rest.length, reviews.length - 1);
  for (const [format, extension, signature] of [
    ["Excel", "xlsx", "PK"],
    ["Parquet", "parquet", "PAR1"],
  ]) {
    await tab.press(`Download ${format}`);
    assert.ok(String(await tab.downloaded(`shops-relabeled.${extension}`)).startsWith(signature));
  }
});

test("a file that is refused shows its rows, and is mended without a second upload", async (t) => {
  const { tab, service } = await start(t);
  const rows = reviews.map(({ text, scores }, row) => [row % 2, text, text.toUpperCase(), ...Object.values(scores)]);
  await tab.visit("/");
  await tab.pick("tickets.csv", csv([["id", "first", "second", "score_negative", "score_positive"], ...rows]));
  assert.doesNotMatch(await tab.see(/./, "[role=alert]"), /_column/);
  await tab.see(reviews[0].text, ".first-rows");

  for (const [column, role] of [
    ["first", "text_column"],
    ["second", "text_column"],
    ["id", ""],
  ]) {
    await tab.choose(`Column ${column}`, role);
    await tab.see(/./);
  }
  await tab.see(`${reviews.length} documents`);
  assert.deepEqual(await tab.texts("[role=alert]"), []);
  await tab.press("Improve the labels");
  await tab.press("Documents");
  await tab.see(reviews[0].text, "article");
  await tab.see(reviews[0].text.toUpperCase(), "article");
  assert.equal(service.gateway.count(UPLOAD), 1);
});

test("a workbook's sheet and header row are shown, and can be changed", async (t) => {
  const { tab } = await start(t);
  const table = (count) => [["text", "predicted"], ...reviews.slice(0, count).map(({ text, truth }) => [text, truth])];
  await tab.visit("/");
  await tab.pick("months.xlsx", workbook({ May: table(20), June: [["Reviews of June"], ...table(30)] }));
  await tab.choose("Sheet", "May");
  await tab.see("20 documents");
  await tab.choose("Sheet", "June");
  await tab.see("30 documents");
  assert.equal(await (await tab.control("Header row", "input")).evaluate((input) => input.value), "2");
  await tab.type("Header row", "3\n");
  await tab.see(reviews[0].text, ".first-rows th");
  await tab.press("Guess again");
  await tab.see("30 documents");
});

test("a dropped file of JSON shows its first rows too, with the rare settings folded away", async (t) => {
  const { tab } = await start(t);
  await tab.visit("/");
  await tab.page.evaluate((content) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([content], "reviews.jsonl"));
    dispatchEvent(new DragEvent("drop", { dataTransfer, cancelable: true }));
  }, jsonLines(reviews));
  await tab.see(reviews[1].text, ".first-rows");
  assert.equal(await tab.chosen("Column text"), "text_column");
  assert.doesNotMatch(await tab.see("More settings"), /Kind of scores/);
});

test("a PDF and an old workbook are told what they are", async (t) => {
  const { tab } = await start(t);
  await tab.visit("/");
  await tab.pick("report.pdf", "%PDF-1.7\n");
  await tab.see(/PDF.*csv/, "[role=alert]");
  await tab.press("Choose another file");
  await tab.pick("old.xls", Buffer.from("d0cf11e0a1b11ae1".padEnd(1024, "0"), "hex"));
  await tab.see(/\.xls\b.*xlsx/, "[role=alert]");
});

test("a file that is put aside makes no job, whether it was being sent or started", async (t) => {
  const { tab, service } = await start(t);
  await tab.visit("/");
  const sending = service.gateway.hold(UPLOAD);
  await tab.pick("first.csv", reviewTable);
  await sending.reached;
  await tab.press("Choose another file");
  sending.release();

  await tab.pick("second.csv", reviewTable);
  await tab.see(`${reviews.length} documents`);
  const starting = service.gateway.hold(/^POST \/v1\/jobs/);
  await tab.press("Improve the labels");
  await starting.reached;
  await tab.press("Choose another file");
  starting.release();

  await tab.pick("third.csv", reviewTable);
  await tab.press("Improve the labels");
  await tab.see("Better labels", ".stages");
  const names = async () => (await service.get("jobs")).jobs.map((job) => job.metadata.name);
  await eventually(async () => assert.deepEqual(await names(), ["third.csv"]));
});

test("a file that is saved again after it was picked is still read", async (t) => {
  const { tab } = await start(t);
  await tab.visit("/");
  const path = await tab.pick("shops.csv", reviewTable);
  await tab.see(`${reviews.length} documents`);
  writeFileSync(path, "saved again");
  await tab.choose("Column id", "");
  await tab.see(`${reviews.length} documents`);
  await tab.press("Improve the labels");
  await tab.see("Better labels", ".stages");
});

test("a file that is saved again before it could be sent is not blamed on the service", async (t) => {
  const { tab, service } = await start(t);
  await tab.visit("/");
  const { key } = service.createKey("acme");
  const path = await tab.pick("shops.csv", reviewTable);
  await tab.control("API key", "input");
  writeFileSync(path, `${reviewTable}\n`);
  await tab.type("API key", `${key}\n`);
  // Chromium refuses to read such a file, and Firefox reads what is there now.
  await tab.see(/changed or moved after you chose it|documents in 2 classes/);
});

test("a cut download says so, and the error goes with the next success", async (t) => {
  const { tab, service } = await start(t);
  await tab.visit(`/#/jobs/${(await service.run(reviews)).id}`);
  service.gateway.cut(/columns=all/);
  await tab.press("Download CSV");
  await tab.see("The download was cut off", "[role=alert]");
  await tab.press("Download CSV");
  await tab.downloaded("batch-relabeled.csv");
  assert.deepEqual(await tab.texts("[role=alert]"), []);
});
