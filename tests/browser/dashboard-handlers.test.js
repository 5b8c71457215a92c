// The dashboard's pages of handlers and schedules.

import assert from "node:assert/strict";
import { test } from "node:test";
import { PHONE, assertFits, button, link, operator, shows } from "./dashboard.js";

test("a paused handler shows its backlog, and works it off when it is resumed", async (t) => {
  const { page, submit, run, mend } = await operator(t, PHONE);
  /** @type {(title: string, text: RegExp) => Promise<void>} */
  const figure = (title, text) => shows(page, `[data-key=mail] [data-title="${title}"]`, text);
  await run("mail", "oops");
  mend();
  await link(page, "Handlers").click();
  await button(page, "Pause mail").click();
  await figure("Handler", /Paused/);
  await submit("mail");
  await submit("mail");
  await figure("Backlog", /^2$/);
  await figure("Oldest", /^\d+ s$/);
  await assertFits(page);

  await button(page, "Resume mail").click();
  await figure("Backlog", /^0$/);
  await figure("Succeeded", /^2$/);
  await figure("Rate", /[1-9]/);
  await figure("Median", /\d [µm]?s$/);
  await page.locator("[data-key=mail] td.failed a", { hasText: /^1$/ }).click();
  await shows(page, "td.details", "oops");
});

test("the handlers' figures need no token, and pausing asks for it", async (t) => {
  const { page, go } = await operator(t);
  await page.fill("#token", "");
  await go("#handlers");
  await button(page, "Pause mail").click();
  await shows(page, "#toast", "Enter the admin token first");
});

test("Run now makes one job, even if its first answer is lost", async (t) => {
  const { page, jobs } = await operator(t, { ...PHONE, expected: /net::ERR/ });
  await link(page, "Schedules").click();
  await shows(page, "td.next", /in \d+ (days|h|min|s)/);
  await assertFits(page);
  await page.route("**/run", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await button(page, "Run now: report").click();
  await shows(page, "#toast", "The server did not answer");
  await button(page, "Run now: report").click();
  await page.click("#toast a");
  await shows(page, ".heading", "Succeeded");
  assert.equal((await jobs("handler=report")).length, 1);
});
