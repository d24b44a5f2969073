import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { promisify } from "node:util";

import { reviews, reviewTable } from "./batches.js";
import { start } from "./session.js";

/** Runs in the page. Gives each text whose contrast is under the 4.5:1 of WCAG AA, in either colour scheme. */
function faintTexts() {
  const brush = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  function luminance(layers) {
    for (brush.fillStyle of layers) brush.fillRect(0, 0, 1, 1);
    const linear = (share) => (share <= 0.04045 ? share / 12.92 : ((share + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = [...brush.getImageData(0, 0, 1, 1).data].map((level) => linear(level / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  }
  const backdrop = (node) => (node ? [...backdrop(node.parentElement), getComputedStyle(node).backgroundColor] : []);
  const hasText = (node) => [...node.childNodes].some((child) => child instanceof Text && child.data.trim());
  function isFaint(node) {
    const [ink, paper] = [luminance([getComputedStyle(node).color]), luminance(backdrop(node))];
    return (Math.max(ink, paper) + 0.05) / (Math.min(ink, paper) + 0.05) < 4.5;
  }
  const texts = [...document.querySelectorAll("body *")].filter((node) => node.checkVisibility() && hasText(node));
  return ["dark", "light"].flatMap((scheme) => {
    document.documentElement.style.colorScheme = scheme;
    return texts.filter(isFaint).map((node) => `${scheme}: ${node.textContent}`);
  });
}

test("every screen fits 320 pixels, is legible, and speaks the user's words", async (t) => {
  const { tab, service } = await start(t, { viewport: { width: 320, height: 640 } });
  const { id } = await service.run(reviews, "a_long_name_without_any_space_in_it.xlsx", { adapter: "reviews" });
  async function check(screen) {
    assert.ok(await tab.page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), screen);
    const heights = await tab.page.$$eval("header a", (links) => links.map((link) => link.offsetHeight));
    assert.ok(Math.max(...heights) < 30, screen);
    assert.deepEqual(await tab.page.evaluate(faintTexts), [], screen);
  }
  const tabs = ["", "/documents", "/improve", "/measure"].map((name) => `/#/jobs/${id}${name}`);
  for (const screen of [...tabs, "/#/adapters", "/#/adapters/reviews", "/"]) {
    await tab.visit(screen);
    await check(screen);
    assert.doesNotMatch((await tab.texts("main"))[0], /black.box|witness|_column|known_label/i);
  }
  await tab.pick("shops.csv", reviewTable);
  await tab.see("2 classes");
  await check("a file");
  await tab.visit("/docs");
  await check("/docs");
});

test("/docs shows every operation with a curl line that works, and links to the schemas", async (t) => {
  const { tab, service } = await start(t);
  await tab.visit("/docs");
  const spec = await (await fetch(`${service.gateway.url}/openapi.json`)).json();
  const operations = Object.values(spec.paths).flatMap(Object.values);
  for (const { summary } of operations) await tab.see(summary);
  const lines = (await tab.texts("pre")).filter((text) => text.startsWith("curl "));
  assert.equal(lines.length, operations.length);

  const [submit] = await tab.texts('[id="post-/v1/jobs"] pre');
  const { stdout } = await promisify(execFile)("sh", ["-c", `${submit} --noproxy '*'`]);
  assert.equal((await service.get(`jobs/${JSON.parse(stdout).id}`)).status, "succeeded");

  await tab.press("POST/v1/jobsSubmit a batch");
  await tab.press("JobRequest");
  await tab.see("source_documents", "#JobRequest");
});
