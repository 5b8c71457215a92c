// Changes elements in place to match new ones, so that a refresh keeps the focus, a selection and each scroll position.

import { set } from "./dom.js";

/**
 * A node stands in only for one of the same kind and `data-key`.
 * @param {Node} node
 */
const identity = (node) => `${node.nodeName} ${node instanceof HTMLElement ? (node.dataset.key ?? "") : ""}`;

/**
 * @param {Node} old
 * @param {Node} wanted
 */
function update(old, wanted) {
  if (!(old instanceof HTMLElement && wanted instanceof HTMLElement)) {
    if (old.nodeValue !== wanted.nodeValue) old.nodeValue = wanted.nodeValue;
    return;
  }
  for (const name of old.getAttributeNames()) if (!wanted.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of wanted.attributes) if (old.getAttribute(name) !== value) set(old, { [name]: value });
  const { onclick, onchange, onsubmit } = wanted;
  Object.assign(old, { onclick, onchange, onsubmit });
  const choice = wanted instanceof HTMLSelectElement ? wanted.value : "";
  morph(old, [...wanted.childNodes]);
  if (old instanceof HTMLSelectElement && old.value !== choice) old.value = choice;
}

/**
 * @param {Element} parent
 * @param {Node[]} children
 */
export function morph(parent, children) {
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const old of parent.childNodes) spare.set(identity(old), [...(spare.get(identity(old)) ?? []), old]);
  const nodes = children.map((wanted) => {
    const old = spare.get(identity(wanted))?.shift();
    if (old) update(old, wanted);
    return old ?? wanted;
  });
  for (const old of [...spare.values()].flat()) old.remove();
  nodes.forEach((node, at) => {
    if (parent.childNodes[at] !== node) parent.insertBefore(node, parent.childNodes[at] ?? null);
  });
}
