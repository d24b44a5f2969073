import assert from "node:assert/strict";
import { test } from "node:test";

import { jsonLines, reviews } from "./batches.js";
import { start } from "./session.js";

test("an adapter is named with a file, gains a batch, is rolled back and is deleted", async (t) => {
  const { tab, service } = await start(t);
  await tab.visit("/");
  await tab.pick("monday.jsonl", jsonLines(reviews.slice(0, 150)));
  await tab.type("Adapter", "reviews");
  await tab.press("Improve the labels");
  await tab.see("Better labels", ".stages");
  await tab.press("reviews");
  await tab.press("Add a batch");
  await tab.see("the next batch of reviews");
  await tab.pick("tuesday.jsonl", jsonLines(reviews.slice(150)));
  await tab.press("Improve the labels");
  await tab.see("Better labels", ".stages");

  await tab.press("Adapters");
  await tab.see("Last batch");
  await tab.press("reviews");
  await tab.see(/Version 2[^]*in use[^]*Version 1/);
  await tab.press("Use version 1");
  await tab.see(/Held at[^]*Version 1[^]*in use/);
  const { versions, current } = await service.get("adapters/reviews");
  assert.equal(current, versions[1].job);
  await tab.press("Follow the newest");
  await tab.see(`learned from ${reviews.length} documents`);

  await tab.press("Jobs");
  await tab.see(/tuesday.jsonl[^]*adapter reviews[^]*monday.jsonl/);
  assert.equal((await service.get("jobs?q=reviews")).jobs.length, 2);
  await tab.visit("/#/adapters/reviews");
  await tab.press("Delete");
  await tab.control("Not now");
  await tab.press("Delete");
  await tab.see("No adapters yet");
});
