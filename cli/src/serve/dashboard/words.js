// Puts numbers, nodes and events into words.

/** @import { Happening, Mesh, MeshNode } from "./server.js" */

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const SHORT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
/** @type {Record<string, string>} */
const DEPARTURES = {
  crashed: "crashed",
  killed: "was killed",
  drained: "left",
  given_up: "crashed too often, and was given up",
  shut_down: "was shut down",
};

/** @param {number} value */
export const whole = (value) => WHOLE.format(value);
/** @param {number} value */
export const short = (value) => SHORT.format(value);
/** @param {number} time */
export const clock = (time) => new Date(time).toLocaleTimeString("en-GB");

/**
 * @param {number} amount
 * @param {string} one
 */
export function count(amount, one, many = `${one}s`) {
  return `${whole(amount)} ${amount === 1 ? one : many}`;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds === 0) return "0";
  if (seconds < 0.001) return `${short(seconds * 1e6)} µs`;
  return seconds < 1 ? `${short(seconds * 1e3)} ms` : `${short(seconds)} s`;
}

/**
 * @param {MeshNode} node
 * @param {Mesh} mesh
 */
export function describeNode(node, mesh) {
  const facts = [];
  if (node.role === "root") {
    if (node.id === mesh.leader) facts.push(`leader in epoch ${mesh.epoch}`);
    const leaves = mesh.nodes.filter((other) => other.root === node.id).length;
    facts.push(`${node.hungry ? "hungry" : "saturated"} root of ${count(leaves, "leaf", "leaves")}`);
  } else {
    facts.push(node.role === "leaf" ? `leaf of root ${node.root}` : node.role);
    facts.push(`${node.running} of ${count(node.workers, "worker")} busy`, `${whole(node.pending)} pending`);
  }
  if (node.incarnation > 0) facts.push(count(node.incarnation, "restart"));
  return `Node ${node.id}: ${facts.join(", ")}`;
}

/**
 * @param {Happening} happening
 * @returns {[tone: string, text: string]}
 */
export function describeEvent(happening) {
  const { event, node, epoch, role, root } = happening;
  const place = role === "root" ? "a root" : role === "leaf" ? `a leaf of ${root}` : role;
  switch (event) {
    case "joined":
      return ["good", `Node ${node} joined as ${place}`];
    case "role_changed":
      return ["", `Node ${node} is now ${place}`];
    case "left":
      return ["bad", `Node ${node} ${DEPARTURES[happening.why] ?? "went"}`];
    case "job_reassigned": {
      const how = happening.resent ? "sent again after" : "moved off";
      return ["pending", `${count(happening.count, "job")} ${how} node ${happening.from}`];
    }
    case "leadership_gained":
      return ["leader", `Node ${node} leads in epoch ${epoch}`];
    case "leadership_lost":
      return ["", `Node ${node} no longer leads`];
    case "election_failed":
      return ["bad", `The election of epoch ${epoch} failed: ${happening.cause}`];
    case "missed":
      return ["", `${count(happening.events, "event")} came too fast to list`];
    default:
      return ["", event.replaceAll("_", " ")];
  }
}
