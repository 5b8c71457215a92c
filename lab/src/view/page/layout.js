// Places the nodes in the plane, the same way each time the page opens.

import { spaced } from "./spacing.js";

/**
 * @import { Run, Processor } from "./run.js"
 * @typedef {{x: number, y: number}} Point
 */

/** Bounds the pairs of nodes whose distance is fitted, and so the time that a layout takes. */
const PAIR_BUDGET = 600_000;
const ROUNDS = 30;
/** In lengths of a link. */
const CLEARANCE = 0.3;
const WIDEST_GAP = 0.8;

/**
 * @param {Run} run
 * @returns {{points: Point[], gap: number, lanes: Processor[]}} Where each node is, a distance that no two are nearer
 * than, and an order that keeps neighbours close.
 */
export function layOut({ nodes, links, summary }) {
  const isRing = summary.shape === "ring";
  const hub = nodes.find((node) => node.ports.length === links.length && links.length > 2);
  if (isRing || hub || links.length > nodes.length ** 2 / 3) {
    const lanes = isRing ? [nodes[0]] : nodes;
    while (lanes.length < nodes.length) lanes.push(lanes[lanes.length - 1].ports[0].to);
    const points = nodes.map(() => ({ x: 0, y: 0 }));
    lanes
      .filter((node) => node !== hub)
      .forEach((node, index, rim) => {
        const angle = (2 * Math.PI * index) / rim.length;
        points[node.position] = { x: Math.sin(angle), y: -Math.cos(angle) };
      });
    return { points, gap: Math.min(1, 2 * Math.sin(Math.PI / Math.max(nodes.length, 2))), lanes };
  }
  const fitted = upright(fitDistances(nodes));
  if (nodes.length * links.length < 10_000) clearLinks(fitted, links);
  // Nodes with the same neighbours, such as the leaves of one parent, are fitted to the same spot.
  const heights = Float64Array.from(fitted, ({ y }) => y).sort();
  const gap = Math.min(
    WIDEST_GAP,
    (0.5 * Math.max(heights[nodes.length - 1] - heights[0], 1)) / Math.sqrt(nodes.length),
  );
  const hubsFirst = [...nodes].sort((a, b) => b.ports.length - a.ports.length).map(({ position }) => position);
  const points = spaced(fitted, hubsFirst, gap);
  return { points, gap, lanes: [...nodes].sort((a, b) => points[a.position].y - points[b.position].y) };
}

/**
 * Nudges pairs of nodes towards their distance in hops, by ever smaller amounts. In a large network each node is paired
 * only with its neighbours and a few pivots.
 * @param {Processor[]} nodes
 * @returns {Point[]}
 */
function fitDistances(nodes) {
  let seed = 1;
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const pivots = pickPivots(nodes, Math.min(nodes.length, Math.max(8, Math.floor(PAIR_BUDGET / nodes.length))));
  const diameter = pivots.reduce((most, { hops }) => hops.reduce((a, b) => Math.max(a, b), most), 1);
  const points = nodes.map(() => ({ x: random() * diameter, y: random() * diameter }));
  for (let round = 0; round < ROUNDS; round++) {
    const rate = diameter ** 2 * (0.03 / diameter ** 2) ** (round / (ROUNDS - 1));
    const share = (rate * nodes.length) / pivots.length;
    for (let turn = 0; turn < pivots.length; turn++) {
      const { position, hops } = pivots[Math.floor(random() * pivots.length)];
      for (let at = 0; at < hops.length; at++) {
        if (hops[at] > 0) nudge(points[at], points[position], hops[at], share / (hops[at] * hops[at]));
      }
    }
    for (const { position, ports } of nodes) {
      for (const { to } of ports) nudge(points[position], points[to.position], 1, rate);
    }
  }
  return points;
}

/**
 * Moves nodes off the links that pass by them, which would otherwise seem to end there.
 * @param {Point[]} points
 * @param {Run["links"]} links
 */
function clearLinks(points, links) {
  for (let round = 0; round < ROUNDS; round++) {
    for (const [from, to] of links) {
      for (const point of points.filter((_, position) => position !== from && position !== to)) {
        const foot = footOn(point, [points[from], points[to]]);
        if (Math.hypot(point.x - foot.x, point.y - foot.y) < CLEARANCE) nudge(point, foot, CLEARANCE, 0.3);
      }
    }
  }
}

/**
 * Moves a point by a share of the way to where it is `distance` from the anchor.
 * @param {Point} point
 * @param {Point} anchor
 * @param {number} distance
 * @param {number} share
 */
function nudge(point, anchor, distance, share) {
  const [dx, dy] = [point.x - anchor.x, point.y - anchor.y];
  const factor = Math.min(share, 0.5) * (distance / (Math.sqrt(dx * dx + dy * dy) + 1e-9) - 1);
  point.x += dx * factor;
  point.y += dy * factor;
}

/**
 * Each pivot is the node farthest from those before it.
 * @param {Processor[]} nodes
 * @param {number} count
 * @returns {{position: number, hops: Int32Array}[]}
 */
function pickPivots(nodes, count) {
  const pivots = [];
  const nearest = nodes.map(() => Infinity);
  for (let position = 0; pivots.length < count;) {
    const hops = new Int32Array(nodes.length).fill(-1);
    hops[position] = 0;
    const queue = [nodes[position]];
    for (const node of queue) {
      for (const { to } of node.ports) {
        if (hops[to.position] >= 0) continue;
        hops[to.position] = hops[node.position] + 1;
        queue.push(to);
      }
    }
    pivots.push({ position, hops });
    for (let at = 0; at < nodes.length; at++) nearest[at] = Math.min(nearest[at], hops[at]);
    for (let at = 0; at < nodes.length; at++) if (nearest[at] > nearest[position]) position = at;
  }
  return pivots;
}

/**
 * Turns the points so that they spread most from top to bottom, as the lanes do.
 * @param {Point[]} points
 * @returns {Point[]}
 */
function upright(points) {
  /** @type {(of: (point: Point) => number) => number} */
  const mean = (of) => points.reduce((sum, point) => sum + of(point), 0) / points.length;
  const [cx, cy] = [mean(({ x }) => x), mean(({ y }) => y)];
  const angle =
    Math.atan2(
      2 * mean(({ x, y }) => (x - cx) * (y - cy)),
      mean(({ x, y }) => (x - cx) ** 2 - (y - cy) ** 2),
    ) / 2;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return points.map(({ x, y }) => ({ x: x * sin - y * cos, y: x * cos + y * sin }));
}

/**
 * The point of a segment that is nearest to another point.
 * @param {Point} point
 * @param {[Point, Point]} segment
 * @returns {Point}
 */
export function footOn({ x, y }, [from, to]) {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const share = Math.max(0, Math.min(((x - from.x) * dx + (y - from.y) * dy) / (dx * dx + dy * dy || 1), 1));
  return { x: from.x + share * dx, y: from.y + share * dy };
}
