// Asks the server for its state twice a second, and shows the answer or that there is none.

import { connectControls, showSelection } from "./controls.js";
import { byId, write } from "./dom.js";
import { MeshMap } from "./map.js";
import { showActivity, showCluster, showFigures } from "./panels.js";
import { look } from "./server.js";
import { clock } from "./words.js";

/** @import { Activity, Mesh } from "./server.js" */

const PAUSE = 500;

/** @type {[Mesh, Activity] | null} */
let state = null;
let lastHeard = Date.now();
let endPause = () => {};
const map = new MeshMap(() => state && showSelection(state[0], map.selected));

function draw() {
  if (state === null) return;
  const [mesh, activity] = state;
  const focusWasOnSelection = document.activeElement?.closest("#map, #selection");
  showFigures(mesh);
  showCluster(mesh);
  showActivity(activity);
  map.draw(mesh);
  showSelection(mesh, map.selected);
  if (focusWasOnSelection && map.selected === null) map.focus();
}

/** @param {boolean} lost */
function showConnection(lost) {
  document.body.classList.toggle("lost", lost);
  write(byId("connection"), lost ? "Server lost" : "Live");
  write(byId("lost"), lost ? `Lost the server, and trying again. This is the mesh as of ${clock(lastHeard)}.` : "");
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
addEventListener("resize", draw);
follow();
