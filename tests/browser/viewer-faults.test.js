// The trace viewer on runs with timers, coins and faults.

import assert from "node:assert/strict";
import { test } from "node:test";
import { COLOURS, command, drawing, painted, records, seek, text, view, viewTrace } from "./viewer.js";

const RAFT = "elect raft --topology complete:3 --crash leader@1000 --restart leader@2200";
const BULLY = "elect bully --topology complete:5 --order ascending --partition 1,2@600..2000";

const inked = async (page, canvas, colour) => (await painted(page, canvas, colour)).count;
const told = (page) => text(page, "#inspector > p:first-of-type");

/** Goes to the first step of the trace that passes `wanted`, and returns it with its node's name. */
async function goTo(page, wanted) {
  const [{ nodes }, ...steps] = records();
  const index = steps.findIndex(wanted);
  await page.evaluate((count) => {
    for (const key of ["Home", ...Array(count).fill("ArrowRight")]) {
      document.dispatchEvent(new KeyboardEvent("keydown", { key }));
    }
  }, index + 1);
  return { ...steps[index], name: nodes[steps[index].node].name };
}

test("Raft's terms, crash and restart are those of elect, and N and P go from one to the next", async (t) => {
  const { terms, leader } = JSON.parse(command(`${RAFT} --json --trace run.jsonl`));
  const [first, last] = [terms[0], terms.at(-1)];
  const page = await viewTrace(t, "run.jsonl");
  assert.equal(await text(page, "#outcome"), `Leader: ${leader}, in term ${last.term}`);
  for (const { term, leader, at } of terms) {
    const entry = `Term ${term}: ${leader} leads\nfrom tick ${at.toLocaleString("en")}`;
    assert.ok((await text(page, "#inspector")).includes(entry), entry);
  }
  assert.ok((await drawing(page, "#spacetime")).backdropTexts.includes(`term ${last.term}`));
  assert.ok((await inked(page, "#spacetime", COLOURS.down)) === 0, "what is to come is veiled");

  await page.keyboard.press("n");
  assert.match(await told(page), new RegExp(`^Node ${first.leader} .* and becomes the leader`));
  assert.ok((await drawing(page, "#network")).texts.includes(`term ${first.term}`));
  const up = await inked(page, "#network", COLOURS.down);
  await page.keyboard.press("n");
  assert.equal(await told(page), `Node ${first.leader} crashes while it leads.`);
  assert.match(await text(page, "#position"), /^tick 1000 /);
  assert.ok((await inked(page, "#network", COLOURS.down)) > up + 300);
  const lane = await inked(page, "#spacetime", COLOURS.down);
  await page.click("#inspector button:has-text('restarts')");
  assert.equal(await told(page), `Node ${first.leader} restarts and enters term ${first.term}.`);
  assert.ok((await inked(page, "#network", COLOURS.down)) < up + 100);
  assert.ok((await inked(page, "#spacetime", COLOURS.down)) > lane + 100, "the dotted lane is now in the past");
  await page.keyboard.press("p");
  assert.match(await told(page), new RegExp(`^Node ${last.leader} .* and becomes the leader`));
  await page.fill("#node-filter", String(first.leader));
  assert.match(await text(page, "#inspector"), /It is down\./);
});

test("a time-out tells its coin and its new timer, whose arc then runs down", async (t) => {
  const page = await view(t, RAFT);
  const { name, coins, timers, time } = await goTo(page, ({ event }) => event?.kind === "timeout");
  assert.equal(await told(page), `Node ${name} times out on election and enters term 1.`);
  const lines = `Draws ${coins[0].value}, from 0 to 2.*Sets election to ${timers[0].ticks} ticks`;
  assert.match(await text(page, "#inspector"), new RegExp(lines, "s"));
  assert.ok((await inked(page, "#network", COLOURS.coin)) > 10);
  assert.ok((await inked(page, "#spacetime", COLOURS.coin)) > 10);
  await page.fill("#node-filter", name);
  const due = (time * 64 + timers[0].ticks).toLocaleString("en");
  assert.match(await text(page, "#inspector"), new RegExp(`election: \\d+ ticks from step \\d+, due at tick ${due}`));
  await page.keyboard.press("Escape");
  await seek(page, 1);
  const full = await inked(page, "#network", COLOURS.timer);
  await seek(page, 250);
  const left = await inked(page, "#network", COLOURS.timer);
  assert.ok(left > 0, `${left} of ${full}`);
  assert.ok(left < 0.75 * full, `${left} of ${full}`);
});

