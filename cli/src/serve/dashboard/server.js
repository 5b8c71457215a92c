// Talks to the server that sent the page.

/**
 * @typedef {object} MeshNode
 * @property {number} id
 * @property {"root" | "leaf" | "joining" | "leaving"} role
 * @property {number | null} root
 * @property {boolean} hungry
 * @property {number} incarnation
 * @property {number} workers
 * @property {number} running
 * @property {number} pending
 *
 * @typedef {object} Mesh
 * @property {MeshNode[]} nodes
 * @property {number | null} leader
 * @property {number} epoch
 * @property {number} unfinished
 * @property {Record<string, number>} counters
 * @property {Cluster} [cluster]
 *
 * @typedef {object} Cluster
 * @property {string} name
 * @property {string} member
 * @property {{id: string, handlers: string[], workers: number, jobs: number}[]} members
 * @property {string | null} leader
 * @property {number} epoch
 * @property {boolean} connected
 *
 * @typedef {object} Happening Which of the fields after `count` it has depends on `event`.
 * @property {string} event
 * @property {number} time
 * @property {number} count
 * @property {number} node
 * @property {string} role
 * @property {number | null} root
 * @property {string} why
 * @property {number} from
 * @property {boolean} resent
 * @property {number} epoch
 * @property {string} cause
 * @property {number} events
 *
 * @typedef {{succeeded: number, failed: number, median: number | null, p99: number | null}} Sample
 * @typedef {{samples: Sample[], events: Happening[]}} Activity
 */

/** A server that has not answered after this many milliseconds counts as lost. */
const PATIENCE = 4000;

/**
 * Fails with the server's own words, if it has any.
 * @param {string} path
 * @param {RequestInit} [options]
 */
async function ask(path, options) {
  const response = await fetch(path, { cache: "no-store", signal: AbortSignal.timeout(PATIENCE), ...options });
  const body = response.headers.get("content-type")?.endsWith("json") ? await response.json() : null;
  if (response.status === 401) throw new Error("The server refused this admin token.");
  if (!response.ok) throw new Error(body?.detail ?? `The server answered ${response.status}.`);
  return body;
}

/** @returns {Promise<[Mesh, Activity]>} */
export function look() {
  return Promise.all([ask("mesh"), ask("dashboard/activity")]);
}

/**
 * @param {string} method
 * @param {string} path
 * @param {string} token
 * @returns {Promise<{id: number} | null>}
 */
export function command(method, path, token) {
  return ask(path, { method, headers: { authorization: `Bearer ${token}` } });
}
