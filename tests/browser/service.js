// The real service on a free loopback port, behind a gateway that can hold up or cut its answers.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

const BINARY = process.env.RELABEL_BIN ?? "target/release/relabel";
/** With `PAGE_FROM_SOURCE=1`, the page's files are read from src/web, so a change to them needs no build. */
const SOURCE = process.env.PAGE_FROM_SOURCE && "src/web";
const PAGES = { "/": "index.html", "/docs": "docs.html" };
const ENVIRONMENT = {
  ...process.env,
  RELABEL_ENCODERS__DEFAULT: "none",
  RELABEL_ENCODERS__OFFLINE: "true",
  RELABEL_ENCODERS__MODELS__MINILM__FOLDER: "tests/stored/encoder",
};

async function startGateway(target) {
  const [seen, traps] = [[], []];
  const server = createServer(async (asked, reply) => {
    const line = `${asked.method} ${asked.url}`;
    const file = PAGES[asked.url] ?? /^\/assets\/([\w/-]+\.(js|css))$/.exec(asked.url)?.[1];
    if (SOURCE && file) {
      reply.setHeader("content-type", `text/${file.split(".")[1].replace("js", "javascript")}`);
      return reply.end(readFileSync(join(SOURCE, file)));
    }
    seen.push(line);
    const trap = traps.find(({ pattern, isSpent }) => !isSpent && pattern.test(line));
    trap?.spring();
    await trap?.released;
    const passed = request(target + asked.url, { method: asked.method, headers: asked.headers, agent: false });
    passed.on("error", () => reply.destroy());
    passed.on("response", (answer) => {
      reply.writeHead(answer.statusCode, answer.headers);
      if (!trap?.cuts) answer.pipe(reply);
      else answer.once("data", (bytes) => reply.write(bytes.subarray(0, 100), () => reply.destroy()));
    });
    asked.pipe(passed);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    /** How many of the browser's requests, written as `METHOD PATH`, have matched. */
    count: (pattern) => seen.filter((line) => pattern.test(line)).length,
    /** Holds the next request that matches until `release` is called. */
    hold(pattern) {
      const trap = { pattern };
      trap.reached = new Promise((resolve) => (trap.spring = () => resolve((trap.isSpent = true))));
      trap.released = new Promise((resolve) => (trap.release = resolve));
      traps.push(trap);
      return trap;
    },
    /** Ends the answer to the next request that matches after its first bytes. */
    cut(pattern) {
      Object.assign(this.hold(pattern), { cuts: true }).release();
    },
    close: () => server.close().closeAllConnections(),
  };
}

export async function startService(flags = []) {
  const data = mkdtempSync(join(tmpdir(), "relabel-"));
  const command = ["serve", "--listen", "127.0.0.1:0", "--data-dir", data, ...flags];
  const child = spawn(BINARY, command, { env: ENVIRONMENT, stdio: ["ignore", "ignore", "pipe"] });
  const url = await new Promise((resolve, reject) => {
    child.on("error", reject).on("exit", () => reject(new Error("the service did not start")));
    createInterface(child.stderr).on("line", (line) => line.replace(/listening on ([^"]+)/, (_, url) => resolve(url)));
  });
  const gateway = await startGateway(url);

  /** Calls the API as a program would, and waits for the work that this starts. */
  async function call(method, path, body) {
    const headers = { prefer: `wait=${flags.includes("api") ? 0 : 60}`, "content-type": "application/json" };
    const response = await fetch(`${url}/v1/${path}`, { method, headers, body: JSON.stringify(body) });
    const answer = await response.json();
    assert.ok(response.ok, answer.detail);
    return answer;
  }

  return {
    gateway,
    get: (path) => call("GET", path),
    post: (path, body) => call("POST", path, body),
    run: (documents, name = "batch", more = {}) => call("POST", "jobs", { documents, metadata: { name }, ...more }),
    createKey(tenant) {
      const { stdout, stderr } = spawnSync(BINARY, ["keys", "create", tenant, "--data-dir", data], {
        encoding: "utf8",
      });
      return { key: stdout.trim(), said: stderr };
    },
    async stop() {
      gateway.close();
      if (child.kill("SIGKILL")) await once(child, "exit");
      rmSync(data, { recursive: true, force: true });
    },
  };
}
