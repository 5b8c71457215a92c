// The list of jobs, with its filter and its pages.

import { action, confirmed } from "./actions.js";
import { toJob, toJobs } from "./address.js";
import { cancel, cancelAll, readJob, readPage, retry } from "./admin.js";
import { html, set } from "./dom.js";
import { errorLines, visible } from "./excerpt.js";
import { expireFailures, failuresPanel, loadFailures, retryAllButton } from "./failures.js";
import { blank, choice, keyed, link, moment, note, panel, progressBar, stateTag, table } from "./parts.js";
import { count, label } from "./words.js";

/** @import { Filter } from "./address.js" */
/** @import { Job, Page } from "./admin.js" */
/** @import { Child } from "./dom.js" */
/** @import { Mesh } from "./server.js" */
/** @import { View } from "./view.js" */

/** @type {Record<string, string>} What each state means. */
const STATES = {
  waiting: "A job waits until a worker takes it, or while its handler is paused.",
  scheduled: "A job is scheduled until its delay, or its pause before the next attempt, has passed.",
  running: "A job is running while a worker has it.",
  failed: "A job has failed once its last attempt has, or it was cancelled.",
  succeeded: "A job that succeeds is listed for as long as its result is kept.",
};

/** @type {Map<string, string>} For the address of each page that was offered, that of the page before it. */
const newer = new Map();

/**
 * @param {Filter} filter
 * @param {string[]} handlers
 */
function filterBar({ state, handler, error }, handlers) {
  const tabs = ["", ...Object.keys(STATES)].map((name) =>
    choice(toJobs({ state: name, handler }), name === (state ?? ""), label(name || "all")),
  );
  const names = [...new Set(["", ...handlers, handler ?? ""])];
  const select = html(
    "select",
    "",
    ...names.map((name) => new Option(name || "all", name, name === handler, name === handler)),
  );
  select.onchange = ({ target }) => {
    location.hash = toJobs({ state, handler: /** @type {HTMLSelectElement} */ (target).value });
  };
  const id = set(html("input", ""), {
    name: "id",
    type: "search",
    placeholder: "Job id",
    "aria-label": "Go to a job by its id",
  });
  const form = html("form", "", id);
  form.onsubmit = (event) => {
    event.preventDefault();
    const wanted = String(new FormData(/** @type {HTMLFormElement} */ (event.target)).get("id")).trim();
    if (wanted !== "") location.hash = toJob(wanted, { state, handler, error });
  };
  const states = set(html("nav", "", ...tabs), { "aria-label": "States" });
  return keyed("filter", html("div", "panel bar filter", states, html("label", "", "Handler", select), form));
}

/** @param {Filter} filter */
function cancelAllButton(filter) {
  const work = async () => {
    const question = `Cancel all ${filter.state} jobs of ${filter.handler ?? "every handler"}?`;
    const consequence = "This covers every page of the list. They are then listed as failed, and can be retried there.";
    if (!(await confirmed(question, [html("p", "", consequence)], "Cancel them", "danger"))) return;
    const { cancelled } = await cancelAll(filter).finally(expireFailures);
    return [`Cancelled ${count(cancelled, "job")}.`];
  };
  return action("Cancel all…", "Cancel all that match", work, "danger");
}

/**
 * @param {Filter} filter
 * @param {string | null} next
 */
function pager(filter, next) {
  const [here, first, older] = [filter.after, "", next ?? ""].map((after) => toJobs({ ...filter, after }));
  if (next !== null) newer.set(older, here);
  const before = newer.get(here) ?? first;
  const links = [
    here !== first && keyed("newest", link(first, "« Newest")),
    here !== first && before !== first && keyed("newer", link(before, "‹ Newer")),
    next !== null && keyed("older", link(older, "Older ›")),
  ];
  return links.some(Boolean) && set(html("nav", "pager", ...links), { "aria-label": "Pages of the list" });
}

/**
 * @param {Filter} filter
 * @param {Page} page
 */
function noJobs({ state, handler, error, after }, { next }) {
  if (next !== null) return blank("None so far", "No job among the newer ones matches. Older ones may.");
  if (after) return blank("No older jobs", "The jobs of this page are gone, or have changed their state.");
  const title = ["No", state, "jobs", handler && `of ${handler}`, error && "with this error"].filter(Boolean).join(" ");
  if (state || handler) return blank(title, state ? STATES[state] : null);
  const example = `curl -H 'Prefer: respond-async' -d hello ${new URL("jobs/echo", location.href)}`;
  return blank(title, "To submit one: ", html("code", "", example));
}

