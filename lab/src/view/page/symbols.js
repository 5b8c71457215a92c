// The signs for crashes, restarts, time-outs, coins and losses, which both drawings and the legend share.

import { dot, element } from "./elements.js";
import { disc, strokeLine } from "./shapes.js";

/**
 * @import { Point } from "./layout.js"
 * @import { Run } from "./run.js"
 * @import { Pen, Theme } from "./surface.js"
 */

/**
 * @param {Pen} pen
 * @param {Point} centre
 * @param {number} reach
 * @param {string} colour
 * @param {number} width
 */
export function cross(pen, { x, y }, reach, colour, width) {
  for (const rise of [reach, -reach]) {
    strokeLine(pen, { x: x - reach, y: y - rise }, { x: x + reach, y: y + rise }, colour, width);
  }
}

/**
 * @param {Pen} pen
 * @param {Point} centre
 * @param {[number, number][]} corners
 * @param {string} colour
 */
function polygon(pen, { x, y }, corners, colour) {
  pen.beginPath();
  for (const [across, down] of corners) pen.lineTo(x + across, y + down);
  Object.assign(pen, { fillStyle: colour }).fill();
}

/** @type {Record<"crash" | "restart" | "timeout" | "coin" | "loss", (pen: Pen, at: Point, theme: Theme) => void>} */
export const SYMBOLS = {
  crash(pen, at, theme) {
    disc(pen, at, 7, theme.down, theme.panel);
    cross(pen, at, 2.8, theme.panel, 1.8);
  },
  restart(pen, at, theme) {
    disc(pen, at, 7, theme.core, theme.panel);
    polygon(pen, at, [[-2.3, -3.6], [4, 0], [-2.3, 3.6]], theme.panel);
  },
  timeout(pen, { x, y }, theme) {
    disc(pen, { x, y }, 4.5, theme.panel, theme.timer, 1.5);
    strokeLine(pen, { x, y }, { x, y: y - 2.8 }, theme.timer, 1.2);
    strokeLine(pen, { x, y }, { x: x + 2.2, y }, theme.timer, 1.2);
  },
  coin(pen, at, theme) {
    polygon(pen, at, [[0, -3.8], [3.8, 0], [0, 3.8], [-3.8, 0]], theme.coin);
  },
  loss(pen, at, theme) {
    cross(pen, at, 3.5, theme.cut, 1.8);
  },
};

/**
 * @param {Run} run
 * @returns {HTMLElement[]} The legend's entries for what happens in this run.
 */
export function symbolKeys(run) {
  /** @type {(sign: string, colour: string) => HTMLElement} */
  const glyph = (sign, colour) => {
    const made = element("span", "sign", sign);
    made.style.color = `var(--${colour})`;
    return made;
  };
  /** @type {[boolean, HTMLElement, string][]} */
  const keys = [
    [run.count("crash") > 0, dot("var(--down)"), "down"],
    [run.count("restart") > 0, glyph("▸", "core"), "restart"],
    [run.steps.some(({ timers }) => timers.length > 0), glyph("◷", "timer"), "timer"],
    [run.steps.some(({ coins }) => coins.length > 0), glyph("◆", "coin"), "coin"],
    [run.count("loss") > 0, glyph("✕", "cut"), "lost message"],
    [run.partitions.length > 0, glyph("╏", "cut"), "partition"],
  ];
  return keys.filter(([applies]) => applies).map(([, sign, text]) => element("li", "", sign, text));
}
