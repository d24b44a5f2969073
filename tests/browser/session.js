// What every test starts from: a service of its own, and a tab on it.

import assert from "node:assert/strict";
import { after } from "node:test";

import { launchBrowser, Tab } from "./browser.js";
import { startService } from "./service.js";

const browser = await launchBrowser();
after(() => browser.close());

/** The test fails if a tab throws or breaks its content security policy. */
export async function start(test, { flags, viewport } = {}) {
  const [service, tabs] = [await startService(flags), []];
  test.after(async () => {
    const faults = tabs.flatMap((tab) => tab.faults);
    for (const tab of tabs) await tab.close();
    await service.stop();
    assert.deepEqual(faults, []);
  });
  async function openTab() {
    tabs.push(await Tab.open(browser, service.gateway.url, viewport));
    return tabs.at(-1);
  }
  return { service, tab: await openTab(), openTab };
}
