// Each schedule's last and next run, and the button that runs it now.

import { action } from "./actions.js";
import { toJob, toJobs } from "./address.js";
import { readSchedules, runNow } from "./admin.js";
import { html } from "./dom.js";
import { blank, datedMoment, link, note, panel, table, tag } from "./parts.js";

/** @import { Schedule } from "./admin.js" */
/** @import { Child } from "./dom.js" */
/** @import { Mesh } from "./server.js" */
/** @import { View } from "./view.js" */

/** @type {Map<string, string>} Idempotency keys. One outlives a lost answer, so the next click is a repeat. */
const keys = new Map();

/** @param {Schedule} schedule */
function runButton({ id, handler }) {
  const work = async () => {
    const key = keys.get(id) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
    keys.set(id, key);
    const job = await runNow(id, key);
    keys.delete(id);
    return [`${handler} runs as `, link(toJob(job.id), `job ${job.id}`), ". Its schedule stays as it was."];
  };
  return action("Run now", `Run now: ${handler}`, work);
}

/**
 * @param {Schedule} schedule
 * @param {Mesh} mesh
 * @returns {[string, Child[]]}
 */
function row(schedule, mesh) {
  const { id, handler, times, last, next } = schedule;
  const paused = mesh.by_handler[handler]?.paused ? tag("warning", "Paused") : null;
  const name = html("b", "", link(toJobs({ handler }), handler), " ", paused);
  const runs = [datedMoment(last) ?? note("not yet"), datedMoment(next) ?? note("never")];
  return [id, [name, html("code", "", times), ...runs, runButton(schedule)]];
}

/** @implements {View} */
export class ScheduleList {
  title = "Schedules";
  /** @type {Schedule[] | null} */
  #schedules = null;

  async load() {
    this.#schedules = await readSchedules();
  }

  /**
   * @param {Mesh} mesh
   * @param {HTMLElement | null} trouble
   */
  render(mesh, trouble) {
    if (this.#schedules === null) return [panel(this.title, [], trouble ?? blank("Loading…"))];
    const rows = this.#schedules.map((schedule) => row(schedule, mesh));
    const example = html("code", "", 'schedule = { every = "1h" }');
    const none = blank("No schedules", "To add one, put this in a handler's table in the --config file: ", example);
    const list = table("schedules", ["Handler", "Times", "Last run", "Next run", "Action"], rows);
    return [panel(this.title, [], trouble, rows.length > 0 ? list : none)];
  }
}
