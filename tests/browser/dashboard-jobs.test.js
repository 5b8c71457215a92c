// Finding jobs in the dashboard, reading them, and retrying or cancelling them.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { PHONE, TOKEN, assertFits, button, hasFocus, link, operator, shows, tabTo } from "./dashboard.js";

/** @import { Locator, Page } from "playwright-core" */

/** @param {Page} page */
const listed = (page) => page.locator("td.job").allTextContents();

/**
 * @param {Page} page
 * @param {Locator} target
 */
async function download(page, target) {
  const [file] = await Promise.all([page.waitForEvent("download"), target.click()]);
  return readFileSync(await file.path());
}

for (const [size, options] of Object.entries({ desktop: {}, phone: PHONE })) {
  test(`on a ${size}, a failed job is found, read and retried, and then succeeds`, async (t) => {
    const { page, run, mend } = await operator(t, options);
    const id = await run("mail", "no such user 17");
    await run("mail", "the disk is full");
    await run("echo");
    await link(page, "Jobs").click();
    await link(page, "Failed").click();
    await page.locator(".groups a", { hasText: "no such user #" }).click();
    await shows(page, ".strip", "no such user #");
    await link(page, `Job ${id}`).waitFor();
    assert.deepEqual(await listed(page), [id]);
    await assertFits(page);

    await link(page, `Job ${id}`).click();
    await shows(page, "[aria-label=Errors] pre", "no such user 17");
    await assertFits(page);
    mend();
    await button(page, `Retry job ${id}`).click();
    await shows(page, ".heading", "Succeeded");
    await shows(page, ".facts", `Retry ofJob ${id}`);
    await link(page, "‹ Back to the list").click();
    await shows(page, "td.action", "Retried as");
  });
}

test("the keyboard alone retries a job, and keeps its place through refreshes", async (t) => {
  const { page, run, go, jobs } = await operator(t);
  const id = await run("flaky");
  await go("#jobs?state=failed");
  await tabTo(page, link(page, `Job ${id}`));
  await page.keyboard.press("Enter");
  await shows(page, "[aria-label=Errors] li:first-child", /Attempt 2.*broke on try 2/s);
  await shows(page, "[aria-label=Errors] li:last-child", /Attempt 1.*broke on try 1/s);
  await tabTo(page, link(page, "‹ Back to the list"));
  await page.keyboard.press("Enter");
  await page.locator("td.job a:focus").waitFor();

  await run("mail", "a newer failure");
  await shows(page, ".bar", "Held still");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await shows(page, "#toast", `Job ${id} runs again`);
  assert.ok(await hasFocus(page.locator("td.action a")));
  assert.equal((await jobs("handler=flaky")).length, 2);
});

test("repeated clicks on Retry send one request, and make one job", async (t) => {
  const { page, run, go, jobs } = await operator(t);
  const id = await run("mail", "oops");
  await go(`#jobs/${id}`);
  const posts = [];
  page.on("request", (request) => request.method() !== "GET" && posts.push(request.url()));
  await button(page, `Retry job ${id}`).evaluate((retry) => [1, 2, 3].forEach(() => retry.click()));
  await shows(page, ".facts", "Retry of");
  // A slow double click ends on the button of the new job, which has failed by then.
  await page.locator(".heading button", { hasText: "Retry" }).dispatchEvent("click", { detail: 2 });
  await page.waitForResponse(/admin\/jobs/);
  assert.equal(posts.length, 1);
  assert.equal((await jobs()).length, 2);
});

