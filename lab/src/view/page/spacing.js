// Moves points off each other.

/** @import { Point } from "./layout.js" */

const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
/** After this many places that are taken, a search leaps outwards, since it may have a wide crowd to cross. */
const PATIENCE = 16;

/**
 * Leaves each point where it is if no earlier one is within `gap`, and otherwise takes it to a free place on a
 * spiral around that spot. No two of the result are nearer than `gap`.
 * @param {Point[]} points
 * @param {number[]} order The points' indices, from the one with the best claim to its place.
 * @param {number} gap
 * @returns {Point[]}
 */
export function spaced(points, order, gap) {
  /** @type {Map<number, Point[]>} The points that have their place, by square of the size `gap`. */
  const squares = new Map();
  /** @type {Map<number, number>} How far the spiral from each square is full, so that no stretch is tried twice. */
  const filled = new Map();
  /** @type {(point: Point, across?: number, down?: number) => number} */
  const square = ({ x, y }, across = 0, down = 0) =>
    (Math.floor(x / gap) + across) * 2 ** 26 + Math.floor(y / gap) + down;
  /** @type {(point: Point) => boolean} */
  const isTaken = (point) =>
    [-1, 0, 1].some((across) =>
      [-1, 0, 1].some((down) =>
        squares.get(square(point, across, down))?.some(({ x, y }) => Math.hypot(x - point.x, y - point.y) < gap),
      ),
    );
  const places = [...points];
  for (const index of order) {
    const wanted = points[index];
    let [place, turn] = [wanted, filled.get(square(wanted)) ?? 0];
    for (let misses = 0; isTaken(place); misses++) {
      turn += misses < PATIENCE ? 1 : Math.ceil(turn / PATIENCE);
      const [radius, angle] = [0.3 * gap * Math.sqrt(turn), turn * GOLDEN_ANGLE];
      place = { x: wanted.x + radius * Math.cos(angle), y: wanted.y + radius * Math.sin(angle) };
    }
    filled.set(square(wanted), turn);
    squares.set(square(place), [...(squares.get(square(place)) ?? []), place]);
    places[index] = place;
  }
  return places;
}
