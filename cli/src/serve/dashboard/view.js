// Keeps the page of jobs, handlers or schedules that is open up to date, or says why it cannot be shown.

import { byId, html, set } from "./dom.js";
import { morph } from "./morph.js";
import { blank, keyed } from "./parts.js";
import { explain } from "./server.js";
import { tokenTrouble } from "./token.js";

/** @import { Activity, Mesh } from "./server.js" */

/**
 * @typedef {object} View
 * @property {string} title
 * @property {(isInUse: () => boolean) => Promise<void>} [load] Reads what needs the admin token.
 * @property {(mesh: Mesh, trouble: HTMLElement | null, activity: Activity) => (HTMLElement | null)[]} render
 */

/** The least pause between two loads, in milliseconds. After a slow one it is longer, to spare the server. */
const PAUSE = 1000;
/** For how many milliseconds after its last move a pointer counts as aiming at a row. */
const AIMING = 4000;

/** @param {"missing" | "wrong"} trouble */
function locked(trouble) {
  const title = trouble === "wrong" ? "The server refused this admin token" : "Enter the admin token";
  const why =
    trouble === "wrong"
      ? "Check the field above. A server that makes up its token makes a new one at each start, and prints it then."
      : "This page shows jobs' data, so it needs the token in the field above. The server printed it at its start.";
  const other = [
    " To choose your own, start the server with it in ",
    html("code", "inline", "ROOTMESH_ADMIN_TOKEN"),
    ".",
  ];
  return keyed(
    "locked",
    set(html("div", trouble === "wrong" ? "panel bad" : "panel", blank(title, why, ...other)), { role: "status" }),
  );
}

export class Stage {
  /** @type {View | null} */
  #view = null;
  /** @type {[Mesh, Activity] | null} */
  #state = null;
  /** Why the latest load failed. */
  #trouble = "";
  /** Counts the loads, so that only the latest has any effect here. */
  #loads = 0;
  /** @type {number | undefined} */
  #timer;
  #aimingUntil = 0;
  /** The address of the link that should get the focus once it is shown. */
  #returnTo = "";

  constructor() {
    for (const type of ["pointermove", "pointerdown"]) {
      addEventListener(type, ({ target }) => {
        this.#aimingUntil = target instanceof Element && target.closest("tbody") ? Date.now() + AIMING : 0;
      });
    }
    document.addEventListener("visibilitychange", () => this.reload());
  }

  /**
   * @param {View | null} view
   * @param {string} cameFrom
   */
  async open(view, cameFrom) {
    [this.#view, this.#trouble, this.#returnTo] = [view, "", cameFrom];
    await this.reload();
    if (this.#view === view) this.#returnTo = "";
  }

  /** @param {[Mesh, Activity]} state */
  show(state) {
    this.#state = state;
    this.#draw();
  }

  async reload() {
    const [load, began] = [++this.#loads, Date.now()];
    clearTimeout(this.#timer);
    this.#draw();
    if (!this.#view?.load || tokenTrouble() || document.hidden) return;
    const isInUse = () => Date.now() < this.#aimingUntil || document.querySelector("tbody :focus-visible") !== null;
    const trouble = await this.#view.load(isInUse).then(() => "", explain);
    if (load !== this.#loads) return;
    this.#trouble = trouble;
    this.#timer = setTimeout(() => this.reload(), Math.min(Math.max(PAUSE, 3 * (Date.now() - began)), 10 * PAUSE));
    this.#draw();
  }

  #draw() {
    if (this.#view === null || this.#state === null) return;
    const [mesh, activity] = this.#state;
    const lock = this.#view.load && tokenTrouble();
    const trouble = this.#trouble
      ? keyed("trouble", set(html("p", "strip bad", this.#trouble), { role: "alert" }))
      : null;
    const children = lock ? [locked(lock)] : this.#view.render(mesh, trouble, activity);

    const [stage, focused] = [byId("view"), document.activeElement];
    const row = focused?.closest("tr");
    const hadFocus = focused instanceof HTMLElement && stage.contains(focused);
    morph(
      stage,
      children.filter((child) => child !== null),
    );
    if (!hadFocus) return;
    // The keyboard goes on from where it was: the same element, the same row, or the job that was just open.
    const origin = [...stage.querySelectorAll("td.job a")].find((link) => link.getAttribute("href") === this.#returnTo);
    if (origin instanceof HTMLElement && document.activeElement === stage) return origin.focus();
    const heirs = [focused, row?.querySelector("td.action > *"), row?.querySelector("a"), stage];
    /** @type {HTMLElement} */ (heirs.find((heir) => heir?.isConnected)).focus({ preventScroll: true });
  }
}
