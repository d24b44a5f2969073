import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";

import { launchBrowser, openPage, reviews, startService } from "./session.js";

const browser = await launchBrowser();
after(() => browser.close());

async function visit(t, { flags = [], ...options } = {}) {
  const service = await startService(...flags);
  const page = await openPage(t, browser, service, options);
  await page.goto("/");
  return { page, service };
}

const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
const follow = (page, name) => page.getByRole("link", { name, exact: true }).click();
const see = (page, text) => page.getByText(text).first().waitFor();
const jobPath = (page) => `/v1/jobs/${/jobs\/([\w-]+)/.exec(page.url())[1]}`;
const results = async (page, query) =>
  (await (await page.request.get(`${jobPath(page)}/results?${query}`)).json()).results;

async function runExample(page) {
  await press(page, "Run the example");
  await see(page, "Labels changed");
}

async function drop(page, name, content) {
  const dataTransfer = await page.evaluateHandle(
    ([name, content]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([content], name));
      return transfer;
    },
    [name, content],
  );
  await page.locator(".drop").dispatchEvent("drop", { dataTransfer });
}

test("the example's changes are charted, filtered, marked and downloaded", async (t) => {
  const { page } = await visit(t);
  await see(page, "No jobs yet");
  await runExample(page);
  const moved = await results(page, "original_label=positive&label=negative");
  assert.equal(await page.locator(".figure").first().innerText(), `${(await results(page, "changed=true")).length}`);

  await follow(page, "positive → negative");
  await page.locator("article mark").first().waitFor();
  while ((await page.locator("article").count()) < moved.length) {
    const shown = await page.locator("article").count();
    await press(page, "Show more documents");
    await page.locator("article").nth(shown).waitFor();
  }
  const texts = moved.map((row) => reviews.find((review) => review.id === row.id).text);
  assert.deepEqual(await page.locator("article .text").allTextContents(), texts);
  await page.getByLabel("To", { exact: true }).selectOption("positive");
  await see(page, "No document made this move.");

  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Download CSV")]);
  assert.equal(download.suggestedFilename(), "reviews-relabeled.csv");
  assert.equal(
    readFileSync(await download.path(), "utf8")
      .trim()
      .split("\n").length,
    reviews.length + 1,
  );
});

test("a dropped table is explained, mended by choosing a column, and adapted", async (t) => {
  const { page } = await visit(t);
  const quoted = (text) => `"${text.replaceAll('"', '""')}"`;
  const rows = reviews.map(({ text, scores }) => [quoted(text), quoted(text.toUpperCase()), ...Object.values(scores)]);
  await drop(page, "tickets.csv", ["first,second,score_negative,score_positive", ...rows].join("\n"));
  assert.match(await page.getByRole("alert").innerText(), /text_column/);
  assert.ok(await page.getByRole("button", { name: "Adapt the labels" }).isDisabled());

  await page.getByLabel("Text column").selectOption("first");
  await see(page, "score_negative, score_positive");
  await press(page, "Adapt the labels");
  await see(page, "Labels changed");
  await follow(page, "Jobs");
  await page.getByRole("link", { name: "tickets.csv" }).waitFor();
});

test("markup in a text, an id, a class or a file's name stays text", async (t) => {
  const { page } = await visit(t);
  const markup = '<img src="x" onerror="document.title=1"><b>bold</b> &amp;';
  const documents = reviews.map(({ id, text, scores }) => ({
    id: id + markup,
    text: markup + text,
    scores: { [`no${markup}`]: scores.negative, [`yes${markup}`]: scores.positive },
  }));
  await drop(page, "<b>name.jsonl", documents.map((document) => JSON.stringify(document)).join("\n"));
  await press(page, "Adapt the labels");
  await page.getByRole("heading", { name: "<b>name.jsonl", level: 1 }).waitFor();
  const places = { Overview: ".chart", Changes: ".text", "To review": ".text", "Spot check": ".question" };
  for (const [tab, place] of Object.entries(places)) {
    await follow(page, tab);
    await page.locator("[aria-current]", { hasText: tab }).waitFor();
    assert.ok((await page.locator(place).first().textContent()).includes(markup), tab);
    assert.equal(await page.locator("main img, main b").count(), 0, tab);
  }
});

