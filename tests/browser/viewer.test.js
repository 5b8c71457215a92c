// The trace viewer, as its user drives it with a mouse and keys.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { drawn } from "./browser.js";
import { COLOURS, SMALL_RING, command, folder, painted, seek, text, view, viewTrace } from "./viewer.js";

test("the keyboard steps through the run", async (t) => {
  const page = await view(t, SMALL_RING);
  assert.equal(await text(page, "#facts"), "4 nodes · 4 links · 10 messages, 4 announcements · simulated · seed 0");
  const moves = [
    ["Home", 0],
    ["ArrowLeft", 0],
    ["ArrowRight", 1],
    ["Shift+ArrowRight", 11],
    ["ArrowLeft", 10],
    ["End", 18],
  ];
  for (const [key, step] of moves) {
    await page.keyboard.press(key);
    assert.match(await text(page, "#position"), new RegExp(`step ${step} of 18`), key);
  }
  for (let step = 0; step < 4; step++) await page.keyboard.press("ArrowLeft");
  assert.match(await text(page, "#inspector"), /Node 1 receives a message from 4 and becomes the leader\./);
});

test("the slider moves messages along their links, and playing reaches the end", async (t) => {
  const page = await view(t, SMALL_RING);
  await seek(page, 3.1);
  assert.equal(await text(page, "#network-note"), "1 message in flight");
  const early = await painted(page, "#network", COLOURS.firstKind);
  await seek(page, 3.9);
  const late = await painted(page, "#network", COLOURS.firstKind);
  assert.ok(late.position.x > early.position.x + 50, "from 4 up to 1");
  assert.ok(late.position.y < early.position.y - 50, "from 4 up to 1");
  await page.selectOption("#speed", "16");
  await page.click("#play");
  await page.getByText("time 8.00 · step 18 of 18").waitFor();
  assert.equal(await text(page, "#play"), "Play");
});

test("a click on a message shows its fields and the chain that caused it", async (t) => {
  const page = await view(t, SMALL_RING);
  await seek(page, 3.5);
  await page.click("#network", await painted(page, "#network", COLOURS.firstKind));
  assert.match(
    await text(page, "#inspector"),
    /From 4 to 1\..*candidate\s+1\s.*3 → 4.*2 → 3.*1 → 2.*begins as 1 starts/s,
  );
  await page.getByRole("button", { name: "token 2 → 3" }).click();
  assert.match(await text(page, "#inspector"), /From 2 to 3\./);
  assert.match(await text(page, "#position"), /time 1\.00/);
});

test("a click on a line of the space-time diagram selects its message", async (t) => {
  const page = await view(t, SMALL_RING);
  const { width, height } = await page.locator("#spacetime").boundingBox();
  await drawn(page);
  await page.click("#spacetime", { position: { x: 39 + ((width - 57) * 5.5) / 8, y: 8 + (height - 36) / 2 } });
  assert.match(await text(page, "#inspector"), /announce.*From 2 to 3\./s);
});

test("the leader is marked, and a click on it shows its state at each moment", async (t) => {
  const page = await view(t, SMALL_RING);
  assert.equal(await text(page, "#outcome"), "Leader: 1");
  await page.click("#network", await painted(page, "#network", COLOURS.leader));
  assert.match(await text(page, "#inspector"), /Node 1.*It has not decided.*is_candidate\s+true.*next → 2/s);
  await page.keyboard.press("End");
  assert.match(await text(page, "#inspector"), /It is the leader/);
});

test("filters by kind and by node hold in both drawings and for the keyboard", async (t) => {
  const page = await view(t, SMALL_RING);
  await page.getByRole("button", { name: "token 10" }).click();
  assert.equal(await text(page, "#spacetime-note"), "0 messages, 4 announcements");
  assert.equal(await text(page, "#network-note"), "0 messages in flight");
  await page.keyboard.press("ArrowRight");
  assert.match(await text(page, "#position"), /step 14 of/);
  await page.keyboard.press("Escape");
  await page.fill("#node-filter", "2");
  await page.keyboard.press("Enter");
  assert.equal(await text(page, "#spacetime-note"), "3 messages, 2 announcements");
  await page.keyboard.press("Home");
  await page.keyboard.press("ArrowRight");
  assert.match(await text(page, "#position"), /step 2 of/);
  await page.keyboard.press("Escape");
  assert.equal(await text(page, "#spacetime-note"), "10 messages, 4 announcements");
  assert.equal(await page.inputValue("#node-filter"), "");
});

