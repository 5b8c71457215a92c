// Places each root at the centre of rings of its leaves, and those families in a grid.

/** @import { MeshNode } from "./server.js" */

/**
 * @typedef {{x: number, y: number}} Point
 * @typedef {{root: MeshNode | null, leaves: MeshNode[]}} Family Nodes that have no root are a family of their own.
 */

const FIRST_RING = 56;
const SPACING = 37;
const MARGIN = 28;
const CAPTION = 16;
/** Pixels for each unit: below the first, ids are hard to read, so the map grows downwards instead. */
const [SMALLEST, LARGEST] = [0.8, 1.7];
const HEIGHT = 500;

/** @param {MeshNode[]} nodes */
function familiesOf(nodes) {
  /** @type {Map<number | null, Family>} */
  const families = new Map(nodes.filter((node) => node.role === "root").map((root) => [root.id, { root, leaves: [] }]));
  /** @type {Family} */
  const strays = { root: null, leaves: [] };
  for (const node of nodes) if (node.role !== "root") (families.get(node.root) ?? strays).leaves.push(node);
  return [...families.values(), ...(strays.leaves.length > 0 ? [strays] : [])];
}

/**
 * Where each of `leaves` leaves goes, seen from their root.
 * @param {number} leaves
 */
function rings(leaves) {
  /** @type {Point[]} */
  const points = [];
  let radius = FIRST_RING - SPACING;
  do {
    radius += SPACING;
    const seats = Math.min(leaves - points.length, Math.floor((2 * Math.PI * radius) / SPACING));
    for (let seat = 0; seat < seats; seat++) {
      const angle = (2 * Math.PI * seat) / seats;
      points.push({ x: radius * Math.sin(angle), y: -radius * Math.cos(angle) });
    }
  } while (points.length < leaves);
  return { points, radius };
}

/**
 * @param {MeshNode[]} nodes
 * @param {number} pixels The width to fill.
 */
export function layOut(nodes, pixels) {
  const families = familiesOf(nodes).map((family) => ({ ...family, ...rings(family.leaves.length) }));
  const cellWidth = 2 * (Math.max(FIRST_RING, ...families.map((family) => family.radius)) + MARGIN);
  const cellHeight = cellWidth + CAPTION;
  /** @param {number} columns */
  const rowsFor = (columns) => Math.max(1, Math.ceil(families.length / columns));
  /** @param {number} columns */
  const scaleFor = (columns) =>
    Math.min(pixels / (columns * cellWidth), LARGEST, Math.max(SMALLEST, HEIGHT / (rowsFor(columns) * cellHeight)));

  let columns = 1;
  for (let more = 2; more <= families.length; more++) {
    if (scaleFor(more) >= scaleFor(columns) && rowsFor(more) < rowsFor(columns)) columns = more;
  }
  const width = pixels / scaleFor(columns);
  const pitch = Math.min(width / columns, 1.25 * cellWidth);
  const placed = families.map((family, index) => {
    const row = Math.floor(index / columns);
    const inRow = Math.min(columns, families.length - row * columns);
    const x = width / 2 + ((index % columns) - (inRow - 1) / 2) * pitch;
    return { ...family, centre: { x, y: row * cellHeight + cellWidth / 2 }, radius: family.radius + MARGIN - 7 };
  });
  return { families: placed, width, height: rowsFor(columns) * cellHeight };
}
