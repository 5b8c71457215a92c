// Asks the server for its state twice a second, and shows it on the page that the URL names.

import { connectActions, dismiss } from "./actions.js";
import { currentAddress, toJobs } from "./address.js";
import { connectControls, showSelection } from "./controls.js";
import { byId, set, write } from "./dom.js";
import { HandlerList } from "./handlers.js";
import { JobPage } from "./job.js";
import { JobList } from "./jobs.js";
import { MeshMap } from "./map.js";
import { showActivity, showCluster, showFigures } from "./panels.js";
import { ScheduleList } from "./schedules.js";
import { look } from "./server.js";
import { connectToken } from "./token.js";
import { Stage } from "./view.js";
import { clock } from "./words.js";

/** @import { Address } from "./address.js" */
/** @import { Activity, Mesh } from "./server.js" */

const PAUSE = 500;

/** @type {[Mesh, Activity] | null} */
let state = null;
let lastHeard = Date.now();
let endPause = () => {};
const stage = new Stage();
const map = new MeshMap(() => state && showSelection(state[0], map.selected));

function draw() {
  if (state === null) return;
  if (byId("overview").hidden) return stage.show(state);
  const [mesh, activity] = state;
  const focusWasOnSelection = document.activeElement?.closest("#map, #selection");
  showFigures(mesh);
  showCluster(mesh);
  showActivity(activity);
  map.draw(mesh);
  showSelection(mesh, map.selected);
  if (focusWasOnSelection && map.selected === null) map.focus();
}

/**
 * Gives null for the mesh.
 * @param {Address} address
 */
function viewAt({ view, id, filter }) {
  if (view === "jobs") return id === "" ? new JobList(filter) : new JobPage(id, filter);
  if (view === "handlers") return new HandlerList();
  return view === "schedules" ? new ScheduleList() : null;
}

/** @param {HashChangeEvent} [event] */
function navigate(event) {
  const address = currentAddress();
  const view = viewAt(address);
  document.title = view ? `${view.title} · Rootmesh` : "Rootmesh";
  byId("overview").hidden = view !== null;
  byId("view").hidden = view === null;
  for (const link of byId("views").querySelectorAll("a")) {
    link.ariaCurrent = link.dataset.view === (view ? address.view : "mesh") ? "page" : null;
    if (link.dataset.view === "jobs" && address.view === "jobs")
      set(link, { href: toJobs({ ...address.filter, after: "" }) });
  }
  dismiss();
  /** @type {HTMLDialogElement} */ (byId("confirm")).close();
  scrollTo(0, 0);
  if (event && document.activeElement === document.body) byId("view").focus({ preventScroll: true });
  stage.open(view, event ? new URL(event.oldURL).hash : "");
  draw();
}

/** @param {boolean} lost */
function showConnection(lost) {
  document.body.classList.toggle("lost", lost);
  write(byId("connection"), lost ? "Server lost" : "Live");
  write(byId("lost"), lost ? `Lost the server, and trying again. This page is as of ${clock(lastHeard)}.` : "");
  byId("lost").hidden = !lost;
}

async function follow() {
  for (;;) {
    const answer = await look().catch(() => null);
    showConnection(answer === null);
    if (answer !== null) {
      [state, lastHeard] = [answer, Date.now()];
      draw();
    }
    await new Promise((resume) => {
      endPause = () => resume(null);
      setTimeout(resume, PAUSE);
    });
  }
}

connectControls(map, () => endPause());
connectToken(() => stage.reload());
connectActions({
  redraw: draw,
  reload() {
    stage.reload();
    endPause();
  },
});
addEventListener("hashchange", navigate);
addEventListener("resize", draw);
navigate();
follow();