test("a spot check by keyboard survives a reload, gives the service's estimate, and reruns", async (t) => {
  const { page } = await visit(t);
  // Ids too long for a JavaScript number must come back digit for digit.
  const line = ({ text, scores }, row) =>
    `{"id": 1790000000000${100000 + row}, ${JSON.stringify({ text, scores }).slice(1)}`;
  await drop(page, "posts.jsonl", reviews.map(line).join("\n"));
  await press(page, "Adapt the labels");
  await follow(page, "Spot check");
  const rows = await results(page, "");
  const asked = Math.min(40, rows.filter((row) => row.changed).length);

  await see(page, `1 of ${asked}`);
  await page.keyboard.press("n");
  await page.reload();
  await see(page, `2 of ${asked}`);
  await page.keyboard.press("u");
  let fixed = 0;
  for (let answered = 0; answered < asked; answered++) {
    assert.equal(await page.locator(".interval").count(), 0);
    const text = await page.locator(".question").textContent();
    const position = reviews.findIndex((review) => review.text === text);
    fixed += rows[position].label === reviews[position].truth;
    await page.keyboard.press(reviews[position].truth === "negative" ? "1" : "2");
  }
  await see(page, `${fixed} fixed, ${asked - fixed} broken`);

  const first = jobPath(page);
  await press(page, "Rerun with these answers");
  await see(page, "Labels changed");
  assert.notEqual(jobPath(page), first);
});

test("a waiting job is canceled, retried and deleted", async (t) => {
  const { page } = await visit(t, { flags: ["--role", "api"] });
  await press(page, "Run the example");
  await see(page, "Waiting for its turn");
  await press(page, "Cancel");
  await press(page, "Retry");
  await see(page, "Waiting for its turn");
  const address = page.url();
  await press(page, "Delete");
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await see(page, "No jobs yet");
  await page.goto(address);
  assert.match(await page.getByRole("alert").innerText(), /no such job/);
});

test("a key is asked for until it is right", async (t) => {
  const { page, service } = await visit(t);
  await see(page, "No jobs yet");
  const key = service.createKey().trim();
  await page.reload();
  await page.getByRole("textbox", { name: "API key" }).fill("wrong");
  await page.keyboard.press("Enter");
  await see(page, "unknown or revoked");
  await page.getByRole("textbox", { name: "API key" }).fill(key);
  await page.keyboard.press("Enter");
  await runExample(page);
  await press(page, "Forget key");
  await see(page, "needs an API key");
});

test("a service that has gone away is said to be unreachable", async (t) => {
  const { page, service } = await visit(t);
  await runExample(page);
  await service.stop();
  await follow(page, "Changes");
  assert.match(await page.getByRole("alert").innerText(), /cannot be reached/);
});

test("nothing overflows a narrow, dark screen", async (t) => {
  const { page } = await visit(t, { viewport: { width: 360, height: 700 }, colorScheme: "dark" });
  const overflows = () => page.evaluate(() => document.documentElement.scrollWidth > innerWidth);
  await runExample(page);
  for (const tab of ["Overview", "Changes", "To review", "Spot check"]) {
    await follow(page, tab);
    await page.locator("[aria-current]", { hasText: tab }).waitFor();
    assert.equal(await overflows(), false, tab);
  }
  await follow(page, "Jobs");
  await page.getByRole("table").waitFor();
  assert.equal(await overflows(), false);
  assert.match(await page.evaluate(() => getComputedStyle(document.body).backgroundColor), /^rgb\(\d\d, \d\d, \d\d\)/);
});

test("/docs shows every operation of the spec, and links to the schemas", async (t) => {
  const { page } = await visit(t);
  await follow(page, "API");
  const spec = await (await page.request.get("/openapi.json")).json();
  for (const { summary } of Object.values(spec.paths).flatMap(Object.values)) await see(page, summary);
  await page.getByText("Submit a batch", { exact: true }).click();
  await follow(page, "JobRequest");
  await page.locator("#JobRequest").getByText("source_documents").first().waitFor();
});
