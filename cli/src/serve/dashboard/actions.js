// Buttons that change something: each runs once however often it is clicked, and says how it went.

import { byId, html, set, write } from "./dom.js";
import { explain } from "./server.js";

/** @import { Child } from "./dom.js" */

/** @type {Set<string>} */
const underWay = new Set();
let page = { redraw() {}, reload() {} };

/** @param {typeof page} given It is redrawn when an action begins, and reloaded when one ends. */
export function connectActions(given) {
  page = given;
  addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter") event.preventDefault();
    if (event.key === "Escape") dismiss();
  });
}

export function dismiss() {
  byId("toast").replaceChildren();
}

/**
 * @param {string} tone
 * @param {Child[]} words
 */
function report(tone, words) {
  const close = Object.assign(html("button", "", "Close"), { onclick: dismiss });
  set(byId("toast"), { class: tone }).replaceChildren(html("span", "", ...words), close);
}

/**
 * @param {string} text
 * @param {string} name Says what the button acts on, and tells it from all others.
 * @param {() => Promise<Child[] | void>} work Gives the words for its success, if it has any.
 */
export function action(text, name, work, className = "") {
  const button = set(html("button", className, text), { "aria-label": name, "aria-disabled": underWay.has(name) });
  button.onclick = async ({ detail }) => {
    // By the second click of a double click, another button may stand in the place of the first.
    if (detail > 1 || underWay.has(name)) return;
    underWay.add(name);
    dismiss();
    page.redraw();
    try {
      const words = await work();
      if (words) report("good", words);
    } catch (error) {
      report("bad", [explain(error)]);
    }
    underWay.delete(name);
    page.reload();
  };
  return button;
}

/**
 * Asks before an action on many jobs, and says that it is under way if the user agrees.
 * @param {string} question
 * @param {HTMLElement[]} consequence
 * @param {string} agreement
 * @param {string} className
 */
export async function confirmed(question, consequence, agreement, className) {
  const dialog = /** @type {HTMLDialogElement} */ (byId("confirm"));
  write(byId("question"), question);
  byId("consequence").replaceChildren(...consequence);
  write(set(byId("agree"), { class: className }), agreement);
  byId("agree").onclick = ({ detail }) => detail <= 1;
  dialog.returnValue = "";
  dialog.showModal();
  await new Promise((closed) => (dialog.onclose = closed));
  if (dialog.returnValue !== "") report("warning", ["Working on it…"]);
  return dialog.returnValue !== "";
}
