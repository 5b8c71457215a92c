// Spells numbers, states and fields for people.

const CHARACTERS = new Intl.Segmenter();
/** The blocks of the right-to-left scripts, and the controls that steer direction. */
const TURNING =
  /[\u0590-\u08ff\u200f\u202a-\u202e\u2066-\u2069\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;

/**
 * @param {number} number
 * @param {string} [noun]
 * @returns {string}
 */
export function counted(number, noun) {
  const digits = number.toLocaleString("en", { maximumFractionDigits: 3 });
  return noun ? `${digits} ${noun}${number === 1 ? "" : "s"}` : digits;
}

/**
 * A weight, which may be tiny, with its first digits. A whole one keeps them all.
 * @param {number} weight
 * @param {number} digits
 * @returns {string}
 */
export function rounded(weight, digits) {
  return String(Number.isInteger(weight) ? weight : Number(weight.toPrecision(digits)));
}

/**
 * Cuts between characters as a reader sees them, so that emoji and accents stay whole.
 * @param {string} text
 * @param {number} most
 * @returns {string}
 */
export function clipped(text, most) {
  if (text.length <= most) return text;
  const kept = [];
  for (const { segment } of CHARACTERS.segment(text)) {
    if (kept.push(segment) > most) return `${kept.slice(0, most - 1).join("")}…`;
  }
  return text;
}

/**
 * Keeps right-to-left text from reordering what stands around it, which would turn `a → b` round.
 * @param {string} text
 * @returns {string}
 */
export function isolated(text) {
  return TURNING.test(text) ? `\u2068${text.replaceAll(/[\u2066-\u2069]/g, "")}\u2069` : text;
}

/**
 * A sentence with each of its quoted names isolated.
 * @param {string} sentence
 * @returns {string}
 */
export function withIsolatedNames(sentence) {
  return sentence.replaceAll(/"(?:[^"\\]|\\.)*"/g, isolated);
}

/**
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
export function isRecord(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/**
 * A state or a field, much as its author would write it.
 * @param {unknown} value
 * @returns {string}
 */
export function spelled(value) {
  if (Array.isArray(value)) return `[${value.map(spelled).join(", ")}]`;
  return isRecord(value) ? `{${spelledFields(value)}}` : isolated(String(value ?? "none"));
}

/**
 * @param {unknown} fields
 * @returns {string}
 */
export function spelledFields(fields) {
  if (!isRecord(fields)) return fields === null ? "" : spelled(fields);
  return Object.entries(fields)
    .map(([name, value]) => `${isolated(name)}: ${spelled(value)}`)
    .join(", ");
}
