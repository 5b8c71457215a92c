// The heading, the filters, the slider and the keyboard.

import { button, byId, dot, element, kindColour } from "./elements.js";
import { counted, isolated } from "./words.js";

/**
 * @import { Session } from "./session.js"
 * @import { Surface } from "./surface.js"
 */

const RUNNERS = new Map([
  ["sim", "simulated"],
  ["threads", "on threads"],
  ["check", "found by the checker"],
]);
const MOST_SUGGESTIONS = 2000;
/** However long a run is, it plays in this many seconds at most. */
const LONGEST_PLAY = 90;
/** In pixels. */
const KEY_MOVE = 60;

/** @param {Session} session */
export function showHeading(session) {
  const { summary, nodes, links, messages, steps, fatalStep, violation, partitions } = session.run;
  const [losses, crashes] = [session.run.count("loss"), session.run.count("crash")];
  document.title = `${summary.algorithm} · Rootmesh trace`;
  byId("algorithm").textContent = summary.algorithm;
  const sizes = [
    counted(nodes.length, summary.anonymous ? "anonymous node" : "node"),
    counted(links.length, summary.fifo ? "link" : "unordered link"),
    session.run.tally(messages) + (losses > 0 ? `, ${counted(losses)} lost` : ""),
    ...(crashes > 0 ? [crashes === 1 ? "1 crash" : `${counted(crashes)} crashes`] : []),
    ...(partitions.length > 0 ? [counted(partitions.length, "partition")] : []),
  ];
  const seed = summary.seed === null ? [] : [`seed ${summary.seed}`];
  byId("facts").textContent = [...sizes, RUNNERS.get(summary.runner) ?? summary.runner, ...seed].join(" · ");
  const leader = nodes[summary.leader ?? -1];
  const outcome = byId("outcome");
  const term = leader?.steps.at(-1)?.term;
  const inTerm = term ? `, in term ${term}` : "";
  outcome.textContent = violation ?? (leader ? `Leader: ${leader.shown}${inTerm}` : "No leader");
  outcome.classList.toggle("wrong", Boolean(violation));
  outcome.title = violation ? "Go to the violation" : "Go to the end of the run";
  outcome.onclick = () => {
    session.goToStep(fatalStep ? fatalStep.index + 1 : steps.length);
    session.select(leader ?? null);
  };
}

/** @param {Session} session */
export function connectFilters(session) {
  const { kinds, messages, nodes } = session.run;
  const counts = kinds.map(() => 0);
  for (const { kind } of messages) counts[kind]++;
  const chips = kinds.map((name, kind) => {
    /** @param {MouseEvent} event */
    const toggle = ({ shiftKey }) => {
      const hidden = new Set(shiftKey ? kinds.keys() : session.hiddenKinds);
      if (!hidden.delete(kind)) hidden.add(kind);
      session.filter(hidden, session.onlyNode);
    };
    const chip = button(
      "",
      toggle,
      dot(kindColour(kinds, kind)),
      `${isolated(name)} `,
      element("small", "", counted(counts[kind])),
    );
    return Object.assign(chip, { title: "Hide or show this kind; with Shift, show it alone" });
  });
  byId("kinds").append(...chips);
  byId("node-names").append(...nodes.slice(0, MOST_SUGGESTIONS).map(({ name }) => new Option(name, name)));
  const input = /** @type {HTMLInputElement} */ (byId("node-filter"));
  let typed = session.onlyNode;
  input.oninput = () => {
    const text = input.value.trim();
    const similar = () => nodes.find(({ name, id }) => id === text || name.toLowerCase() === text.toLowerCase());
    typed = nodes.find(({ name }) => name === text) ?? similar() ?? null;
    input.setCustomValidity(text && !typed ? "No node has this name or id" : "");
    session.filter(session.hiddenKinds, typed);
    session.select(typed);
  };
  input.onchange = () => typed && input.blur();
  document.addEventListener("keydown", ({ key }) => {
    if (key !== "Escape") return;
    input.value = "";
    input.dispatchEvent(new Event("input"));
    input.blur();
    session.filter(new Set(), null);
  });
  session.watch(() => {
    chips.forEach((chip, kind) => chip.setAttribute("aria-pressed", String(!session.hiddenKinds.has(kind))));
    if (typed === session.onlyNode) return;
    typed = session.onlyNode;
    input.value = typed?.name ?? "";
    input.setCustomValidity("");
  });
}

