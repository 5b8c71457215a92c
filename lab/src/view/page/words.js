// Spells numbers, states and fields for people.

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
 * @param {string} text
 * @param {number} most
 * @returns {string}
 */
export function clipped(text, most) {
  return text.length > most ? `${text.slice(0, most - 1)}…` : text;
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
  return isRecord(value) ? `{${spelledFields(value)}}` : String(value ?? "none");
}

/**
 * @param {unknown} fields
 * @returns {string}
 */
export function spelledFields(fields) {
  if (!isRecord(fields)) return fields === null ? "" : spelled(fields);
  return Object.entries(fields)
    .map(([name, value]) => `${name}: ${spelled(value)}`)
    .join(", ");
}
