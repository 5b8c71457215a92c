// One job: its outcome, each attempt's error, its payload and its options.

import { action } from "./actions.js";
import { toJob, toJobs } from "./address.js";
import { cancel, readJob, readPayload, retry } from "./admin.js";
import { html } from "./dom.js";
import { downloadButton, errorExcerpt, payloadExcerpt, visible } from "./excerpt.js";
import { expireFailures } from "./failures.js";
import { blank, datedMoment, facts, keyed, link, note, panel, progressBar, stateTag, tag } from "./parts.js";
import { label, size } from "./words.js";

/** @import { Filter } from "./address.js" */
/** @import { Details, Job } from "./admin.js" */
/** @import { Mesh } from "./server.js" */
/** @import { View } from "./view.js" */

/**
 * The latest first. An outcome that no attempt gave, such as a cancellation, stands above them.
 * @param {Job & Details} job
 */
function errorsPanel({ id, errors, error, error_kind, ended }) {
  const entries = errors.map((failure) => ({
    ...failure,
    at: /** @type {string | null} */ (failure.at),
    title: `Attempt ${failure.attempt}`,
  }));
  if (error !== null && error !== errors.at(-1)?.error) {
    entries.push({ attempt: 0, title: "Outcome", at: ended, error, error_kind: error_kind ?? "failed" });
  }
  const items = entries.reverse().map(({ title, at, error, error_kind }) => {
    const heading = html("div", "cut", html("h3", "", title, " ", tag("bad", label(error_kind))), datedMoment(at));
    const file = `job-${id}-${title.toLowerCase().replace(" ", "-")}.txt`;
    return keyed(title, html("li", "body", heading, ...errorExcerpt(error, file)));
  });
  return items.length > 0 && keyed("errors", panel("Errors", [], html("ol", "", ...items)));
}

/** @param {Job & Details} job */
function payloadPanel(job) {
  const bytes = job.payload_bytes;
  const tools = bytes ? [note(size(bytes)), downloadButton(`job-${job.id}.payload`, () => readPayload(job.id))] : [];
  return keyed("payload", panel("Payload", tools, html("div", "body", ...payloadExcerpt(job))));
}

/** @param {Details} job */
function optionsPanel({ options }) {
  const pairs = Object.entries(options).map(([name, value]) => {
    const text = typeof value === "string" ? value : JSON.stringify(value);
    return /** @type {[string, Node]} */ ([name, html("code", "", visible(text))]);
  });
  return panel(
    "Options",
    [],
    pairs.length > 0 ? facts(pairs) : html("p", "body note", "It has its handler's options."),
  );
}

/** @implements {View} */
export class JobPage {
  /** @type {(Job & Details) | null} */
  #job = null;

  /**
   * @param {string} id
   * @param {Filter} filter The list that led here.
   */
  constructor(id, filter) {
    this.id = id;
    this.filter = filter;
    this.title = `Job ${id}`;
  }

  async load() {
    this.#job = await readJob(this.id);
  }

  /** @param {string | null} id */
  #linkTo(id) {
    return id && link(toJob(id, this.filter), `Job ${id}`);
  }

  /** @param {Job & Details} job */
  #button({ id, state, retried_as }) {
    if (state === "succeeded") return null;
    if (retried_as !== null) return html("span", "", "Retried as ", this.#linkTo(retried_as));
    const here = location.hash;
    const retryIt = async () => {
      const made = await retry(id).finally(expireFailures);
      if (location.hash === here) location.hash = toJob(made.id, this.filter);
    };
    const cancelIt = () =>
      cancel(id)
        .then(() => [`Cancelled job ${id}.`])
        .finally(expireFailures);
    if (state === "failed") return action("Retry", `Retry job ${id}`, retryIt, "primary");
    return action("Cancel", `Cancel job ${id}`, cancelIt, "danger");
  }

  /**
   * @param {Mesh} mesh
   * @param {HTMLElement | null} trouble
   */
  render(mesh, trouble) {
    const job = this.#job;
    const back = keyed("back", html("p", "back", link(toJobs(this.filter), "‹ Back to the list")));
    if (job === null) return [back, panel(this.title, [], trouble ?? blank("Loading…"))];
    const paused = mesh.by_handler[job.handler]?.paused ? tag("warning", "Paused") : null;
    const summary = facts([
      ["Handler", html("span", "", link(toJobs({ handler: job.handler }), job.handler), " ", paused)],
      ["Progress", progressBar(job)],
      ["Attempts", String(job.attempts)],
      ["Accepted", datedMoment(job.accepted)],
      ["Due", datedMoment(job.due)],
      ["Ended", datedMoment(job.ended)],
      ["Retry of", this.#linkTo(job.retry_of)],
      ["Uid", job.uid && html("code", "", job.uid)],
    ]);
    const heading = html("div", "panel bar heading", html("h2", "", this.title, " ", stateTag(job)), this.#button(job));
    const wide = html("div", "stack", errorsPanel(job), payloadPanel(job));
    const narrow = html("div", "stack", panel("Facts", [], summary), optionsPanel(job));
    return [back, trouble, keyed("heading", heading), keyed("job", html("div", "one-job", wide, narrow))];
  }
}
