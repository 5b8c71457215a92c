// Failed jobs, grouped by their error.

import { action, confirmed } from "./actions.js";
import { toJobs } from "./address.js";
import { readFailures, retryAll } from "./admin.js";
import { html } from "./dom.js";
import { visible } from "./excerpt.js";
import { choice, keyed, moment, note, panel } from "./parts.js";
import { count, whole } from "./words.js";

/** @import { Filter } from "./address.js" */
/** @import { Failures, Group } from "./admin.js" */

/** The server reads thousands of jobs to group them, so an answer is used for this many milliseconds. */
const FRESH = 5000;

/** @type {{handler?: string, failures: Failures, until: number} | null} */
let latest = null;

/** @param {Filter} filter */
const known = ({ handler }) => (latest !== null && latest.handler === handler ? latest : null);

/** @param {Filter} filter */
export async function loadFailures(filter) {
  if (Date.now() < (known(filter)?.until ?? 0)) return;
  const failures = await readFailures(filter.handler);
  latest = { handler: filter.handler, failures, until: Date.now() + FRESH };
}

export function expireFailures() {
  if (latest !== null) latest.until = 0;
}

/**
 * How many failed jobs match and have not been retried, or null if the groups do not tell.
 * @param {Failures} failures
 * @param {Filter} filter
 */
function countUnretried({ groups, total, complete }, { error }) {
  const matching = groups.filter((group) => !error || group.error === error);
  const grouped = groups.reduce((sum, group) => sum + group.count, 0);
  if (!complete || (grouped < total && (!error || matching.length === 0))) return null;
  return matching.reduce((sum, group) => sum + group.count - group.retried, 0);
}

/** @param {Filter} filter */
export function retryAllButton(filter) {
  const work = async () => {
    const amount = countUnretried(await readFailures(filter.handler), filter);
    if (amount === 0) return ["Every failed job that matches has been retried already."];
    const jobs = amount === null ? "all failed jobs" : count(amount, "failed job");
    const question = `Retry ${jobs} of ${filter.handler ?? "every handler"}${filter.error ? " with this error" : ""}?`;
    const scope = `every page of the list${filter.error ? "" : ", and cancelled jobs too"}`;
    const consequence = [
      ...(filter.error ? [html("pre", "", visible(filter.error))] : []),
      html("p", "", "Each runs again as a new job, unless it has been retried before. ", `This covers ${scope}.`),
    ];
    if (!(await confirmed(question, consequence, "Retry them", "primary"))) return;
    const { retried, skipped } = await retryAll(filter).finally(expireFailures);
    const rest = skipped > 0 && ` Left out ${whole(skipped)} that had a retry already, or no payload.`;
    return [`Retried ${count(retried, "job")}.`, rest];
  };
  return action("Retry all…", "Retry all that match", work);
}

/**
 * @param {Group} group
 * @param {Filter} filter
 */
function groupItem({ handler, error, count, retried, last }, filter) {
  const chosen = filter.error === error;
  const done = retried > 0 && ` · ${retried === count ? "all" : whole(retried)} retried`;
  const item = choice(
    toJobs(chosen ? { state: "failed", handler: filter.handler } : { state: "failed", handler, error }),
    chosen,
    html("code", "", visible(error)),
    html("b", retried === count ? "" : "bad", whole(count)),
    note(handler, last && " · ", last && moment(last), done),
  );
  return keyed(`${handler} ${error}`, html("li", "", item));
}

/**
 * Gives null if no job has failed.
 * @param {Filter} filter
 */
export function failuresPanel(filter) {
  const failures = known(filter)?.failures;
  if (failures?.total === 0) return null;
  const total = failures && `${failures.complete ? "" : "the newest "}${count(failures.total, "failure")}`;
  const groups = failures?.groups ?? [];
  const others = groups.reduce((rest, group) => rest - group.count, failures?.total ?? 0);
  const list = html("ul", "groups", ...groups.map((group) => groupItem(group, filter)));
  const rest = others > 0 && html("p", "bar note", `Smaller groups hold ${whole(others)} more.`);
  return keyed("groups", panel("By error", [note(total ?? "Loading…")], list, rest));
}
