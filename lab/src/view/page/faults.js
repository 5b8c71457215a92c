// Draws on the network what time and faults do to it: running timers, cut links and messages just lost.

import { countWhile } from "./run.js";
import { strokeLine } from "./shapes.js";
import { cross, SYMBOLS } from "./symbols.js";

/**
 * @import { Point } from "./layout.js"
 * @import { Processor } from "./run.js"
 * @import { Session } from "./session.js"
 * @import { Pen, Theme } from "./surface.js"
 */

/** The ticks for which a lost message's cross stays, so that it can be seen while the run plays. */
const LOSS_SHOWN = 24;

/**
 * @param {Pen} pen
 * @param {Session} session
 * @param {Theme} theme
 * @param {Point[]} places
 */
export function drawCuts(pen, session, theme, places) {
  const { partitions, run } = session;
  if (partitions.length === 0) return;
  for (const [from, to] of run.links) {
    if (!partitions.some(({ side }) => side.has(run.nodes[from]) !== side.has(run.nodes[to]))) continue;
    strokeLine(pen, places[from], places[to], theme.panel, 3);
    pen.setLineDash([3, 7]);
    strokeLine(pen, places[from], places[to], theme.cut, 2);
    pen.setLineDash([]);
  }
}

/**
 * An arc round the node for each of its timers, which shortens as its time runs out. Without a clock it is dotted.
 * @param {Pen} pen
 * @param {Session} session
 * @param {Theme} theme
 * @param {Processor} node
 * @param {Point & {radius: number}} rim
 * @returns {number} The pixels that the arcs add to the rim.
 */
export function drawTimerArcs(pen, session, theme, node, { x, y, radius }) {
  const timers = (session.stepAt(node)?.timers ?? []).slice(0, 3);
  for (const [index, timer] of timers.entries()) {
    const due = session.run.dueAt(timer);
    const left = due === null ? 1 : Math.max(0.02, Math.min((due - session.time) / timer.ticks, 1));
    pen.setLineDash(due === null ? [1, 4] : []);
    pen.beginPath();
    pen.arc(x, y, radius + 3.5 * (index + 1), -Math.PI / 2, (2 * left - 0.5) * Math.PI);
    Object.assign(pen, { strokeStyle: theme.timer, lineWidth: 2 }).stroke();
  }
  pen.setLineDash([]);
  return 3.5 * timers.length;
}

/**
 * Marks the node that has just crashed, restarted, timed out or drawn, and crosses out the messages just lost.
 * @param {Pen} pen
 * @param {Session} session
 * @param {Theme} theme
 * @param {Point[]} places
 * @param {number} radius
 */
export function drawMishaps(pen, session, theme, places, radius) {
  const { run, lastStep, done, time } = session;
  const recent = run.clock === "tick" ? countWhile(run.steps, (step) => step.time < time - LOSS_SHOWN) : done;
  for (const { event, received } of run.steps.slice(Math.max(0, Math.min(recent, done - 1)), done)) {
    if (event?.kind !== "loss" || !received || session.hiddenKinds.has(received.kind)) continue;
    const [from, to] = [places[received.send.node.position], places[received.to.position]];
    const length = Math.hypot(to.x - from.x, to.y - from.y) || 1;
    const share = Math.min((radius + 18) / length, 0.5);
    cross(pen, { x: to.x + (from.x - to.x) * share, y: to.y + (from.y - to.y) * share }, 5, theme.cut, 2.5);
  }
  if (!lastStep) return;
  const [{ x, y }, kind] = [places[lastStep.node.position], lastStep.event?.kind];
  if (kind === "timeout" || kind === "restart") SYMBOLS[kind](pen, { x: x - radius - 6, y: y - radius - 6 }, theme);
  if (lastStep.coins.length === 0) return;
  SYMBOLS.coin(pen, { x: x + radius + 6, y: y - radius - 6 }, theme);
  const values = lastStep.coins.slice(0, 4).map(({ value }) => value);
  Object.assign(pen, { textAlign: "left" }).fillText(values.join(" "), x + radius + 12, y - radius - 5);
}
