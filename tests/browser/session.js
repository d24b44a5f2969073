// A service on a free loopback port, and real Chromium looking at it.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

import { chromium } from "playwright-core";

const BINARY = process.env.RELABEL_BIN ?? "target/release/relabel";

export const reviews = readFileSync("examples/reviews.jsonl", "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

export function launchBrowser() {
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  // No name resolves, so the browser can reach nothing but the service.
  const args = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  return chromium.launch({ executablePath, args });
}

export async function startService(...flags) {
  const data = mkdtempSync(join(tmpdir(), "relabel-"));
  const command = ["serve", "--listen", "127.0.0.1:0", "--data-dir", data, ...flags];
  const child = spawn(BINARY, command, { stdio: ["ignore", "ignore", "pipe"] });
  const url = await new Promise((resolve, reject) => {
    child.on("error", reject).on("exit", () => reject(new Error("the service did not start")));
    createInterface(child.stderr).on("line", (line) => line.replace(/listening on ([^"]+)/, (_, url) => resolve(url)));
  });
  return {
    url,
    createKey: () => execFileSync(BINARY, ["keys", "create", "acme", "--data-dir", data], { stdio: "pipe" }).toString(),
    async stop() {
      if (child.kill("SIGKILL")) await once(child, "exit");
      rmSync(data, { recursive: true, force: true });
    },
  };
}

/** A page that fails the test if it throws, breaks its content security policy, or calls another host. */
export async function openPage(test, browser, service, options = {}) {
  const page = await browser.newPage({ baseURL: service.url, ...options });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on(
    "console",
    (message) => /Content.Security.Policy|Trusted/i.test(message.text()) && faults.push(message.text()),
  );
  page.on("request", (request) => request.url().includes(service.url) || faults.push(request.url()));
  test.after(async () => {
    await page.close();
    await service.stop();
    assert.deepEqual(faults, []);
  });
  return page;
}