/** @param {Session} session */
export function connectClock(session) {
  const { steps, duration, clock } = session.run;
  const slider = /** @type {HTMLInputElement} */ (byId("slider"));
  const speed = /** @type {HTMLSelectElement} */ (byId("speed"));
  /** @type {number | null} The frame that playing waits for. */
  let frame = null;
  const pause = () => {
    cancelAnimationFrame(frame ?? 0);
    frame = null;
    byId("play").textContent = "Play";
  };
  /** @param {number} since */
  const play = (since) => {
    frame = requestAnimationFrame((now) => {
      const rate = Math.max(clock === "tick" ? 100 : 0.6, duration / LONGEST_PLAY) * Number(speed.value);
      session.goToTime(session.time + (Math.max(0, Math.min(now - since, 200)) / 1000) * rate);
      if (session.time < duration) play(now);
      else pause();
    });
  };
  const togglePlay = () => {
    if (frame !== null) return pause();
    if (session.done === steps.length) session.goToStep(0);
    byId("play").textContent = "Pause";
    play(performance.now());
  };
  /** @type {(move: () => void) => void} */
  const paused = (move) => {
    pause();
    move();
  };
  slider.max = String(duration);
  // The browser rounds the slider's value, which could leave its right end just short of the last step.
  slider.oninput = () => paused(() => session.goToTime(slider.valueAsNumber * (1 + 1e-12)));
  byId("play").onclick = togglePlay;
  byId("back").onclick = () => paused(() => session.advance(-1));
  byId("forward").onclick = () => paused(() => session.advance(1));
  // A button that was clicked would keep the focus, and take Space for itself.
  document.addEventListener("click", ({ detail, target }) => {
    if (detail > 0 && target instanceof Element) target.closest("button")?.blur();
  });
  document.addEventListener("keydown", (event) => {
    const { key, shiftKey, target } = event;
    const isOwn =
      target === speed || target === byId("node-filter") || (key === " " && target instanceof HTMLButtonElement);
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      ArrowRight: () => paused(() => session.advance(shiftKey ? 10 : 1)),
      ArrowLeft: () => paused(() => session.advance(shiftKey ? -10 : -1)),
      Home: () => paused(() => session.goToStep(0)),
      End: () => paused(() => session.goToStep(steps.length)),
      n: () => paused(() => session.skip(1)),
      p: () => paused(() => session.skip(-1)),
      " ": togglePlay,
    };
    const action = actions[key.length === 1 ? key.toLowerCase() : key];
    if (!action || isOwn || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
  session.watch(() => {
    slider.valueAsNumber = session.time;
    const time = clock === "step" ? "" : `${clock} ${session.time.toFixed(clock === "time" ? 2 : 0)} · `;
    byId("position").textContent = `${time}step ${counted(session.done)} of ${counted(steps.length)}`;
  });
}

/**
 * Gives the zoom keys to the drawing that was last pointed at, or whose buttons last had the focus.
 * @param {Surface[]} surfaces
 */
export function connectZoomKeys(surfaces) {
  let [current] = surfaces;
  for (const surface of surfaces) {
    for (const type of ["pointerover", "focusin"]) {
      surface.canvas.closest("section")?.addEventListener(type, () => (current = surface));
    }
  }
  document.addEventListener("keydown", ({ key, target, ctrlKey, metaKey, altKey }) => {
    if (target === byId("node-filter") || ctrlKey || metaKey || altKey) return;
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      "+": () => current.zoomBy(1),
      "=": () => current.zoomBy(1),
      "-": () => current.zoomBy(-1),
      0: () => current.fit(),
      w: () => current.moveBy(0, KEY_MOVE),
      a: () => current.moveBy(KEY_MOVE, 0),
      s: () => current.moveBy(0, -KEY_MOVE),
      d: () => current.moveBy(-KEY_MOVE, 0),
    };
    actions[key.toLowerCase()]?.();
  });
}
