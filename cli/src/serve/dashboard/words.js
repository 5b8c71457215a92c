// Puts numbers, nodes and events into words.

/** @import { Happening, Mesh, MeshNode } from "./server.js" */

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const SHORT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const DATE = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "long" });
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
/** @param {number} rate */
export const perSecond = (rate) => `${short(Number(rate.toFixed(2)))}/s`;
/** @param {number} time */
export const clock = (time) => new Date(time).toLocaleTimeString("en-GB");
/** @param {string} time */
export const date = (time) => DATE.format(new Date(time));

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
 * A rough length of time, such as "3 min".
 * @param {number} seconds
 */
export function span(seconds) {
  if (seconds < 60) return `${Math.floor(seconds)} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min`;
  if (seconds < 6 * 3600) return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
  return seconds < 2 * 86400 ? `${Math.floor(seconds / 3600)} h` : count(Math.floor(seconds / 86400), "day");
}

/** @param {number} seconds How far a moment lies ahead. */
export function relative(seconds) {
  if (Math.abs(seconds) < 1) return "now";
  return seconds > 0 ? `in ${span(seconds)}` : `${span(-seconds)} ago`;
}

/** @param {number} bytes */
export function size(bytes) {
  if (bytes < 1024) return count(bytes, "byte");
  return bytes < 2 ** 20 ? `${(bytes / 1024).toFixed(1)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}

/** @param {string} name A name from the server's JSON, such as `timed_out`. */
export const label = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");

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
