// The trace viewer tells what `elect` and `check` tell.

import assert from "node:assert/strict";
import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { repository } from "./browser.js";
import { COLOURS, command, drawing, folder, painted, records, text, view, viewTrace } from "./viewer.js";

async function press(page, key, times = 1) {
  for (let time = 0; time < times; time++) await page.keyboard.press(key);
}

test("the step that is the violation is marked, though others follow it", async (t) => {
  command("elect chang-roberts --topology ring:4 --order ascending --delays unit --trace run.jsonl");
  const lines = records();
  lines.push({ ...lines.pop(), leader: null, violation: "it went wrong", violation_step: 16 });
  writeFileSync(join(folder, "wrong.jsonl"), lines.map((line) => JSON.stringify(line)).join("\n"));
  const page = await viewTrace(t, "wrong.jsonl");
  assert.match(await text(page, "#inspector"), /^Step 16.*Violation: it went wrong/s);
  assert.ok((await painted(page, "#network", COLOURS.wrong)).count > 20);
  const { width } = await page.locator("#spacetime").boundingBox();
  const { x } = (await painted(page, "#spacetime", COLOURS.wrong)).position;
  assert.ok(Math.abs(x - (39 + ((width - 57) * lines[16].time) / 8)) < 4);
  await press(page, "End");
  assert.doesNotMatch(await text(page, "#inspector"), /Violation/);
  assert.equal((await painted(page, "#network", COLOURS.wrong)).count, 0);
});

test("a counterexample has the steps of check, and says which message overtook which", async (t) => {
  const report = command("check lelann --topology ring:3 --unordered --json --trace run.jsonl", 1);
  const { steps } = JSON.parse(report);
  const page = await viewTrace(t, "run.jsonl");
  assert.equal(await text(page, "#inspector h2"), `Step ${records().at(-1).violation_step}`);
  const overtakings = steps.filter((step) => step.includes("ahead of")).length;
  assert.ok(overtakings > 0);
  assert.equal((await text(page, "#inspector")).match(/overtakes the earlier/g).length, overtakings);
  await press(page, "Home");
  for (const [index, step] of steps.entries()) {
    await press(page, "ArrowRight");
    const told = await text(page, "#inspector");
    assert.match(told, new RegExp(`^Step ${index + 1}\\s+Node ${step.split(" ")[1]} `));
    const [, later, earlier] = step.match(/receives (\S+ \S+) .*ahead of the earlier (\S+ \d+\))/) ?? [];
    assert.ok(later ? told.includes(`${later} overtakes the earlier ${earlier}.`) : !told.includes("overtakes"), told);
  }
  await page.locator("#inspector h3:text('Overtakes') + ol button").first().click();
  assert.match(await text(page, "#inspector"), /Overtaken by/i);
});

test("a run on threads has the counts of elect, and the step numbers of its trace", async (t) => {
  const report = command("elect franklin --topology ring:6 --json --trace run.jsonl");
  const { messages, announcements } = JSON.parse(report);
  const page = await viewTrace(t, "run.jsonl");
  assert.ok((await text(page, "#facts")).includes(`${messages} messages, ${announcements} announcements`));
  const [{ nodes }, ...steps] = records().slice(0, -1);
  await press(page, "Home");
  for (const { node } of steps) {
    await press(page, "ArrowRight");
    assert.ok((await text(page, "#inspector > p:first-of-type")).startsWith(`Node ${nodes[node].name} `));
  }
});

test("GHS shows its fragments, levels, cores and rejected links as they come, and its tree at the end", async (t) => {
  const page = await view(t, "elect ghs --topology complete:4 --delays unit");
  const inked = async (colour) => (await painted(page, "#network", colour)).count;
  await press(page, "Home");
  assert.deepEqual([await inked(COLOURS.tree), await inked(COLOURS.core)], [0, 0]);
  assert.match(await text(page, "#legend"), /rejected/);
  const [{ nodes }, ...steps] = records();
  const first = steps.findIndex(({ sketch }) => sketch?.marks?.some(({ mark }) => mark === "rejected"));
  await press(page, "ArrowRight", first);
  const plain = await inked(COLOURS.link);
  await press(page, "ArrowRight");
  assert.ok((await inked(COLOURS.link)) < plain, "half a link has turned into dots");
  assert.ok((await inked(COLOURS.core)) > 100);
  const { label, group } = steps[first].sketch;
  assert.ok((await drawing(page, "#network")).texts.includes(label));
  await page.fill("#node-filter", nodes[steps[first].node].name);
  assert.match(await text(page, "#inspector"), new RegExp(`${label}\\s+group ${group}.*→ \\d, rejected`, "s"));
});

test("a node that has lost is shown so", async (t) => {
  const page = await view(t, "elect echo --topology path:3 --order ascending --initiators 1 --runner sim");
  await press(page, "Home");
  const before = (await painted(page, "#network", COLOURS.lost)).count;
  await press(page, "End");
  assert.ok((await painted(page, "#network", COLOURS.lost)).count > before + 500);
  await page.fill("#node-filter", "3");
  assert.match(await text(page, "#inspector"), /It has lost/);
});

test("right-to-left names leave the sender to the left of the arrow", async (t) => {
  writeFileSync(join(folder, "rtl.csv"), "source,target\nחיפה,عمان\n");
  const page = await view(t, "elect tree --topology rtl.csv --delays unit");
  await press(page, "End");
  await text(page, "#inspector");
  const lefts = await page
    .locator("#inspector ol button")
    .first()
    .evaluate((button) => {
      const route = [...button.childNodes].find((node) => node.data?.includes("→"));
      return [...route.data.matchAll(/\p{L}+|→/gu)].map(({ index }) => {
        const range = new Range();
        range.setStart(route, index);
        range.setEnd(route, index + 1);
        return range.getBoundingClientRect().left;
      });
    });
  assert.ok(lefts[0] < lefts[1], String(lefts));
  assert.ok(lefts[1] < lefts[2], String(lefts));
});

test("names are cut between characters, the leader goes by its name, and small weights keep their digits", async (t) => {
  const family = "👨‍👩‍👧";
  writeFileSync(join(folder, "small.csv"), `source,target,weight\n${family.repeat(30)},b,0.00012\nb,c,3e-9\n`);
  const page = await view(t, "elect ghs --topology small.csv --delays unit");
  await press(page, "End");
  const { texts } = await drawing(page, "#network");
  for (const wanted of [`${family.repeat(19)}…`, "0.00012", "3e-9"]) assert.ok(texts.includes(wanted), wanted);
  assert.ok((await drawing(page, "#spacetime")).texts.includes(`${family.repeat(13)}…`));
  assert.match(await text(page, "#legend"), /weight 0\.000120003/);
  const leader = (await text(page, "#outcome")).replace("Leader: ", "");
  assert.match(leader, /^[bc]$/);
  await page.fill("#node-filter", "1");
  assert.match(await text(page, "#inspector"), new RegExp(`It has decided for ${leader}\\.`));
});

test("a trace of the first release opens", async (t) => {
  copyFileSync(join(repository, "tests/fixtures/trace-v1.jsonl"), join(folder, "run.jsonl"));
  const page = await viewTrace(t, "run.jsonl");
  await press(page, "End");
  assert.match(await text(page, "#outcome"), /^Leader: /);
  assert.equal(await text(page, "#inspector h2"), `Step ${records().length - 2}`);
});