test("a partition cuts its links while it lasts, and the messages that it loses are crossed out", async (t) => {
  const page = await view(t, BULLY, { status: 1 });
  const losses = records().filter(({ event }) => event?.kind === "loss").length;
  assert.ok((await text(page, "#facts")).includes(`, ${losses} lost · 1 partition`));
  assert.equal((await text(page, "#inspector")).match(/^\d leads/gm).slice(0, 2).join(), "5 leads,2 leads");
  await seek(page, 599);
  assert.equal(await inked(page, "#network", COLOURS.cut), 0);
  await goTo(page, ({ event }) => event?.kind === "partition");
  assert.equal(await told(page), "A partition cuts off 1, 2.");
  const cut = await inked(page, "#network", COLOURS.cut);
  assert.ok(cut > 200);
  const { name } = await goTo(page, ({ event }) => event?.kind === "loss");
  assert.equal(await told(page), `A message from 5 to ${name} is lost at a partition.`);
  assert.ok((await inked(page, "#network", COLOURS.cut)) > cut);
  assert.ok((await inked(page, "#spacetime", COLOURS.cut)) > 0);
  await page.click("#inspector h3:text('Lost') + ol button");
  assert.match(await text(page, "#inspector"), /Lost at a partition, in step \d+\./);
  await page.fill("#node-filter", "1");
  assert.match(await text(page, "#inspector"), /It is cut off from 3, 4, 5\./);
  await page.keyboard.press("Escape");
  await page.keyboard.press("End");
  assert.equal(await inked(page, "#network", COLOURS.cut), 0);
});

test("a run on threads goes by its ticks, and an anonymous one shows its coins", async (t) => {
  const timed = await view(t, "elect raft --topology complete:3 --runner threads --crash leader@0");
  await goTo(timed, ({ event }) => event?.kind === "crash");
  assert.match(await told(timed), /crashes while it leads/);
  assert.match(await text(timed, "#position"), /^tick [1-9]\d\d/);
  const page = await view(t, "elect itai-rodeh --topology ring:4 --runner threads");
  const { coins } = await goTo(page, () => true);
  assert.match(await text(page, "#facts"), /^4 anonymous nodes/);
  assert.ok((await text(page, "#inspector")).includes(`Draws ${coins[0].value}, from 0 to 3`));
});

test("a counterexample with a false time-out opens at its violation, on a dark phone too", async (t) => {
  const phone = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true, colorScheme: "dark" };
  const page = await view(t, "check bully --topology complete:3 --timeouts 1", { status: 1, ...phone });
  assert.match(await text(page, "#inspector"), /becomes the leader\.\s+Violation/);
  assert.match(await text(page, "#position"), /^step \d+ of/);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
  assert.ok((await inked(page, "#spacetime", COLOURS.darkTimer)) > 10);
  await page.locator("#inspector h3:text('Leaders') + ol button").first().tap();
  assert.doesNotMatch(await text(page, "#inspector"), /Violation/);
  await goTo(page, ({ event }) => event?.kind === "timeout");
  assert.match(await told(page), /^Node \d times out early on /);
});

test("a counterexample lists as faults the losses and early time-outs that check tells of", async (t) => {
  for (const budgets of ["--losses 2", "--timeouts 1"]) {
    const { steps } = JSON.parse(command(`check bully --topology complete:3 ${budgets} --json --trace run.jsonl`, 1));
    const paidFor = steps.flatMap((step, index) => (/early|the link loses/.test(step) ? `step ${index + 1}` : []));
    const page = await viewTrace(t, "run.jsonl");
    assert.deepEqual((await text(page, "#inspector h3:text('Faults') + ol")).match(/step \d+/g), paidFor);
  }
});
