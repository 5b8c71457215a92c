// Lines, discs and arrowheads, and which of them a click means.

/**
 * @import { Point } from "./layout.js"
 * @import { Pen } from "./surface.js"
 */

/**
 * @param {Pen} pen
 * @param {Point} from
 * @param {Point} to
 * @param {string} colour
 * @param {number} width
 */
export function strokeLine(pen, from, to, colour, width) {
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.beginPath();
  pen.moveTo(from.x, from.y);
  pen.lineTo(to.x, to.y);
  pen.stroke();
}

/**
 * @param {Pen} pen
 * @param {Point} centre
 * @param {number} radius
 * @param {string | null} fill
 * @param {string | null} outline
 * @param {number} width
 */
export function disc(pen, { x, y }, radius, fill, outline = null, width = 1) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  if (fill) Object.assign(pen, { fillStyle: fill }).fill();
  if (outline) Object.assign(pen, { strokeStyle: outline, lineWidth: width }).stroke();
}

/**
 * @param {Pen} pen
 * @param {Point} tip
 * @param {number} angle
 * @param {number} size
 * @param {string} colour
 */
export function arrowhead(pen, { x, y }, angle, size, colour) {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.moveTo(x, y);
  for (const [turn, reach] of [
    [0.45, 1],
    [0, 0.72],
    [-0.45, 1],
  ]) {
    pen.lineTo(x - size * reach * Math.cos(angle + turn), y - size * reach * Math.sin(angle + turn));
  }
  pen.fill();
}

/**
 * The item nearest to a click, if one is within reach.
 * @template T
 * @param {Iterable<T>} items
 * @param {(item: T) => number} distance
 * @param {number} reach
 * @returns {T | null}
 */
export function nearest(items, distance, reach) {
  let best = null;
  for (const item of items) {
    const own = distance(item);
    if (own <= reach) [best, reach] = [item, own];
  }
  return best;
}
