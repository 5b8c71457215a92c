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
 * @property {string[]} handlers
 * @property {Record<string, HandlerFigures>} by_handler
 * @property {Cluster} [cluster]
 *
 * @typedef {object} HandlerFigures
 * @property {number} backlog
 * @property {number | null} oldest_age
 * @property {boolean} paused
 * @property {number} succeeded
 * @property {number} failed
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
 * @typedef {{samples: Sample[], events: Happening[], handlers: Record<string, Sample>}} Activity
 */

/** A server that has not answered after this many milliseconds counts as lost. */
const PATIENCE = 4000;

/** How far the server's clock is ahead of the browser's, in milliseconds. */
let skew = 0;

/** The time by the server's clock. */
export const now = () => Date.now() + skew;

/** An answer that is an error. Its message is in the server's own words, if it has any. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {unknown} error */
export const explain = (error) => (error instanceof Refusal ? error.message : "The server did not answer.");

/**
 * @param {string} path
 * @param {RequestInit} options
 */
export async function request(path, options) {
  const response = await fetch(path, { cache: "no-store", ...options });
  if (response.ok) return response;
  const detail = (await bodyOf(response))?.detail ?? `the server answered ${response.status}`;
  throw new Refusal(response.status, `${detail[0].toUpperCase()}${detail.slice(1)}.`);
}

/** @param {Response} response */
export async function bodyOf(response) {
  return response.headers.get("content-type")?.endsWith("json") ? response.json() : null;
}

/** @returns {Promise<[Mesh, Activity]>} */
export async function look() {
  const signal = AbortSignal.timeout(PATIENCE);
  const [mesh, activity] = await Promise.all(["mesh", "dashboard/activity"].map((path) => request(path, { signal })));
  // The header has whole seconds and takes time to arrive, so a small difference means nothing.
  const ahead = Date.parse(mesh.headers.get("date") ?? "") - Date.now();
  skew = Math.abs(ahead) > PATIENCE ? ahead : 0;
  return Promise.all([mesh.json(), activity.json()]);
}
