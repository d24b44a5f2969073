import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";

import { reviews } from "./batches.js";
import { eventually } from "./browser.js";
import { start } from "./session.js";

const few = reviews.slice(0, 10);

test("a double click on Cancel does not retry, and Enter twice does not delete", async (t) => {
  const { tab, service } = await start(t, { flags: ["--role", "api"] });
  const { id } = await service.run(few);
  await tab.visit(`/#/jobs/${id}`);
  await tab.see("Waiting for its turn");
  await tab.doubleClick("Cancel", () => tab.control("Retry"));
  await (await tab.control("Delete")).focus();
  await tab.keyboard.press("Enter");
  await tab.control("Not now");
  await tab.keyboard.press("Enter");
  await setTimeout(300);
  assert.equal((await service.get(`jobs/${id}`)).status, "canceled");

  await tab.press("Retry");
  await tab.see("Waiting for its turn");
  await tab.press("Delete");
  await tab.control("Not now");
  await tab.press("Delete");
  await tab.see("No jobs yet");
  await tab.visit(`/#/jobs/${id}`);
  await tab.see("no such job", "[role=alert]");
});

test("an idle list gains new jobs, names their parent, and is searched", async (t) => {
  const { tab, service } = await start(t, { viewport: { width: 360, height: 700 } });
  await tab.visit("/");
  await tab.see("No jobs yet");
  const { id } = await service.run(few, "Tickets of May");
  await service.post(`jobs/${id}/rerun`, { metadata: { name: "Second try" } });
  await tab.see(`rerun of job ${id.slice(-8)}`);
  await tab.see(String(new Date().getFullYear()), "time");
  await tab.type("Search jobs", "tickets");
  await eventually(async () => assert.deepEqual(await tab.texts("td > a"), ["Tickets of May"]));
});

test("a job opens at its top, and Back finds the place in the list", async (t) => {
  const { tab, service } = await start(t, { viewport: { width: 1000, height: 400 } });
  for (let number = 0; number < 8; number++) await service.run(few, `batch ${number}`);
  const scrolled = () => tab.page.evaluate(() => Math.round(scrollY));
  await tab.visit("/");
  await (await tab.control("batch 0")).scrollIntoView();
  const place = await scrolled();
  await tab.press("batch 0");
  await tab.see("batch 0", "h1");
  assert.deepEqual([place > 300, await scrolled()], [true, 0]);
  await tab.page.evaluate(() => history.back());
  await tab.see("batch 7");
  assert.equal(await scrolled(), place);
});

test("the first key says where the earlier jobs went, and the header names the tenant", async (t) => {
  const { tab, service } = await start(t);
  await service.run(few, "earlier");
  await tab.visit("/");
  await tab.see("Tenant default", "header");
  const { key, said } = service.createKey("acme");
  assert.match(said, /relabel keys create default/);
  await tab.type("API key", "wrong\n");
  await tab.see("unknown or revoked");
  await tab.type("API key", `${key}\n`);
  await tab.see("Tenant acme", "header");
  await tab.see(/No jobs yet[^]*belong to the tenant “default”/);

  await tab.press("Forget key");
  await tab.type("API key", `${service.createKey("default").key}\n`);
  await tab.control("earlier");
});

test("a service that has gone away is said to be unreachable", async (t) => {
  const { tab, service } = await start(t);
  await tab.visit(`/#/jobs/${(await service.run(few)).id}`);
  await service.stop();
  await tab.press("Documents");
  await tab.see("cannot be reached", "[role=alert]");
});
