// A canvas that can be dragged, zoomed and clicked, with a backdrop that is kept between frames.

import { byId } from "./elements.js";
import { watchGestures } from "./gestures.js";

/**
 * @import { Point } from "./layout.js"
 * @typedef {Record<(typeof THEME_NAMES)[number], string>} Theme
 * @typedef {CanvasRenderingContext2D} Pen
 *
 * @typedef {object} Handlers
 * @property {() => void} redraw
 * @property {(at: Point, slack: number) => void} tap
 * @property {() => Point | undefined} focus What the buttons and keys zoom in on, if not the middle.
 */

const THEME_NAMES = /** @type {const} */ ([
  "panel",
  "ink",
  "muted",
  "line",
  "link",
  "accent",
  "leader",
  "decided",
  "lost",
  "tree",
  "core",
  "testing",
  "wrong",
  "down",
  "timer",
  "coin",
  "cut",
]);
const MOST_ZOOM = 1e5;
/** What a button or a key zooms by. */
const ZOOM_STEP = 1.6;

/** The part of the range 0..1 that is in view along one axis. */
class Span {
  start = 0;
  length = 1;

  /**
   * @param {number} factor
   * @param {number} fixed The place in the view, from 0 to 1, that stays where it is.
   */
  zoom(factor, fixed) {
    const length = Math.max(1 / MOST_ZOOM, Math.min(this.length / factor, 1));
    const start = this.start + fixed * (this.length - length);
    this.length = length;
    this.moveTo(start);
  }

  /** @param {number} start */
  moveTo(start) {
    this.start = Math.max(0, Math.min(start, 1 - this.length));
  }
}

export class Surface {
  across = new Span();
  down = new Span();
  /** Whether the two axes may be zoomed apart. */
  stretches = false;
  /** The smallest part of the height that is worth zooming in on. */
  leastHeight = 0;
  width = 1;
  height = 1;
  #backdrop = document.createElement("canvas");
  /** @type {unknown[]} */
  #backdropInputs = [];
  #handlers;

  /**
   * @param {string} id The canvas, which has the buttons `id-in`, `id-out` and `id-fit`.
   * @param {{left: number, top: number, right: number, bottom: number}} margin
   * @param {Handlers} handlers
   */
  constructor(id, margin, handlers) {
    const { redraw, tap } = (this.#handlers = handlers);
    const canvas = (this.canvas = /** @type {HTMLCanvasElement} */ (byId(id)));
    this.margin = margin;
    this.theme = readTheme();
    matchMedia("(prefers-color-scheme: dark)").onchange = () => {
      this.theme = readTheme();
      redraw();
    };
    new ResizeObserver(redraw).observe(canvas);
    byId(`${id}-in`).onclick = () => this.zoomBy(1);
    byId(`${id}-out`).onclick = () => this.zoomBy(-1);
    byId(`${id}-fit`).onclick = () => this.fit();
    watchGestures(canvas, { tap, move: this.moveBy.bind(this), zoom: this.#zoom.bind(this) });
  }

  fit() {
    [this.across, this.down] = [new Span(), new Span()];
    this.#handlers.redraw();
  }

  /**
   * Moves the drawing by these pixels.
   * @param {number} across
   * @param {number} down
   */
  moveBy(across, down) {
    this.across.moveTo(this.across.start - (across / this.width) * this.across.length);
    this.down.moveTo(this.down.start - (down / this.height) * this.down.length);
    this.#handlers.redraw();
  }

  /** @param {number} steps In, or out if negative. */
  zoomBy(steps) {
    const { left, top } = this.margin;
    const { x, y } = this.#handlers.focus() ?? { x: NaN, y: NaN };
    /** @type {(value: number, start: number, length: number) => number} */
    const inView = (value, start, length) =>
      value >= start - 1 && value <= start + length + 1 ? value : start + length / 2;
    this.#zoom(ZOOM_STEP ** steps, { x: inView(x, left, this.width), y: inView(y, top, this.height) }, false);
  }

  /**
   * @param {number} factor
   * @param {Point} fixed
   * @param {boolean} onlyDown
   */
  #zoom(factor, { x, y }, onlyDown) {
    if (!(onlyDown && this.stretches)) this.across.zoom(factor, (x - this.margin.left) / this.width);
    // Lanes that were zoomed less than time return to the whole only when time does.
    const waits = factor < 1 && !onlyDown && this.across.length < this.down.length;
    const wanted = waits ? this.down.length : this.down.length / factor;
    this.down.zoom(this.down.length / Math.max(wanted, this.leastHeight), (y - this.margin.top) / this.height);
    this.#handlers.redraw();
  }

  /** @param {number} share From 0 to 1 across the whole drawing. */
  x(share) {
    return this.margin.left + ((share - this.across.start) / this.across.length) * this.width;
  }

  /** @param {number} share From 0 to 1 down the whole drawing. */
  y(share) {
    return this.margin.top + ((share - this.down.start) / this.down.length) * this.height;
  }

  /**
   * Starts a frame with the backdrop, which is painted again only if the view or `input` has changed.
   * @param {unknown} input
   * @param {(pen: Pen) => void} paint
   * @returns {Pen}
   */
  begin(input, paint) {
    const { canvas, across, down, margin } = this;
    const [width, height] = [Math.max(canvas.clientWidth, 1), Math.max(canvas.clientHeight, 1)];
    const inputs = [
      input,
      this.theme,
      width,
      height,
      devicePixelRatio,
      across.start,
      across.length,
      down.start,
      down.length,
    ];
    /** @type {(canvas: HTMLCanvasElement) => Pen} */
    const cleared = (canvas) => {
      Object.assign(canvas, {
        width: Math.ceil(width * devicePixelRatio),
        height: Math.ceil(height * devicePixelRatio),
      });
      const pen = /** @type {Pen} */ (canvas.getContext("2d"));
      pen.scale(canvas.width / width, canvas.height / height);
      return Object.assign(pen, { font: "11px system-ui, sans-serif", textBaseline: "middle", lineCap: "round" });
    };
    if (inputs.some((value, index) => value !== this.#backdropInputs[index])) {
      this.#backdropInputs = inputs;
      // While all is in view there is nothing to drag, and a finger scrolls the page.
      canvas.classList.toggle("zoomed", Math.min(across.length, down.length) < 0.999);
      this.width = Math.max(width - margin.left - margin.right, 1);
      this.height = Math.max(height - margin.top - margin.bottom, 1);
      paint(cleared(this.#backdrop));
    }
    const pen = cleared(canvas);
    pen.drawImage(this.#backdrop, 0, 0, width, height);
    return pen;
  }
}

/** @returns {Theme} */
function readTheme() {
  const style = getComputedStyle(document.documentElement);
  return /** @type {Theme} */ (
    Object.fromEntries(THEME_NAMES.map((name) => [name, style.getPropertyValue(`--${name}`)]))
  );
}
