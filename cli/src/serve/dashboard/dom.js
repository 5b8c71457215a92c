// Makes and finds elements. Text only ever enters the page as text.

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Record<string, string | number | boolean>} attributes
 */
export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

/**
 * Leaves unchanged text alone, so that it stays selected and is not read out again.
 * @param {Element} element
 * @param {string} text
 */
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @typedef {Node | string | false | null} Child What is false or null is left out. */

/**
 * @param {string} tag
 * @param {string} className
 * @param {Child[]} children
 */
export function html(tag, className, ...children) {
  const element = set(document.createElement(tag), { class: className });
  element.append(...children.filter((child) => child !== false && child !== null));
  return element;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number | boolean>} attributes
 * @param {(Node | string)[]} children
 */
export function svg(tag, attributes, ...children) {
  const element = set(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);
  element.append(...children);
  return element;
}

/**
 * Replaces the children of `parent`, unless they would be the same.
 * @param {Element} parent
 * @param {Element[]} children
 */
export function fill(parent, children) {
  const differs = children.some((child, at) => !child.isEqualNode(parent.children.item(at)));
  if (differs || children.length !== parent.childElementCount) parent.replaceChildren(...children);
}
