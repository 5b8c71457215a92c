// What the viewer's tests share: making a run's page, and reading what it shows.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before } from "node:test";
import { pathToFileURL } from "node:url";
import { drawn, launch, open, rootmesh } from "./browser.js";

export const COLOURS = {
  leader: "#ffc83d",
  tree: "#5cc29a",
  wrong: "#d1242f",
  link: "#bcc5d1",
  core: "#0b5d44",
  lost: "#dde2e9",
  down: "#4b5565",
  timer: "#0b8a6f",
  darkTimer: "#3fd0ae",
  coin: "#a86b00",
  cut: "#b0249c",
  firstKind: "#2f7de1",
};
/** The ids 1 to 4 rise along the ring, so the token of 1 goes all the way round. */
export const SMALL_RING = "elect chang-roberts --topology ring:4 --order ascending --delays unit";

export const folder = mkdtempSync(join(tmpdir(), "viewer-"));
let browser;
before(async () => (browser = await launch()));
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

export function command(line, status = 0) {
  const result = spawnSync(rootmesh, line.split(" "), { cwd: folder, encoding: "utf8" });
  assert.equal(result.status, status, result.stderr);
  return result.stdout;
}

/** Notes the discs and texts of each canvas's latest frame, which tell where things are drawn. */
function recordDrawing() {
  const pens = CanvasRenderingContext2D.prototype;
  const notes = {
    scale: (canvas) => Object.assign(canvas, { discs: [], texts: [] }),
    arc: (canvas, x, y, radius) => canvas.discs.push({ x, y, radius }),
    fillText: (canvas, text) => canvas.texts.push(text),
    drawImage: (canvas, backdrop) => (canvas.backdropTexts = backdrop.texts),
  };
  for (const [name, note] of Object.entries(notes)) {
    const own = pens[name];
    pens[name] = function (...values) {
      note(this.canvas, ...values);
      own.apply(this, values);
    };
  }
}

/** Opens the page of a trace, with the browser offline. */
export async function viewTrace(t, trace, options = {}) {
  command(`view ${trace} -o run.html`);
  const page = await open(t, browser, "about:blank", { offline: true, ...options });
  await page.addInitScript(recordDrawing);
  await page.goto(pathToFileURL(join(folder, "run.html")).href);
  return page;
}

/** Opens the page of the run that `line` makes. */
export function view(t, line, { status = 0, ...options } = {}) {
  command(`${line} --trace run.jsonl`, status);
  return viewTrace(t, "run.jsonl", options);
}

/** The records of the last run's trace. */
export function records() {
  return readFileSync(join(folder, "run.jsonl"), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

/** The `discs` and `texts` on a canvas, and the `backdropTexts`, which do not change with the time. */
export async function drawing(page, canvas) {
  await drawn(page);
  return page.locator(canvas).evaluate(({ discs, texts, backdropTexts }) => ({ discs, texts, backdropTexts }));
}

export async function text(page, selector) {
  await drawn(page);
  return page.locator(selector).innerText();
}

/** The number of a canvas's pixels that have this colour, and the position of their centre. */
export async function painted(page, canvas, colour) {
  await drawn(page);
  return page.locator(canvas).evaluate((canvas, colour) => {
    const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const wanted = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
    let [count, x, y] = [0, 0, 0];
    for (let pixel = 0; pixel < data.length / 4; pixel++) {
      if (data[4 * pixel + 3] < 200 || wanted.some((value, at) => Math.abs(data[4 * pixel + at] - value) > 3)) continue;
      [count, x, y] = [count + 1, x + (pixel % width), y + Math.floor(pixel / width)];
    }
    return { count, position: { x: x / count, y: y / count } };
  }, colour);
}

export async function seek(page, time) {
  await page.locator("#slider").evaluate((slider, time) => {
    slider.value = time;
    slider.dispatchEvent(new Event("input"));
  }, time);
}
