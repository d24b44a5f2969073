// Debian's Chromium, or its Firefox with `TEST_BROWSER=firefox`, and what a person does in one of its tabs.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";

import puppeteer from "puppeteer-core";

const PATIENCE_MILLISECONDS = 30_000;
const POLL_MILLISECONDS = 50;

/** No name resolves in either browser, so it reaches nothing but the service. */
export function launchBrowser() {
  const find = (program) => execFileSync("which", [program], { encoding: "utf8" }).trim();
  if (process.env.TEST_BROWSER === "firefox") {
    const extraPrefsFirefox = { "network.dns.disabled": true, "browser.download.alwaysOpenPanel": false };
    return puppeteer.launch({ browser: "firefox", executablePath: find("firefox-esr"), extraPrefsFirefox });
  }
  const args = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  // Chromium does not start as root with its sandbox.
  if (process.getuid?.() === 0) args.push("--no-sandbox");
  return puppeteer.launch({ executablePath: find("chromium"), args });
}

/** Tries `check` until it throws nothing, and gives what it returns. */
export async function eventually(check) {
  for (const deadline = Date.now() + PATIENCE_MILLISECONDS; ; await setTimeout(POLL_MILLISECONDS)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export class Tab {
  /** What the page has thrown, and what its content security policy has stopped. */
  faults = [];
  folder = mkdtempSync(join(tmpdir(), "relabel-files-"));

  static async open(browser, origin, viewport = { width: 1200, height: 800 }) {
    const tab = new Tab();
    const downloadBehavior = { policy: "allow", downloadPath: tab.folder };
    const page = await (await browser.createBrowserContext({ downloadBehavior })).newPage();
    page.on("pageerror", (error) => tab.faults.push(error.message));
    await page.evaluateOnNewDocument(() =>
      addEventListener("securitypolicyviolation", (event) => reportError(new Error(event.violatedDirective))),
    );
    await page.setViewport(viewport);
    return Object.assign(tab, { page, origin, keyboard: page.keyboard });
  }

  async close() {
    await this.page.browserContext().close();
    rmSync(this.folder, { recursive: true });
  }

  /** Loads the page afresh. */
  async visit(address) {
    await this.page.goto("about:blank");
    await this.page.goto(this.origin + address);
    await this.see(/./);
  }

  /** The text of each element that the selector finds. */
  texts = (selector) => this.page.$$eval(selector, (nodes) => nodes.map((node) => node.textContent));

  /** Waits until the view is there, nothing in it is busy, and an element shows `expected`. */
  see = (expected, selector = "main, dialog") =>
    eventually(async () => {
      const shown = await this.page.$$eval(selector, (nodes) => nodes.map((node) => node.innerText).join("\n"));
      assert.ok(
        expected instanceof RegExp ? expected.test(shown) : shown.includes(expected),
        `${expected} in ${shown}`,
      );
      assert.equal(await this.page.$("[aria-busy]"), null);
      return shown;
    });

  /** The first control that can be used and has this name. */
  control = (name, selector = "button, a, summary") =>
    eventually(async () => {
      const found = await this.page.evaluateHandle(
        (name, selector) => {
          const shown = (node) => (node.querySelector(":scope > kbd + bdi") ?? node).textContent;
          const nameOf = (node) => node.ariaLabel ?? shown(node.labels?.[0]?.firstChild ?? node);
          const all = [...(document.querySelector("dialog") ?? document).querySelectorAll(selector)];
          return all.find((node) => nameOf(node) === name && node.checkVisibility() && !node.disabled);
        },
        name,
        selector,
      );
      return found.asElement() ?? assert.fail(`no control is named "${name}"`);
    });

  press = (name, options) => eventually(async () => (await this.control(name)).click(options));
  choose = async (name, value) => (await this.control(name, "select")).select(value);
  chosen = async (name) => (await this.control(name, "select")).evaluate((list) => list.value);

  /** A double click whose second half comes once the page has answered the first, as it does on a quick machine. */
  async doubleClick(name, answered) {
    const point = await (await this.control(name)).clickablePoint();
    await this.page.mouse.click(point.x, point.y);
    await answered();
    await this.page.evaluate(({ x, y }) => {
      document
        .elementFromPoint(x, y)
        .dispatchEvent(new MouseEvent("click", { detail: 2, bubbles: true, cancelable: true }));
    }, point);
  }

  async type(name, text) {
    const box = await this.control(name, "input");
    await box.evaluate((input) => (input.focus(), input.select()));
    await this.keyboard.type(text);
  }

  /** Saves a file and picks it. Gives its path. */
  async pick(name, content) {
    const path = join(this.folder, name);
    writeFileSync(path, content);
    await (await this.page.waitForSelector("input[type=file]")).uploadFile(path);
    return path;
  }

  downloaded = (name) =>
    eventually(() => {
      const path = join(this.folder, name);
      assert.ok(statSync(path).size > 0 && !existsSync(`${path}.part`));
      return readFileSync(path);
    });
}
