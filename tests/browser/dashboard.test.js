// The dashboard's page of the mesh, as its operator drives it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { TOKEN, dashboard, shows, tabTo } from "./dashboard.js";

const focusedNode = (page) => page.evaluate(() => Number(document.activeElement.dataset.id));

test("killing the leader from the page shows the next one", async (t) => {
  const { page, url, mesh } = await dashboard(t, "--nodes 9 --min-roots 3");
  const requests = [];
  page.on("request", (request) => requests.push(request.url()));
  await page.reload();
  const first = await mesh();
  await page.fill("#token", TOKEN);
  await page.click(".node.leader");
  await shows(page, "#selected", `Node ${first.leader}: leader in epoch ${first.epoch}`);
  await page.click("#kill");

  const next = await page.locator(`.node.leader:not([data-id="${first.leader}"])`).getAttribute("data-id");
  const { leader, epoch } = await mesh();
  assert.ok(Number(next) === leader);
  assert.ok(epoch > first.epoch);
  await shows(page, "#leader", `Node ${leader}`);
  await shows(page, "#epoch", `epoch ${epoch}`);
  await shows(page, "#events li", `Node ${first.leader} was killed`);
  await shows(page, "#events li", `Node ${leader} leads in epoch ${epoch}`);
  assert.equal(await page.locator(".node").count(), 8);
  assert.ok(requests.length > 3);
  assert.ok(requests.every((asked) => asked.startsWith(url)));
  assert.ok(requests.every((asked) => !asked.includes(TOKEN)));
});

test("the keyboard alone adds, crashes and kills nodes", async (t) => {
  const { page, mesh } = await dashboard(t, "--nodes 5");
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await tabTo(page, page.locator("#add"));
  await press("Enter");
  await shows(page, "#notice", "Enter the admin token");
  await page.keyboard.type(TOKEN);
  await tabTo(page, page.locator("#add"));
  await press("Enter");
  await shows(page, "#nodes", "6");

  await press("Tab", "Tab");
  const visited = new Set();
  for (let step = 0; step < 6; step++) {
    visited.add(await focusedNode(page));
    await press("ArrowRight");
  }
  assert.deepEqual([...visited].sort(), [1, 2, 3, 4, 5, 6]);

  await press("End");
  const leaf = await focusedNode(page);
  await press("Tab", "Enter");
  await shows(page, "#selected", new RegExp(`Node ${leaf}: leaf.* 1 restart`));
  await press("Tab", "Enter");
  await shows(page, "#nodes", "5");
  const living = (await mesh()).nodes.map((node) => node.id);
  assert.ok(!living.includes(leaf));
  assert.ok(living.includes(await focusedNode(page)));
});

test("a wrong token is reported, and changes nothing", async (t) => {
  const { page, mesh } = await dashboard(t, "--nodes 4", { expected: /401/ });
  await page.fill("#token", "wrong");
  await page.click("#add");
  await shows(page, "#notice", "refused this admin token");
  assert.equal((await mesh()).nodes.length, 4);
});

test("test load shows as busy workers, pending jobs and charts", async (t) => {
  const { page } = await dashboard(t, "--workers 2");
  await page.fill("#token", TOKEN);
  await page.selectOption("#load", "200");
  await shows(page, "#busy", "2");
  await shows(page, "#pending", /^[1-9]/);
  await page.locator(".badge[visibility=visible]").first().waitFor();
  await shows(page, "#throughput-now", /succeeded [1-9]/);
  await shows(page, "#latency-now", /median [\d.]+ m?s/);
  await page.locator("#latency .line").first().waitFor({ state: "attached" });
  await page.selectOption("#load", "0");
  await shows(page, "#busy", "0");
});

for (const [width, shape] of [
  [1400, "--max-children 8"],
  [360, "--max-children 8"],
  [1400, "--max-children 100"],
]) {
  test(`200 nodes with ${shape} fit ${width} pixels, and none covers another`, async (t) => {
    const options = { viewport: { width, height: 800 }, reducedMotion: "reduce" };
    const { page, mesh } = await dashboard(t, `--nodes 200 --workers-per-node 1 ${shape}`, options);
    const boxes = await page.$$eval(".node .body", (bodies) => bodies.map((b) => b.getBoundingClientRect().toJSON()));
    assert.equal(boxes.length, 200);
    assert.ok(boxes.every((box) => box.left >= 0));
    assert.ok(boxes.every((box) => box.right <= width));
    assert.ok(boxes.every((box) => box.width >= 20));
    const gap = (a, b) => Math.hypot(a.left + a.right - b.left - b.right, a.top + a.bottom - b.top - b.bottom);
    assert.ok(boxes.every((a) => boxes.every((b) => a === b || gap(a, b) > a.width + b.width)));
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
    const hungry = (await mesh()).nodes.filter((node) => node.hungry).map((node) => String(node.id));
    assert.deepEqual(await page.$$eval(".node.hungry", (nodes) => nodes.map((node) => node.dataset.id)), hungry);
  });
}

test("the page says when it has lost the server, and when that is back", async (t) => {
  const { page, server } = await dashboard(t, "--workers 2", { expected: /net::ERR/ });
  server.kill("SIGSTOP");
  await shows(page, "#lost", "Lost the server");
  server.kill("SIGCONT");
  await shows(page, "#connection", "Live");
  assert.ok(await page.locator("#lost").isHidden());
  server.kill("SIGKILL");
  await shows(page, "#connection", "Server lost");
});

test("users' text stays text, in events and in a cluster's members", async (t) => {
  const { page, mesh } = await dashboard(t, "--workers 2");
  const markup = "<b id=injected>bold</b>";
  const events = [{ event: "election_failed", time: 0, count: 1, epoch: 1, cause: markup }];
  await page.route("**/dashboard/activity", (route) => route.fulfill({ json: { samples: [], events } }));
  const members = [{ id: markup, handlers: [markup], workers: 2, jobs: 1 }];
  const cluster = { name: "demo", member: "other", members, leader: markup, epoch: 7, connected: true };
  const json = { ...(await mesh()), cluster };
  await page.route("**/mesh", (route) => route.fulfill({ json }));
  await shows(page, "#events li", markup);
  await shows(page, "#members .leader", `${markup} · leader`);
  await shows(page, "#cluster-state", `${markup} leads in epoch 7`);
  assert.equal(await page.locator("#injected").count(), 0);
});