/** @implements {View} */
export class JobList {
  title = "Jobs";
  /** @type {Page | null} */
  #page = null;
  #isBehind = false;

  /** @param {Filter} filter */
  constructor(filter) {
    this.filter = filter;
  }

  /** @param {() => boolean} isInUse Rows then stay put, so that a click meets the job that it was meant for. */
  async load(isInUse) {
    const groups = this.filter.state === "failed" && loadFailures(this.filter);
    await Promise.all([readPage(this.filter).then((page) => this.#take(page, isInUse())), groups]);
  }

  /**
   * @param {Page} page
   * @param {boolean} isInUse
   */
  #take(page, isInUse) {
    const [shown, fresh] = [this.#page, page].map((list) => list?.jobs.map(({ id }) => id).join());
    this.#isBehind = isInUse && Boolean(shown) && shown !== fresh;
    if (this.#isBehind) page.jobs.forEach((job) => this.#replace(job));
    else this.#page = page;
  }

  /** @param {Job} job */
  #replace(job) {
    if (this.#page) this.#page.jobs = this.#page.jobs.map((old) => (old.id === job.id ? job : old));
  }

  /** @param {Job} job */
  #button(job) {
    const { id, state, retried_as } = job;
    if (state === "succeeded") return null;
    if (retried_as !== null) return link(toJob(retried_as, this.filter), `Retried as ${retried_as}`);
    const retryIt = async () => {
      const made = await retry(id).finally(expireFailures);
      this.#replace({ ...job, retried_as: made.id });
      return [`Job ${id} runs again as `, link(toJob(made.id, this.filter), `job ${made.id}`), "."];
    };
    const cancelIt = async () => {
      await cancel(id).finally(expireFailures);
      this.#replace(await readJob(id).catch(() => job));
      return [`Cancelled job ${id}.`];
    };
    return state === "failed"
      ? action("Retry", `Retry job ${id}`, retryIt)
      : action("Cancel", `Cancel job ${id}`, cancelIt);
  }

  /**
   * @param {Job} job
   * @returns {[string, Child[]]}
   */
  #row(job) {
    const address = toJob(job.id, this.filter);
    const error = job.error_kind !== "cancelled" && job.error && errorLines(job.error);
    const origin = job.retry_of && note(`Retry of job ${job.retry_of}`);
    const time = job.ended ?? job.due ?? job.accepted;
    const name = set(link(address, job.id), { "aria-label": `Job ${job.id}` });
    const details = error ? set(link(address, ...error), { tabindex: -1 }) : (progressBar(job) ?? origin);
    return [
      job.id,
      [name, job.handler, stateTag(job), details, String(job.attempts), time && moment(time), this.#button(job)],
    ];
  }

  /**
   * @param {Mesh} mesh
   * @param {HTMLElement | null} trouble
   */
  render(mesh, trouble) {
    const [filter, page] = [this.filter, this.#page];
    const { state, handler, error } = filter;
    const hasJobs = page !== null && page.jobs.length > 0;
    const bulk =
      state === "failed" ? retryAllButton(filter) : state && state !== "succeeded" && cancelAllButton(filter);
    const titles = ["Job", "Handler", "State", "Details", "Attempts", "When", "Action"];
    const rows =
      page &&
      (hasJobs
        ? table(
            "jobs",
            titles,
            page.jobs.map((job) => this.#row(job)),
          )
        : noJobs(filter, page));
    const isPaused = handler !== undefined && mesh.by_handler[handler]?.paused;
    const list = panel(
      `${label(state ?? "all")} jobs${handler ? ` of ${handler}` : ""}`,
      [this.#isBehind && html("span", "note held", "Held still while you use it"), (hasJobs && bulk) || null],
      isPaused
        ? keyed(
            "paused",
            html("p", "strip warning", `${handler} is paused. `, link("#handlers", "Resume it under Handlers.")),
          )
        : null,
      error
        ? keyed(
            "error",
            html("p", "strip", html("code", "", visible(error)), link(toJobs({ state, handler }), "Show all errors")),
          )
        : null,
      trouble,
      rows ?? (!trouble && blank("Loading…")),
      page && pager(filter, page.next),
    );
    const groups = state === "failed" && (page !== null || !trouble) && failuresPanel(filter);
    return [
      filterBar(filter, mesh.handlers),
      keyed("list", html("div", groups ? "grouped" : "", groups, keyed("jobs", list))),
    ];
  }
}
