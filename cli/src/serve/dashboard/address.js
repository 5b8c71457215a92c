// What the page shows, as the fragment of its URL: `#jobs/17?state=failed&handler=mail`.

/**
 * @typedef {{state?: string, handler?: string, error?: string, after?: string}} Filter
 * @typedef {{view: string, id: string, filter: Filter}} Address
 */

const KEYS = /** @type {const} */ (["state", "handler", "error", "after"]);

/** @returns {Address} */
export function currentAddress() {
  const [, view, id = "", rest] = /^#?([^/?]*)(?:\/([^?]*))?\??(.*)$/s.exec(location.hash) ?? [];
  const given = new URLSearchParams(rest);
  /** @type {Filter} */
  const filter = {};
  for (const key of KEYS) filter[key] = given.get(key) || undefined;
  if (filter.error) filter.state = "failed";
  return { view, id, filter };
}

/**
 * The query for the fields that are set, with its question mark.
 * @param {Record<string, string | undefined>} fields
 */
export function query(fields) {
  const text = new URLSearchParams(Object.entries(fields).flatMap(([key, value]) => (value ? [[key, value]] : [])));
  return text.size > 0 ? `?${text}` : "";
}

/** @param {Filter} filter */
export const toJobs = (filter) => `#jobs${query(filter)}`;

/**
 * @param {string} id
 * @param {Filter} [filter] The list to return to.
 */
export const toJob = (id, filter = {}) => `#jobs/${encodeURIComponent(id)}${query(filter)}`;
