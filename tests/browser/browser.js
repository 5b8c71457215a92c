// What browser tests share: headless Chromium, and the path of the rootmesh command.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const repository = fileURLToPath(new URL("../..", import.meta.url));
export const rootmesh = resolve(repository, process.env.CARGO_TARGET_DIR ?? "target", "debug/rootmesh");

/** Starts $CHROMIUM, or else the `chromium` on the PATH. */
export function launch() {
  const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  assert.ok(executablePath, "there is no chromium on the PATH; install it, or set CHROMIUM");
  const args = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
  ];
  return chromium.launch({ executablePath, args });
}

/**
 * Opens `url` for the test `t`, which then fails if the page throws, or logs an error that `expected` does not match.
 * The other `options` are Playwright's.
 */
export async function open(t, browser, url, { expected, ...options } = {}) {
  const page = await browser.newPage({ viewport: { width: 1400, height: 800 }, ...options });
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.stack));
  page.on("console", (message) => {
    if (message.type() === "error" && !expected?.test(message.text())) errors.push(message.text());
  });
  t.after(async () => {
    await page.close();
    assert.deepEqual(errors, []);
  });
  await page.goto(url);
  return page;
}

/** Waits until the page has drawn what has happened so far. */
export function drawn(page) {
  return page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
}
