// Each handler's figures, which need no token, and the button that pauses or resumes it.

import { action } from "./actions.js";
import { toJobs } from "./address.js";
import { setPaused } from "./admin.js";
import { html, set } from "./dom.js";
import { link, note, panel, table, tag } from "./parts.js";
import { duration, perSecond, span, whole } from "./words.js";

/** @import { Child } from "./dom.js" */
/** @import { Activity, HandlerFigures, Mesh, Sample } from "./server.js" */
/** @import { View } from "./view.js" */

const TITLES = ["Handler", "Backlog", "Oldest", "Rate", "Succeeded", "Failed", "Median", "p99", "Action"];

/**
 * @param {string} handler
 * @param {boolean} paused
 */
function pauseButton(handler, paused) {
  const verb = paused ? "Resume" : "Pause";
  const work = async () => {
    await setPaused(handler, !paused);
    return [
      paused
        ? `Resumed ${handler}.`
        : `Paused ${handler}. Its running jobs finish, and new ones are accepted and wait.`,
    ];
  };
  return action(verb, `${verb} ${handler}`, work, paused ? "primary" : "");
}

/**
 * @param {string} handler
 * @param {HandlerFigures} figures
 * @param {Sample | undefined} minute
 * @returns {[string, Child[]]}
 */
function row(handler, { backlog, oldest_age, paused, succeeded, failed }, minute) {
  /** @type {(amount: number, state: string, tone?: string) => HTMLElement} */
  const jobs = (amount, state, tone = "") =>
    amount === 0 ? note("0") : set(link(toJobs({ state, handler }), whole(amount)), { class: tone });
  /** @type {(value: number | null | undefined, format: (value: number) => string) => Child} */
  const figure = (value, format) => (typeof value === "number" ? format(value) : note("–"));
  const cells = [
    html("b", "", link(toJobs({ handler }), handler), " ", paused && tag("warning", "Paused")),
    jobs(backlog, ""),
    figure(oldest_age, span),
    figure(minute && minute.succeeded + minute.failed, perSecond),
    jobs(succeeded, "succeeded"),
    jobs(failed, "failed", "bad"),
    figure(minute?.median, duration),
    figure(minute?.p99, duration),
    pauseButton(handler, paused),
  ];
  return [handler, cells];
}

/** @implements {View} */
export class HandlerList {
  title = "Handlers";

  /**
   * @param {Mesh} mesh
   * @param {HTMLElement | null} _trouble
   * @param {Activity} activity
   */
  render(mesh, _trouble, activity) {
    const rows = Object.entries(mesh.by_handler).map(([name, figures]) => row(name, figures, activity.handlers[name]));
    const legend =
      "Backlog counts unfinished jobs, and Oldest is the age of the oldest that waits. The rate and the " +
      "estimated latencies are this server's in the last minute. Succeeded and Failed count since it started.";
    return [panel(this.title, [], table("handlers", TITLES, rows), html("p", "bar note", legend))];
  }
}