test("Retry all asks first, and takes only the chosen group's jobs that have no retry", async (t) => {
  const { page, run, go, jobs, admin, mend } = await operator(t);
  const ids = [await run("mail", "user 1 & co"), await run("mail", "user 2 & co"), await run("mail", "user 3 & co")];
  await run("mail", "the disk is full");
  mend();
  await admin(`jobs/${ids[0]}/retry`, "POST");
  await go("#jobs?state=failed");
  await page.locator(".groups a", { hasText: /user # & co.*3.*1 retried/s }).click();
  await shows(page, ".strip", "user # & co");
  await button(page, "Retry all that match").click();
  await shows(page, "#question", "Retry 2 failed jobs of mail with this error?");
  await page.keyboard.press("Enter");
  await page.locator("[aria-label='Retry all that match'][aria-disabled=false]").waitFor();
  assert.equal((await jobs()).length, 5);

  await button(page, "Retry all that match").click();
  await button(page, "Retry them").click();
  await shows(page, "#toast", "Retried 2 jobs.");
  assert.deepEqual((await jobs()).flatMap((job) => job.retry_of ?? []).sort(), ids.sort());
});

test("Cancel takes one job, and Cancel all those of the filter", async (t) => {
  const { page, submit, go, jobs } = await operator(t);
  const [first, other] = [await submit("mail?delay=1h"), await submit("echo?delay=1h")];
  await submit("mail?delay=1h");
  await submit("mail?delay=1h");
  await go("#jobs?state=scheduled");
  await page.getByLabel("Handler").selectOption("mail");
  await shows(page, "h2", "Scheduled jobs of mail");
  await button(page, `Cancel job ${first}`).click();
  await shows(page, "#toast", `Cancelled job ${first}.`);
  await button(page, "Cancel all that match").click();
  await shows(page, "#question", "Cancel all scheduled jobs of mail?");
  await button(page, "Cancel them").click();
  await shows(page, "#toast", "Cancelled 2 jobs.");
  await shows(page, ".blank", "No scheduled jobs of mail");
  assert.deepEqual(
    (await jobs("state=scheduled")).map((job) => job.id),
    [other],
  );
});

test("the URL holds the filter and the page, and never the token", async (t) => {
  const { page, submit, go } = await operator(t);
  const ids = [];
  while (ids.length < 52) ids.unshift(await submit("mail?delay=1h"));
  await submit("echo?delay=1h");
  const urls = [];
  page.on("request", (request) => urls.push(request.url()));
  await page.check("#remember");
  await go("#jobs?state=scheduled&handler=mail");
  await link(page, "Older ›").waitFor();
  assert.deepEqual(await listed(page), ids.slice(0, 50));
  await link(page, "Older ›").click();
  await page.reload();
  await link(page, `Job ${ids[51]}`).waitFor();
  assert.deepEqual(await listed(page), ids.slice(50));
  assert.equal(await page.getByLabel("Handler").inputValue(), "mail");
  await link(page, "« Newest").click();
  await link(page, `Job ${ids[0]}`).waitFor();
  assert.ok([page.url(), ...urls].every((url) => !url.includes(TOKEN)));

  await page.uncheck("#remember");
  await page.reload();
  await shows(page, ".blank", "Enter the admin token");
});

test("payloads and errors stay text, and characters without a shape are spelt out", async (t) => {
  const { page, run, submit, go } = await operator(t);
  const markup = "<b id=injected>bold</b>";
  const id = await run("mail", `${markup}\x1b[0m\u202e`);
  await go("#jobs?state=failed");
  await shows(page, "td.details", markup);
  await page.locator(".groups a", { hasText: markup }).click();
  await shows(page, ".strip", markup);
  await go(`#jobs/${id}`);
  await shows(page, "[aria-label=Errors] pre", markup);
  await shows(page, "[aria-label=Payload] pre", `${markup}\\x1b[0m\\u202e`);
  assert.equal(await page.locator("#injected").count(), 0);

  await go(`#jobs/${await submit("echo?delay=1h", '{"id":12345678901234567890,"to":["a, {\\"b\\": c}"],"cc":[]}')}`);
  await shows(page, "[aria-label=Payload] pre", '"id"');
  const indented = '{\n  "id": 12345678901234567890,\n  "to": [\n    "a, {\\"b\\": c}"\n  ],\n  "cc": []\n}';
  assert.equal(await page.textContent("[aria-label=Payload] pre"), indented);
});

test("long and binary payloads and long errors are cut, and download whole", async (t) => {
  const { page, run, submit, go, admin } = await operator(t, PHONE);
  const text = `${"x".repeat(100_000)} the cause`;
  const id = await run("mail", text);
  await go(`#jobs/${id}`);
  await shows(page, "[aria-label=Payload]", "This is the first 4.0 KiB");
  await shows(page, "[aria-label=Errors] pre", /\[…\].*the cause/s);
  await assertFits(page);
  assert.equal(String(await download(page, button(page, `Download job-${id}.payload`))), text);
  const { error } = await (await admin(`jobs/${id}`)).json();
  assert.equal(String(await download(page, page.locator("[aria-label=Errors] button").first())), error);

  const bytes = Buffer.from("\x89PNG\r\n\x1a\n".repeat(1000), "latin1");
  await go(`#jobs/${await submit("echo?delay=1h", bytes)}`);
  await shows(page, "[aria-label=Payload] pre", "0000 89 50 4e 47 0d 0a 1a 0a .PNG....");
  assert.deepEqual(await download(page, page.locator("[aria-label=Payload] button")), bytes);
});

test("a bad filter or id shows the server's reason", async (t) => {
  const { page, go } = await operator(t, { expected: /40[04]/ });
  await go("#jobs?state=bored");
  await shows(page, "#view [role=alert]", "bored");
  await page.getByPlaceholder("Job id").fill("987654");
  await page.keyboard.press("Enter");
  await shows(page, "#view [role=alert]", "987654");
});

test("the list explains a missing and a wrong token, and stays when the server is lost", async (t) => {
  const { page, server, run, go } = await operator(t, { expected: /401|net::ERR/ });
  const id = await run("mail", "a secret");
  await page.fill("#token", "");
  await go("#jobs");
  await shows(page, ".blank", /Enter the admin token.*ROOTMESH_ADMIN_TOKEN/);
  await page.fill("#token", "wrong");
  await shows(page, ".blank", "The server refused this admin token");
  await page.fill("#token", TOKEN);
  await shows(page, "td.details", "a secret");

  server.kill("SIGKILL");
  await shows(page, "#lost", "Lost the server");
  await button(page, `Retry job ${id}`).click();
  await shows(page, "#toast", "The server did not answer");
});

test("a job's page shows its options and progress", async (t) => {
  const { page, submit, go, admin } = await operator(t);
  const id = await submit("echo?delay=1h&priority=high");
  const json = { ...(await (await admin(`jobs/${id}`)).json()), state: "running", progress: { done: 4, total: 10 } };
  await page.route(`**/admin/jobs/${id}`, (route) => route.fulfill({ json }));
  await go(`#jobs/${id}`);
  await shows(page, "[aria-label=Options] [data-key=priority]", "high");
  await shows(page, "[data-key=Progress]", "4 of 10");
  assert.equal(await page.locator("progress").evaluate((bar) => bar.position), 0.4);
});

test("the list reads on past an empty page, and gives no count of failures that it does not know", async (t) => {
  const { page, run, go } = await operator(t);
  const id = await run("mail", "oops");
  await page.route(
    (url) => url.pathname === "/admin/jobs" && !url.searchParams.has("after"),
    (route) => route.fulfill({ json: { jobs: [], next: "1000" } }),
  );
  const json = { groups: [{ handler: "mail", error: "oops", count: 20000, retried: 0, last: null }], total: 20000 };
  await page.route("**/admin/failures", (route) => route.fulfill({ json: { ...json, complete: false } }));
  await go("#jobs?state=failed");
  await link(page, `Job ${id}`).waitFor();
  await shows(page, "[aria-label='By error']", "the newest 20,000 failures");
  await button(page, "Retry all that match").click();
  await shows(page, "#question", "Retry all failed jobs of every handler?");
});
