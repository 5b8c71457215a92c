// The routes under /admin.

import { query } from "./address.js";
import { authorised, command } from "./token.js";

/** @import { Filter } from "./address.js" */

/**
 * @typedef {object} Job
 * @property {string} id
 * @property {string | null} uid
 * @property {string} handler
 * @property {"waiting" | "scheduled" | "running" | "failed" | "succeeded"} state
 * @property {number} attempts
 * @property {string | null} error
 * @property {string | null} error_kind
 * @property {string | null} accepted
 * @property {string | null} due
 * @property {string | null} ended
 * @property {string | null} retry_of
 * @property {string | null} retried_as
 * @property {{done: number, total: number} | null} progress
 *
 * @typedef {object} Details
 * @property {Record<string, unknown>} options
 * @property {{attempt: number, at: string, error: string, error_kind: string}[]} errors
 * @property {number | null} payload_bytes
 * @property {string | null} payload Its start, if that is text.
 * @property {string | null} payload_hex Its start, if that is not.
 *
 * @typedef {{jobs: Job[], next: string | null}} Page
 * @typedef {{handler: string, error: string, count: number, retried: number, last: string | null}} Group
 * @typedef {{groups: Group[], total: number, complete: boolean}} Failures
 * @typedef {{id: string, handler: string, times: string, last: string | null, next: string | null}} Schedule
 */

const PAGE = 50;
/** The server gives a short page when it has searched for long, so one of ours may take several requests. */
const MOST_REQUESTS = 10;
const PATIENCE = 30_000;

/** @param {string} path */
async function read(path) {
  return (await authorised(`admin/${path}`, { signal: AbortSignal.timeout(PATIENCE) })).json();
}

/** @param {Filter} filter */
export async function readPage(filter) {
  /** @type {Page} */
  const page = { jobs: [], next: filter.after ?? null };
  for (let asked = 0; asked < MOST_REQUESTS; asked++) {
    const limit = String(PAGE - page.jobs.length);
    const { jobs, next } = await read(`jobs${query({ ...filter, after: page.next ?? "", limit })}`);
    page.jobs.push(...jobs);
    page.next = next;
    if (next === null || page.jobs.length === PAGE) break;
  }
  return page;
}

/** @param {string} id */
const jobPath = (id) => `jobs/${encodeURIComponent(id)}`;

/** @type {(id: string) => Promise<Job & Details>} */
export const readJob = (id) => read(jobPath(id));

/** @type {(id: string) => Promise<Blob>} */
export const readPayload = async (id) => (await authorised(`admin/${jobPath(id)}/payload`, {})).blob();

/** @type {(handler?: string) => Promise<Failures>} */
export const readFailures = (handler) => read(`failures${query({ handler })}`);

/** @type {() => Promise<Schedule[]>} */
export const readSchedules = async () => (await read("schedules")).schedules;

/** @type {(id: string) => Promise<{id: string}>} */
export const retry = (id) => command("POST", `admin/${jobPath(id)}/retry`);

/** @type {(id: string) => Promise<null>} */
export const cancel = (id) => command("DELETE", `admin/${jobPath(id)}`);

/** @type {(filter: Filter) => Promise<{retried: number, skipped: number}>} */
export const retryAll = ({ handler, error }) => command("POST", `admin/jobs/retry${query({ handler, error })}`);

/** @type {(filter: Filter) => Promise<{cancelled: number}>} */
export const cancelAll = ({ state, handler }) => command("POST", `admin/jobs/cancel${query({ state, handler })}`);

/** @type {(handler: string, paused: boolean) => Promise<null>} */
export const setPaused = (handler, paused) =>
  command("POST", `admin/handlers/${encodeURIComponent(handler)}/${paused ? "pause" : "resume"}`);

/** @type {(id: string, key: string) => Promise<{id: string}>} */
export const runNow = (id, key) =>
  command("POST", `admin/schedules/${encodeURIComponent(id)}/run`, { "idempotency-key": key });
