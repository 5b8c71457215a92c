// Draws what an algorithm shows of its nodes: the groups that they form, and their marks on their links.

import { dot, element, kindColour } from "./elements.js";
import { disc } from "./shapes.js";
import { clipped, isolated } from "./words.js";

/**
 * @import { Point } from "./layout.js"
 * @import { Run } from "./run.js"
 * @import { Session } from "./session.js"
 * @import { Pen, Theme } from "./surface.js"
 * @typedef {{colour: keyof Theme | null, width: number, dashed: boolean}} MarkStyle `width` is in links' widths.
 */

/** @type {Map<string, MarkStyle>} */
const MARK_STYLES = new Map([
  ["rejected", { colour: "muted", width: 1, dashed: true }],
  ["testing", { colour: "testing", width: 1.6, dashed: true }],
  ["branch", { colour: "tree", width: 3, dashed: false }],
  ["core", { colour: "core", width: 4.5, dashed: false }],
]);
/** @type {MarkStyle} Any other mark takes a colour by its number. */
const OTHER_MARK = { colour: null, width: 2, dashed: false };
const MOST_MARK_KEYS = 12;

/**
 * @param {Run} run
 * @param {string} group
 * @returns {string}
 */
export function groupColour({ groups }, group) {
  return `hsl(${((groups.get(group) ?? 0) * 137.508 + 200) % 360} 75% 55% / 0.4)`;
}

/**
 * @param {number} radius A node's.
 * @returns {number} That of the disc behind it which shows its group.
 */
export function haloRadius(radius) {
  return radius * 1.3 + 1.5;
}

/**
 * @param {Run} run
 * @returns {HTMLElement[]} The legend's entries.
 */
export function sketchKeys(run) {
  const keys = run.marks.slice(0, MOST_MARK_KEYS).map((name, mark) => {
    const { colour, width, dashed } = MARK_STYLES.get(name) ?? OTHER_MARK;
    const sample = element("span", "stroke");
    const ink = colour ? `var(--${colour})` : kindColour(run.marks, mark);
    sample.style.borderTop = `${width + 1}px ${dashed ? "dotted" : "solid"} ${ink}`;
    return element("li", "", sample, isolated(clipped(name, 20)));
  });
  const [group] = run.groups.keys();
  return group === undefined ? keys : [...keys, element("li", "", dot(groupColour(run, group)), "group")];
}

/**
 * Each end marks its own half of a link, so the halves differ while a message between them is on its way.
 * @param {Pen} pen
 * @param {Session} session
 * @param {Theme} theme
 * @param {Point[]} places
 * @param {number} radius
 */
export function drawSketches(pen, session, theme, places, radius) {
  const { run } = session;
  /** @type {Map<number, Path2D>} */
  const halves = new Map();
  /** @type {[Point, string][]} */
  const halos = [];
  for (const node of run.nodes) {
    const [sketch, from] = [session.stepAt(node)?.sketch, places[node.position]];
    if (!sketch) continue;
    if (sketch.group !== null) halos.push([from, sketch.group]);
    for (const [port, mark] of sketch.marks) {
      const [to, path] = [places[node.ports[port].to.position], halves.get(mark) ?? new Path2D()];
      path.moveTo(from.x, from.y);
      path.lineTo((from.x + to.x) / 2, (from.y + to.y) / 2);
      halves.set(mark, path);
    }
  }
  const unit = Math.max(0.6, Math.min(radius / 10, 1.5));
  pen.save();
  pen.lineCap = "butt";
  const styled = [...halves].map(([mark, path]) => ({
    mark,
    path,
    ...(MARK_STYLES.get(run.marks[mark]) ?? OTHER_MARK),
  }));
  for (const { mark, path, colour, width, dashed } of styled.sort((a, b) => a.width - b.width)) {
    pen.setLineDash([]);
    // The plain link would show through the gaps.
    if (dashed) Object.assign(pen, { strokeStyle: theme.panel, lineWidth: unit + 1.5 }).stroke(path);
    pen.setLineDash(dashed ? [2 * unit, 3 * unit] : []);
    const strokeStyle = colour ? theme[colour] : kindColour(run.marks, mark);
    Object.assign(pen, { strokeStyle, lineWidth: width * unit }).stroke(path);
  }
  pen.restore();
  for (const [place, group] of halos) disc(pen, place, haloRadius(radius), groupColour(run, group));
}
