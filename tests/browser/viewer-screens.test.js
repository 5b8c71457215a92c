// The trace viewer on phones, and with more nodes than there is room for.

import assert from "node:assert/strict";
import { test } from "node:test";
import { drawn } from "./browser.js";
import { COLOURS, SMALL_RING, drawing, painted, records, text, view } from "./viewer.js";

const phone = (width, height) => ({ viewport: { width, height }, hasTouch: true, isMobile: true });

/** Moves fingers over the screen, each from its first point to its second. */
async function swipe(page, ...fingers) {
  const screen = await page.context().newCDPSession(page);
  for (let tenth = 0; tenth <= 10; tenth++) {
    const touchPoints = fingers.map(([from, to], id) => {
      return { id, x: from.x + ((to.x - from.x) * tenth) / 10, y: from.y + ((to.y - from.y) * tenth) / 10 };
    });
    await screen.send("Input.dispatchTouchEvent", { type: tenth === 0 ? "touchStart" : "touchMove", touchPoints });
    await drawn(page);
  }
  await screen.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
}

/** The centres of the network's first nodes that are in view. Nodes are drawn before any other disc. */
async function places(page, count) {
  return (await drawing(page, "#network")).discs.slice(0, count);
}

const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
/** The shortest distance between the nodes in view, which grows with the zoom. */
async function closest(page) {
  const { discs } = await drawing(page, "#network");
  const apart = discs.flatMap((a) => discs.map((b) => distance(a, b))).filter((length) => length > 0);
  return Math.min(...apart);
}

test("a phone on its side shows both drawings and the controls at once, even under a violation", async (t) => {
  for (const [line, status] of [
    ["elect ghs --topology random:14,22 --runner sim", 0],
    ["check lelann --topology ring:3 --unordered", 1],
  ]) {
    const page = await view(t, line, { status, ...phone(844, 390) });
    for (const canvas of ["#network", "#spacetime"]) {
      const { x, y, width, height } = await page.locator(canvas).boundingBox();
      assert.ok(width > 250, `${canvas} is ${width} by ${height}`);
      assert.ok(height > 190, `${canvas} is ${width} by ${height}`);
      assert.ok(x + width <= 844);
      assert.ok(y + height <= (await page.locator("footer").boundingBox()).y);
    }
    const size = await page.evaluate(() => [document.body.scrollWidth, document.body.scrollHeight]);
    assert.deepEqual(size, [844, 390]);
  }
});

test("two fingers zoom, one then drags, and a tap picks", async (t) => {
  const page = await view(t, "elect ghs --topology torus:6x6 --runner sim", phone(390, 844));
  await page.evaluate(() => document.dispatchEvent(new KeyboardEvent("keydown", { key: "Home" })));
  const box = await page.locator("#network").boundingBox();
  const at = (across, down = 0) => ({ x: box.x + box.width / 2 + across, y: box.y + box.height / 2 + down });
  const whole = await closest(page);
  await swipe(page, [at(0, -30), at(0, -60)], [at(0, 30), at(0, 60)]);
  const zoomed = await closest(page);
  assert.ok(zoomed > 1.95 * whole, `${whole}, then ${zoomed}`);
  assert.equal(await text(page, "#inspector h2"), "Before the first step");

  const centre = { x: box.width / 2, y: box.height / 2 };
  const [node] = (await places(page, 36)).sort((a, b) => distance(a, centre) - distance(b, centre));
  await swipe(page, [at(0), at(30, -50)]);
  const moved = { x: node.x + 30, y: node.y - 50 };
  assert.ok((await places(page, 36)).some((place) => distance(place, moved) < 1));
  assert.equal(await page.evaluate(() => scrollY), 0);

  await page.touchscreen.tap(box.x + moved.x, box.y + moved.y);
  assert.match(await text(page, "#inspector h2"), /^Node \d+$/);
  await page.tap("#network-fit");
  assert.equal(await closest(page), whole);
});

test("a finger on a drawing that is not zoomed scrolls the page", async (t) => {
  const page = await view(t, SMALL_RING, phone(390, 700));
  await drawn(page);
  await swipe(page, [
    { x: 200, y: 450 },
    { x: 200, y: 250 },
  ]);
  assert.ok((await page.evaluate(() => scrollY)) > 100);
});

test("buttons and keys zoom and move the drawing that was last pointed at", async (t) => {
  const page = await view(t, "elect lelann --topology ring:12 --delays unit");
  await page.click("#outcome");
  await page.keyboard.press("Home");
  const whole = await closest(page);
  await page.click("#network-in");
  const [zoomed, leader] = [await closest(page), await painted(page, "#network", COLOURS.leader)];
  assert.ok(zoomed > 1.5 * whole, "the selected node stays in view");
  assert.ok(leader.count > 20, "the selected node stays in view");
  await page.keyboard.press("+");
  assert.ok((await closest(page)) > 1.5 * zoomed);
  const before = await places(page, 1);
  for (const key of "sd") await page.keyboard.press(key);
  assert.notDeepEqual(await places(page, 1), before);
  await page.keyboard.press("0");
  assert.equal(await closest(page), whole);

  const all = await text(page, "#spacetime-note");
  await page.hover("#spacetime");
  await page.keyboard.press("+");
  assert.notEqual(await text(page, "#spacetime-note"), all);
  assert.equal(await closest(page), whole);
  await page.keyboard.press("-");
  assert.equal(await text(page, "#spacetime-note"), all);
});

test("Esc clears the selection, also from within the node box", async (t) => {
  const page = await view(t, SMALL_RING);
  await page.click("#outcome");
  await page.keyboard.press("Escape");
  assert.equal(await text(page, "#inspector h2"), "Step 18");
  await page.fill("#node-filter", "2");
  assert.equal(await text(page, "#inspector h2"), "Node 2");
  await page.keyboard.press("Escape");
  assert.equal(await text(page, "#inspector h2"), "Step 18");
});

test("no node covers another, and the closest can each be picked", async (t) => {
  for (const [topology, count] of [
    ["tree:1000", 1000],
    ["random:300,330", 300],
    ["hypercube:6", 64],
  ]) {
    const page = await view(t, `elect echo-extinction --topology ${topology} --runner sim`);
    await page.keyboard.press("Home");
    const nodes = await places(page, count);
    assert.equal(nodes.length, count);
    const gaps = nodes.map((a) => Math.min(...nodes.filter((b) => b !== a).map((b) => distance(a, b))));
    const least = Math.min(...gaps);
    assert.ok(least > 2 * nodes[0].radius, `${topology} has nodes ${least} pixels apart`);
    const { x, y } = await page.locator("#network").boundingBox();
    const crowded = [...gaps.keys()].sort((a, b) => gaps[a] - gaps[b]).slice(0, 6);
    for (const position of crowded) {
      await page.mouse.click(x + nodes[position].x, y + nodes[position].y);
      assert.equal(await text(page, "#inspector h2"), `Node ${records()[0].nodes[position].name}`);
    }
  }
});
