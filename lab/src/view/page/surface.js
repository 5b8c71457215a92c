// A canvas that can be dragged, zoomed and clicked, with a backdrop that is kept between frames.

import { byId } from "./elements.js";

/**
 * @import { Point } from "./layout.js"
 * @typedef {Record<(typeof THEME_NAMES)[number], string>} Theme
 * @typedef {CanvasRenderingContext2D} Pen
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
  "tree",
  "wrong",
]);
const MOST_ZOOM = 1e5;

/** The part of the range 0..1 that is in view along one axis. */
export class Span {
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

  /**
   * @param {string} id The canvas, which has the button `id-fit`.
   * @param {{left: number, top: number, right: number, bottom: number}} margin
   * @param {{redraw: () => void, click: (point: Point) => void}} handlers
   */
  constructor(id, margin, { redraw, click }) {
    const canvas = (this.canvas = /** @type {HTMLCanvasElement} */ (byId(id)));
    this.margin = margin;
    this.theme = readTheme();
    matchMedia("(prefers-color-scheme: dark)").onchange = () => {
      this.theme = readTheme();
      redraw();
    };
    new ResizeObserver(redraw).observe(canvas);
    byId(`${id}-fit`).onclick = () => {
      [this.across, this.down] = [new Span(), new Span()];
      redraw();
    };
    /** @type {{last: Point, travelled: number} | null} */
    let drag = null;
    canvas.onpointerdown = (event) => {
      drag = { last: { x: event.offsetX, y: event.offsetY }, travelled: 0 };
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = ({ offsetX: x, offsetY: y }) => {
      if (!drag) return;
      this.across.moveTo(this.across.start - ((x - drag.last.x) / this.width) * this.across.length);
      this.down.moveTo(this.down.start - ((y - drag.last.y) / this.height) * this.down.length);
      drag = { last: { x, y }, travelled: drag.travelled + Math.hypot(x - drag.last.x, y - drag.last.y) };
      redraw();
    };
    canvas.onpointerup = () => {
      if (drag && drag.travelled < 5) click(drag.last);
      drag = null;
    };
    canvas.onpointercancel = () => (drag = null);
    canvas.onwheel = (event) => {
      event.preventDefault();
      const factor = Math.exp(-(event.deltaY || event.deltaX) * (event.deltaMode ? 0.08 : 0.003));
      this.zoom(factor, { x: event.offsetX, y: event.offsetY }, event.shiftKey);
      redraw();
    };
  }

  /**
   * @param {number} factor
   * @param {Point} fixed
   * @param {boolean} onlyDown
   */
  zoom(factor, { x, y }, onlyDown) {
    if (!(onlyDown && this.stretches)) this.across.zoom(factor, (x - this.margin.left) / this.width);
    // Lanes that were zoomed less than time return to the whole only when time does.
    const waits = factor < 1 && !onlyDown && this.across.length < this.down.length;
    const wanted = waits ? this.down.length : this.down.length / factor;
    this.down.zoom(this.down.length / Math.max(wanted, this.leastHeight), (y - this.margin.top) / this.height);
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
