// Draws what happens on the nodes' lanes in the space-time diagram: standings, terms, partitions, timers and coins.

import { spellsOf } from "./history.js";
import { strokeLine } from "./shapes.js";
import { SYMBOLS } from "./symbols.js";

/**
 * @import { Processor, Step } from "./run.js"
 * @import { Session } from "./session.js"
 * @import { Pen, Theme } from "./surface.js"
 *
 * @typedef {object} Frame The part of the diagram that is in view.
 * @property {Processor[]} nodes
 * @property {number} pitch The pixels from one lane to the next.
 * @property {number} left The pixel at which the lanes begin.
 * @property {number} right The pixel at which the lanes end.
 * @property {(time: number) => number} x
 * @property {(node: Processor) => number} y
 * @property {Theme} theme
 */

/** Lanes that are closer than this have no room for clocks, coins and words. */
const ROOMY_PITCH = 22;
/** A sign this near to the last of its kind on its lane is left out, until zooming parts them. */
const SIGN_GAP = 9;

/**
 * @param {Frame} frame
 * @param {{from: Step, to: Step | null}} stretch
 * @returns {[number, number]} Its ends, cut to the canvas.
 */
function endsOf({ x, right }, { from, to }) {
  return [Math.max(x(from.time), 0), to ? Math.min(x(to.time), right) : right];
}

/**
 * Shades the lanes of the side that is cut off.
 * @param {Pen} pen
 * @param {Session} session
 * @param {Frame} frame
 */
export function paintPartitions(pen, { run }, frame) {
  Object.assign(pen, { fillStyle: frame.theme.cut, globalAlpha: 0.13 });
  for (const partition of run.partitions) {
    const [left, right] = endsOf(frame, partition);
    pen.beginPath();
    for (const node of frame.nodes.filter((node) => left <= right && partition.side.has(node))) {
      pen.rect(left, frame.y(node) - frame.pitch / 2, Math.max(right - left, 1), frame.pitch);
    }
    pen.fill();
  }
  pen.globalAlpha = 1;
}

/**
 * @param {Pen} pen
 * @param {Frame} frame
 */
export function paintStandings(pen, frame) {
  pen.lineCap = "butt";
  for (const node of frame.nodes) {
    for (const spell of spellsOf(node)) {
      const [[left, right], y] = [endsOf(frame, spell), frame.y(node)];
      if (spell.standing === "open" || left >= right) continue;
      const width = spell.standing === "leader" ? 5 : Math.min(frame.pitch, 5);
      pen.setLineDash(spell.standing === "down" ? [2, 3] : []);
      strokeLine(pen, { x: left, y }, { x: right, y }, frame.theme[spell.standing], width);
    }
  }
  pen.setLineDash([]);
}

/**
 * The signs and words, which go above the messages.
 * @param {Pen} pen
 * @param {Frame} frame
 */
export function paintSigns(pen, frame) {
  for (const node of frame.nodes) {
    if (frame.pitch >= ROOMY_PITCH) paintTerms(pen, frame, node);
    const inView = node.steps.filter(({ time }) => frame.x(time) > 0 && frame.x(time) < frame.right);
    if (frame.pitch >= ROOMY_PITCH / 2) paintClocksAndCoins(pen, frame, inView);
    for (const { event, time } of inView) {
      if (event?.kind !== "crash" && event?.kind !== "restart") continue;
      SYMBOLS[event.kind](pen, { x: frame.x(time), y: frame.y(node) }, frame.theme);
    }
  }
}

/**
 * @param {Pen} pen
 * @param {Frame} frame
 * @param {Step[]} steps Of one node.
 */
function paintClocksAndCoins(pen, frame, steps) {
  // More signs than fit would only hide the lane.
  /** @type {(signs: Step[]) => Step[]} */
  const ifFew = (signs) => (signs.length * SIGN_GAP > frame.right - frame.left ? [] : signs);
  const drawing = ifFew(steps.filter(({ coins }) => coins.length > 0));
  let free = 0;
  for (const [index, { time, node, coins }] of drawing.entries()) {
    const at = { x: frame.x(time), y: frame.y(node) + Math.min(11, frame.pitch / 2) };
    if (at.x < free) continue;
    free = at.x + SIGN_GAP;
    SYMBOLS.coin(pen, at, frame.theme);
    const values = coins.map(({ value }) => value).join(" ");
    const room = (drawing[index + 1] ? frame.x(drawing[index + 1].time) : frame.right) - at.x - 16;
    if (frame.pitch < ROOMY_PITCH || pen.measureText(values).width > room) continue;
    writeOnLane(pen, values, at.x + 6, at.y + 1, frame.theme.coin, frame.theme);
  }
  free = 0;
  for (const { time, node } of ifFew(steps.filter(({ event }) => event?.kind === "timeout"))) {
    if (frame.x(time) < free) continue;
    free = frame.x(time) + SIGN_GAP;
    SYMBOLS.timeout(pen, { x: frame.x(time), y: frame.y(node) }, frame.theme);
  }
}

/**
 * Writes each term where the node enters it, if it lasts long enough to hold the words.
 * @param {Pen} pen
 * @param {Frame} frame
 * @param {Processor} node
 */
function paintTerms(pen, frame, node) {
  const entries = node.steps.filter(({ term }, index) => term !== (node.steps[index - 1]?.term ?? null));
  for (const [index, from] of entries.entries()) {
    if (from.term === null || from.term === "0") continue;
    const [left, right] = endsOf(frame, { from, to: entries[index + 1] ?? null });
    const text = [`term ${from.term}`, from.term].find((text) => pen.measureText(text).width + 8 < right - left);
    if (text) writeOnLane(pen, text, Math.max(left + 5, frame.left), frame.y(node) - 11, frame.theme.ink, frame.theme);
  }
}

/**
 * @param {Pen} pen
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {string} fillStyle
 * @param {Theme} theme
 */
function writeOnLane(pen, text, x, y, fillStyle, theme) {
  Object.assign(pen, { textAlign: "left", lineJoin: "round", lineWidth: 3, strokeStyle: theme.panel, fillStyle });
  pen.strokeText(text, x, y);
  pen.fillText(text, x, y);
}

/**
 * Underlines each lane from where its present timers were set to where they are due.
 * @param {Pen} pen
 * @param {Session} session
 * @param {Frame} frame
 */
export function drawPendingTimers(pen, session, frame) {
  if (frame.pitch < ROOMY_PITCH / 2) return;
  for (const node of frame.nodes) {
    for (const [index, timer] of (session.stepAt(node)?.timers ?? []).slice(0, 3).entries()) {
      const [y, due] = [frame.y(node) + 5 + 3 * index, session.run.dueAt(timer)];
      const end = { x: Math.min(frame.x(due ?? session.time), frame.right + 2), y };
      strokeLine(pen, { x: Math.max(frame.x(timer.set.time), 0), y }, end, frame.theme.timer, 1.5);
      if (due !== null) strokeLine(pen, { ...end, y: y - 3 }, { ...end, y: y + 3 }, frame.theme.timer, 1.5);
    }
  }
}
