// The controls of the mesh: adding, crashing and killing nodes, and test load.

import { byId, write } from "./dom.js";
import { explain } from "./server.js";
import { command } from "./token.js";
import { describeNode } from "./words.js";

/** @import { MeshMap } from "./map.js" */
/** @import { Mesh } from "./server.js" */

const load = /** @type {HTMLSelectElement} */ (byId("load"));

/** @param {string} text */
function notify(text, tone = "") {
  byId("notice").className = tone;
  write(byId("notice"), text);
}

/**
 * Sends a command, says how it went, and returns whether it was obeyed.
 * @param {string} method
 * @param {string} path
 * @param {(answer: {id: number} | null) => string | null} report
 */
async function attempt(method, path, report) {
  try {
    const text = report(await command(method, path));
    if (text !== null) notify(text);
    return true;
  } catch (error) {
    notify(explain(error), "bad");
    return false;
  }
}

/**
 * @param {MeshMap} map
 * @param {() => void} onChange
 */
export function connectControls(map, onChange) {
  byId("add").onclick = () => attempt("POST", "nodes", (node) => `Added node ${node?.id}.`).then(onChange);
  byId("crash").onclick = () => {
    const id = map.selected;
    attempt("POST", `nodes/${id}/crash`, () => `Crashed node ${id}. Its supervisor restarts it.`).then(onChange);
  };
  byId("kill").onclick = () => {
    const id = map.selected;
    attempt("DELETE", `nodes/${id}`, () => `Killed node ${id}.`).then(onChange);
  };

  // Each request buys one second of load, so it ends by itself when the page is closed.
  /** @type {number | undefined} */
  let timer;
  const sendLoad = async () => {
    if (load.value !== "0" && !(await attempt("POST", `load?jobs=${load.value}`, () => null))) load.value = "0";
  };
  load.onchange = () => {
    notify("");
    if (timer === undefined) sendLoad();
    timer ??= setInterval(sendLoad, 1000);
  };
}

/**
 * @param {Mesh} mesh
 * @param {number | null} selected
 */
export function showSelection(mesh, selected) {
  const node = mesh.nodes.find((node) => node.id === selected);
  write(byId("selected"), node ? describeNode(node, mesh) : "Select a node, by a click or with the arrow keys.");
  for (const id of ["crash", "kill"]) byId(id).toggleAttribute("disabled", node === undefined);
}