test("the tree of GHS is marked, on a run from threads", async (t) => {
  const page = await view(t, "elect ghs --topology torus:3x3");
  await page.keyboard.press("End");
  assert.match(await text(page, "#legend"), /tree, weight 8/);
  assert.ok((await painted(page, "#network", COLOURS.tree)).count > 500);
  assert.equal((await painted(page, "#network", COLOURS.wrong)).count, 0);
});

test("a wrong run opens at its violation, which is marked", async (t) => {
  const page = await view(t, "elect lelann --topology ring:4 --unordered --seed 6", { status: 1 });
  const { violation } = JSON.parse(readFileSync(join(folder, "run.jsonl"), "utf8").trim().split("\n").at(-1));
  assert.equal(await text(page, "#outcome"), `Violation: ${violation}`);
  assert.ok((await text(page, "#inspector")).includes(violation));
  for (const canvas of ["#network", "#spacetime"]) assert.ok((await painted(page, canvas, COLOURS.wrong)).count > 20);
});

test("a trace without times, as the checker writes it, goes by its steps", async (t) => {
  command(`${SMALL_RING} --trace timed.jsonl`);
  const timed = readFileSync(join(folder, "timed.jsonl"), "utf8");
  writeFileSync(join(folder, "steps.jsonl"), timed.replace('"sim"', '"check"').replaceAll(/"time":[\d.]+,/g, ""));
  const page = await viewTrace(t, "steps.jsonl");
  assert.match(await text(page, "#facts"), /found by the checker/);
  await seek(page, 7);
  assert.equal(await text(page, "#position"), "step 7 of 18");
});

test("names stay text", async (t) => {
  const name = "</script><img src=x onerror=alert(1)><!--<script>{data}&amp;";
  writeFileSync(join(folder, "names.csv"), `source,target\n${name},b\nb,c\n`);
  const page = await view(t, "elect tree --topology names.csv");
  assert.equal(await text(page, "#outcome"), `Leader: ${name}`);
  await page.click("#outcome");
  assert.equal(await text(page, "#inspector h2"), `Node ${name}`);
  assert.equal(await page.locator("img").count(), 0);
});

test("large ids keep every digit", async (t) => {
  const page = await view(
    t,
    "elect lelann --topology ring:2 --ids 18446744073709551615,18446744073709551614 --delays unit",
  );
  assert.equal(await text(page, "#outcome"), "Leader: 18446744073709551614");
  assert.match(await text(page, "#inspector"), /token[^\n]*\n\w+: 18446744073709551614/);
});

test("a hub's long lists are cut, and say by how much", async (t) => {
  const page = await view(t, "elect ghs --topology star:131 --order ascending --runner sim");
  await page.fill("#node-filter", "1");
  assert.match(await text(page, "#inspector"), /, … 30 more\]/);
});

test("the smallest networks open, also on a narrow dark screen", async (t) => {
  for (const topology of ["ring:1", "ring:2", "path:1", "path:2", "star:5", "complete:5"]) {
    const options = { colorScheme: "dark", viewport: { width: 400, height: 700 } };
    const page = await view(t, `elect echo-extinction --topology ${topology} --runner sim`, options);
    assert.ok((await painted(page, "#network", COLOURS.leader)).count > 20, topology);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 400);
  }
});

test("754 nodes and over 100,000 events can be stepped through, zoomed and traced back", async (t) => {
  const page = await view(t, "elect echo-extinction --topology random:754,9000 --runner sim");
  const [, drawnCount, all] = (await text(page, "#spacetime-note"))
    .replaceAll(",", "")
    .match(/(\d+) of (\d+)/)
    .map(Number);
  assert.ok(all > 100_000, `${drawnCount} of ${all}`);
  assert.ok(drawnCount < all, `${drawnCount} of ${all}`);
  await page.keyboard.press("End");
  assert.ok((await text(page, "#position")).endsWith(` of ${(all + 754).toLocaleString("en")}`));
  await page.locator("#inspector ol button").first().click();
  assert.match(await text(page, "#inspector"), /The chain begins as 1 starts/);
  await page.fill("#node-filter", "377");
  await page.hover("#spacetime");
  const filtered = await text(page, "#spacetime-note");
  assert.match(filtered, /^\d+ messages, \d+ announcements?$/);
  await page.mouse.wheel(0, -1000);
  await page.locator("#spacetime-note", { hasNotText: filtered }).waitFor();
  await page.click("#spacetime-fit");
  assert.equal(await text(page, "#spacetime-note"), filtered);
  assert.ok((await page.locator("*").count()) < 1500, "the page does not grow with the events");
});
