// The pieces that the pages of jobs, handlers and schedules are made of.

import { html, set } from "./dom.js";
import { now } from "./server.js";
import { date, label, relative, whole } from "./words.js";

/** @import { Job } from "./admin.js" */
/** @import { Child } from "./dom.js" */

/**
 * Names an element, so that a refresh matches it with its former self.
 * @param {string} key
 * @param {HTMLElement} element
 */
export const keyed = (key, element) => set(element, { "data-key": key });

/**
 * @param {string} href
 * @param {Child[]} children
 */
export const link = (href, ...children) => set(html("a", "", ...children), { href });

/**
 * A link that may be the chosen one among its neighbours.
 * @param {string} href
 * @param {boolean} chosen
 * @param {Child[]} children
 */
export const choice = (href, chosen, ...children) =>
  set(link(href, ...children), chosen ? { "aria-current": true } : {});

/** @param {Child[]} children */
export const note = (...children) => html("span", "note", ...children);

/**
 * @param {string} title
 * @param {Child[]} tools What stands beside the title.
 * @param {Child[]} children
 */
export function panel(title, tools, ...children) {
  const bar = html("div", "bar", html("h2", "", title), ...tools);
  return set(html("section", "panel", bar, ...children), { "aria-label": title });
}

/**
 * Stands in for what cannot be shown, and says why.
 * @param {string} title
 * @param {Child[]} explanation
 */
export const blank = (title, ...explanation) =>
  html("div", "blank", html("h3", "", title), html("p", "", ...explanation));

/**
 * On a narrow screen each row is a card, and each cell bears its column's title.
 * @param {string} className
 * @param {string[]} titles
 * @param {[key: string, cells: Child[]][]} rows
 */
export function table(className, titles, rows) {
  const head = html("tr", "", ...titles.map((title) => set(html("th", title.toLowerCase(), title), { scope: "col" })));
  const body = rows.map(([key, cells]) => {
    const row = cells.map((cell, at) => set(html("td", titles[at].toLowerCase(), cell), { "data-title": titles[at] }));
    return keyed(key, html("tr", "", ...row));
  });
  return html("table", className, html("thead", "", head), html("tbody", "", ...body));
}

/**
 * Leaves out the facts that have no value.
 * @param {[name: string, value: Child][]} pairs
 */
export function facts(pairs) {
  const known = pairs.filter(([, value]) => value !== null && value !== false);
  return html(
    "dl",
    "facts",
    ...known.map(([name, value]) => keyed(name, html("div", "", html("dt", "", name), html("dd", "", value)))),
  );
}

/**
 * How long ago or ahead a time is.
 * @param {string} time
 */
export function moment(time) {
  return set(html("time", "", relative((Date.parse(time) - now()) / 1000)), { datetime: time, title: date(time) });
}

/** @param {string | null} time */
export const datedMoment = (time) => time && html("span", "dated", moment(time), " ", note(date(time)));

/**
 * @param {string} tone
 * @param {string} text
 */
export const tag = (tone, text) => html("span", `tag ${tone}`, text);

/** @param {Job} job */
export function stateTag({ state, error_kind }) {
  if (error_kind === "cancelled") return tag("", "Cancelled");
  const tones = { waiting: "warning", scheduled: "pending", running: "active", failed: "bad", succeeded: "good" };
  return tag(tones[state], label(state));
}

/** @param {Job} job */
export function progressBar({ progress }) {
  if (progress === null) return null;
  const bar = set(html("progress", ""), { value: progress.done, max: progress.total, "aria-label": "Progress" });
  return html("span", "", bar, ` ${whole(progress.done)} of ${whole(progress.total)}`);
}
