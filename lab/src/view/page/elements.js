// Builds the page's elements. Text from the trace only ever becomes a text node.

const KIND_COLOURS = [
  "#2f7de1",
  "#e8702a",
  "#a458d8",
  "#0fa3a3",
  "#d9448f",
  "#7a9a1e",
  "#a9744f",
  "#6272e8",
  "#c79100",
];
const ANNOUNCE_COLOUR = "#8994a3";

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children
 * @returns {HTMLElement}
 */
export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/**
 * @param {string} className
 * @param {(event: MouseEvent) => void} onclick
 * @param {...(Node | string)} children
 * @returns {HTMLElement}
 */
export function button(className, onclick, ...children) {
  return Object.assign(element("button", className, ...children), { type: "button", onclick });
}

/**
 * A control within a sentence, which wraps with it as a button would not.
 * @param {() => void} follow
 * @param {string} text
 * @returns {HTMLElement}
 */
export function anchor(follow, text) {
  const made = Object.assign(element("a", "", text), { href: "#" });
  made.addEventListener("click", (event) => {
    event.preventDefault();
    follow();
  });
  return made;
}

/**
 * @param {string} colour
 * @returns {HTMLElement}
 */
export function dot(colour) {
  const made = element("span", "dot");
  made.style.background = colour;
  return made;
}

/**
 * @param {string[]} kinds
 * @param {number} kind
 * @returns {string}
 */
export function kindColour(kinds, kind) {
  return kinds[kind] === "announce" ? ANNOUNCE_COLOUR : KIND_COLOURS[kind % KIND_COLOURS.length];
}
