// What the dashboard's tests share: a real server, and a browser that shows it.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, before } from "node:test";
import { launch, open, rootmesh } from "./browser.js";

/** @import { TestContext } from "node:test" */
/** @import { Locator, Page } from "playwright-core" */

export const TOKEN = "open-sesame";
export const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true };

/** Until the file `mended` exists, `mail` fails with its payload as the error. */
const HANDLERS = `
[handlers.mail]
command = ["sh", "-c", "test -e mended || { cat >&2; exit 1; }"]
[handlers.flaky]
command = ["sh", "-c", "echo >> tries; echo broke on try $(wc -l < tries) >&2; exit 1"]
attempts = 2
retry_on_error = true
[handlers.report]
command = "true"
schedule = { every = "1000h" }
`;

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

/**
 * Starts a server in a folder of its own, and opens its dashboard.
 * @param {TestContext} t
 * @param {string} flags
 * @param {object} [options] Those of `open`.
 */
export async function dashboard(t, flags, options, config = "") {
  const cwd = mkdtempSync(join(tmpdir(), "rootmesh-dashboard-"));
  writeFileSync(join(cwd, "mesh.toml"), config);
  const env = { ...process.env, ROOTMESH_ADMIN_TOKEN: TOKEN, RUST_LOG: "error,rootmesh::handler=off" };
  const words = ["serve", "--listen", "127.0.0.1:0", "--config", "mesh.toml", ...flags.split(" ")];
  const server = spawn(rootmesh, words, { cwd, env, stdio: ["ignore", "pipe", "inherit"] });
  // The signal comes when the test ends, even if one of its `after` hooks fails.
  t.signal.addEventListener("abort", () => {
    server.kill("SIGKILL");
    rmSync(cwd, { recursive: true, maxRetries: 5 });
  });
  const [line] = await once(createInterface(server.stdout), "line");
  const url = line.match(/http\S+/)[0];
  const page = await open(t, browser, url, options);
  await shows(page, "#leader", /Node/);
  return { page, server, url, cwd, mesh: async () => (await fetch(`${url}/mesh`)).json() };
}

/**
 * A dashboard with the token entered, whose server has a store and handlers that fail.
 * @param {TestContext} t
 * @param {object} [options] Those of `open`.
 */
export async function operator(t, options) {
  const { page, server, url, cwd } = await dashboard(t, "--workers 2 --store jobs.db", options, HANDLERS);
  await page.fill("#token", TOKEN);
  /** @type {(path: string, method?: string) => Promise<Response>} */
  const admin = (path, method) =>
    fetch(`${url}/admin/${path}`, { method, headers: { authorization: `Bearer ${TOKEN}` } });
  const jobs = async (query = "") => (await (await admin(`jobs?${query}`)).json()).jobs;
  /** @type {(path: string, body: string | Buffer, prefer: string) => Promise<string>} Gives the job's id. */
  const post = async (path, body, prefer) => {
    await (await fetch(`${url}/jobs/${path}`, { method: "POST", body, headers: { prefer } })).arrayBuffer();
    return (await jobs("limit=1"))[0].id;
  };
  return {
    page,
    server,
    admin,
    jobs,
    submit: (path, body = "") => post(path, body, "respond-async"),
    run: (path, body = "") => post(path, body, "respond-async, wait=60"),
    mend: () => writeFileSync(join(cwd, "mended"), ""),
    go: (fragment) => page.goto(`${url}/${fragment}`),
  };
}

/**
 * @param {Page} page
 * @param {string} selector
 * @param {string | RegExp} hasText
 */
export function shows(page, selector, hasText) {
  return page.locator(selector, { hasText }).first().waitFor();
}

/** @type {(page: Page, name: string) => Locator} */
export const button = (page, name) => page.getByRole("button", { name, exact: true });
/** @type {(page: Page, name: string) => Locator} */
export const link = (page, name) => page.getByRole("link", { name, exact: true });
/** @param {Locator} target */
export const hasFocus = (target) => target.evaluate((element) => element === document.activeElement);

/**
 * @param {Page} page
 * @param {Locator} target
 */
export async function tabTo(page, target) {
  for (let presses = 0; !(await hasFocus(target)); presses++) {
    assert.ok(presses < 40, `Tab does not reach ${target}`);
    await page.keyboard.press("Tab");
  }
}

/** @param {Page} page */
export async function assertFits(page) {
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), page.viewportSize().width);
}
