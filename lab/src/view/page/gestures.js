// Turns what a mouse, a wheel and fingers do on an element into taps, moves and zooms.

/**
 * @import { Point } from "./layout.js"
 * @typedef {object} Gestures
 * @property {(at: Point, slack: number) => void} tap `slack` is the pixels by which the pointer may have missed.
 * @property {(across: number, down: number) => void} move
 * @property {(factor: number, fixed: Point, withShift: boolean) => void} zoom
 */

const MOUSE_SLACK = 6;
const FINGER_SLACK = 14;

/**
 * @param {HTMLElement} target
 * @param {Gestures} gestures
 */
export function watchGestures(target, { tap, move, zoom }) {
  /** @type {Map<number, Point>} */
  const pointers = new Map();
  let travelled = 0;
  /** @type {() => Point & {spread: number}} */
  const grip = () => {
    const [a, b = a] = pointers.values();
    return { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2, spread: Math.hypot(a.x - b.x, a.y - b.y) };
  };
  target.onpointerdown = ({ pointerId, button, offsetX: x, offsetY: y }) => {
    if (button !== 0) return;
    travelled = pointers.size === 0 ? 0 : Infinity;
    pointers.set(pointerId, { x, y });
    target.setPointerCapture(pointerId);
  };
  target.onpointermove = ({ pointerId, offsetX: x, offsetY: y }) => {
    if (!pointers.has(pointerId)) return;
    const before = grip();
    pointers.set(pointerId, { x, y });
    const after = grip();
    travelled += Math.hypot(after.x - before.x, after.y - before.y);
    if (before.spread > 0 && after.spread > 0) zoom(after.spread / before.spread, before, false);
    move(after.x - before.x, after.y - before.y);
  };
  target.onpointerup = ({ pointerId, pointerType, offsetX: x, offsetY: y }) => {
    const slack = pointerType === "touch" ? FINGER_SLACK : MOUSE_SLACK;
    if (pointers.delete(pointerId) && travelled < slack) tap({ x, y }, slack);
  };
  target.onpointercancel = ({ pointerId }) => pointers.delete(pointerId);
  // Where one finger may scroll the page, a browser would let two do so as well, and end the pinch.
  target.addEventListener("touchmove", (event) => pointers.size > 1 && event.cancelable && event.preventDefault(), {
    passive: false,
  });
  target.onwheel = (event) => {
    event.preventDefault();
    const factor = Math.exp(-(event.deltaY || event.deltaX) * (event.deltaMode ? 0.08 : 0.003));
    zoom(factor, { x: event.offsetX, y: event.offsetY }, event.shiftKey);
  };
}
