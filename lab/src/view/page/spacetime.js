// Draws the whole run: a lane for each node, time from left to right, and a line for each message.

import { byId, kindColour } from "./elements.js";
import { drawPendingTimers, paintPartitions, paintSigns, paintStandings } from "./lanes.js";
import { footOn } from "./layout.js";
import { arrowhead, disc, nearest, strokeLine } from "./shapes.js";
import { Surface } from "./surface.js";
import { SYMBOLS } from "./symbols.js";
import { clipped, counted, isolated } from "./words.js";

/**
 * @import { Message, Processor, Step } from "./run.js"
 * @import { Frame } from "./lanes.js"
 * @import { Point } from "./layout.js"
 * @import { Session } from "./session.js"
 * @import { Pen } from "./surface.js"
 */

/** The pixels of line that one frame draws. Past it an even sample is drawn, which zooming in fills out. */
const INK_BUDGET = 1_500_000;
/** What starting a line costs, in pixels. */
const LINE_COST = 40;
const LANE_PADDING = 8;
const NAME_HEIGHT = 14;

export class SpaceTimeView {
  /** @type {Message[]} */
  #drawn = [];
  /** @type {number[]} Each position's lane. */
  #laneOf = [];
  #timeDrawn = 0;

  /**
   * @param {Session} session
   * @param {Processor[]} lanes
   */
  constructor(session, lanes) {
    this.session = session;
    this.lanes = lanes;
    lanes.forEach(({ position }, lane) => (this.#laneOf[position] = lane));
    const longest = lanes.reduce((most, { name }) => Math.max(most, Math.min(name.length, 14)), 2);
    const margin = { left: 26 + 6.5 * longest, top: 8, right: 18, bottom: 28 };
    /** @type {Surface} */
    this.surface = new Surface("spacetime", margin, {
      redraw: () => session.redraw(),
      tap: (at, slack) => this.#pick(at, slack),
      focus: () => session.lastStep && { ...this.#point(session.lastStep), x: this.#x(session.time) },
    });
    Object.assign(this.surface, { stretches: true, leastHeight: Math.min(1, 24 / lanes.length) });
    session.watch(() => this.#draw());
  }

  /** @param {number} time */
  #x(time) {
    return this.surface.x(time / this.session.run.horizon);
  }

  /** @param {number} lane */
  #y(lane) {
    return this.surface.y((lane + 0.5) / this.lanes.length);
  }

  /**
   * @param {Step} step
   * @returns {Point}
   */
  #point({ time, node }) {
    return { x: this.#x(time), y: this.#y(this.#laneOf[node.position]) };
  }

  /**
   * A message's line. One that closes a ring leaves by one edge of the diagram and comes back by the other.
   * @param {Message} message
   * @returns {[Point, Point][]}
   */
  #segments(message) {
    const { run } = this.session;
    const [from, to] = [this.#laneOf[message.send.node.position], this.#laneOf[message.to.position]];
    const [start, end] = [this.#point(message.send), { x: this.#x(run.arrival(message)), y: this.#y(to) }];
    const way = message.port === 0 ? 1 : -1;
    if (!run.isRing || to === from + way) return [[start, end]];
    const x = (start.x + end.x) / 2;
    return [
      [start, { x, y: this.#y(from + way / 2) }],
      [{ x, y: this.#y(to - way / 2) }, end],
    ];
  }

  /**
   * @param {Point} at
   * @param {number} slack
   */
  #pick(at, slack) {
    const { session, surface } = this;
    const lane = nearest(this.lanes, ({ position }) => Math.abs(this.#y(this.#laneOf[position]) - at.y), 20);
    if (at.x < surface.margin.left - LANE_PADDING) return session.select(lane);
    /** @type {(message: Message) => number} */
    const distance = (message) => {
      const feet = this.#segments(message).map((segment) => footOn(at, segment));
      return Math.min(...feet.map(({ x, y }) => Math.hypot(x - at.x, y - at.y)));
    };
    const message = at.y < surface.margin.top + surface.height ? nearest(this.#drawn, distance, slack) : null;
    if (message) return session.follow(message);
    const share = surface.across.start + ((at.x - surface.margin.left) / surface.width) * surface.across.length;
    session.goToTime(share * session.run.horizon);
  }

  #draw() {
    const { session, surface } = this;
    const { across, margin, theme } = surface;
    const share = session.time / session.run.horizon;
    const hasLeftView = share < across.start || share > across.start + across.length;
    if (hasLeftView && session.time !== this.#timeDrawn) across.moveTo(share - across.length / 4);
    this.#timeDrawn = session.time;
    const pen = surface.begin(session.shown, (backdrop) => this.#paintRun(backdrop));
    const chosen = session.selectedNode ?? session.onlyNode;
    this.#names(pen, chosen);
    this.#clip(pen);
    const [now, bottom] = [this.#x(session.time), margin.top + surface.height];
    const veiledFrom = session.chain.length > 0 ? 0 : Math.max(now, 0);
    Object.assign(pen, { fillStyle: theme.panel, globalAlpha: session.chain.length > 0 ? 0.6 : 0.35 });
    pen.fillRect(veiledFrom, 0, surface.canvas.clientWidth, bottom);
    pen.globalAlpha = 1;
    if (chosen) this.#lane(pen, chosen, theme.accent, 1.5);
    strokeLine(pen, { x: now, y: 0 }, { x: now, y: bottom }, theme.accent, 1.5);
    const { lastStep, chain, run } = session;
    const handled = [lastStep?.received?.overtook ?? [], lastStep?.received ?? [], lastStep?.sent.slice(0, 200) ?? []];
    const stressed = chain.length > 0 ? chain : handled.flat();
    for (const message of stressed)
      this.#message(pen, message, message === chain[0] ? 3.5 : 2.2, stressed.length < 300);
    if (chain.length === 0) drawPendingTimers(pen, session, this.#frame());
    // A step with a sign of its own is ringed, so that the sign still shows.
    if (lastStep?.event) disc(pen, this.#point(lastStep), 8, null, theme.ink, 1.5);
    else if (lastStep) disc(pen, this.#point(lastStep), 4, theme.ink, theme.panel);
    if (run.fatalStep) disc(pen, this.#point(run.fatalStep), run.fatalStep.event ? 10 : 7, null, theme.wrong, 2.5);
  }

  /** @param {Pen} pen */
  #clip(pen) {
    const { margin, width, height } = this.surface;
    pen.beginPath();
    pen.rect(margin.left - LANE_PADDING, margin.top, width + LANE_PADDING + margin.right, height);
    pen.clip();
  }

  /** @returns {{pitch: number, inView: Processor[], named: Processor[]}} `named` are those with room for a name. */
  #lanesInView() {
    const [{ height, down }, count] = [this.surface, this.lanes.length];
    const pitch = height / down.length / count;
    const inView = this.lanes.slice(Math.floor(down.start * count), Math.ceil((down.start + down.length) * count));
    const stride = Math.ceil(NAME_HEIGHT / pitch);
    return { pitch, inView, named: inView.filter(({ position }) => this.#laneOf[position] % stride === 0) };
  }

  /** @returns {Frame} */
  #frame() {
    const [{ pitch, inView }, { margin, width, theme }] = [this.#lanesInView(), this.surface];
    const [left, right] = [margin.left, margin.left + width + LANE_PADDING];
    /** @type {Frame["y"]} */
    const y = ({ position }) => this.#y(this.#laneOf[position]);
    return { nodes: inView, pitch, left, right, x: (time) => this.#x(time), y, theme };
  }

  /** @param {Pen} pen */
  #paintRun(pen) {
    const { theme } = this.surface;
    const { pitch, inView, named } = this.#lanesInView();
    this.#paintAxis(pen);
    this.#clip(pen);
    for (const node of pitch > 4 ? inView : named) this.#lane(pen, node, node.blamed ? theme.wrong : theme.line, 1);
    const frame = this.#frame();
    paintPartitions(pen, this.session, frame);
    paintStandings(pen, frame);
    this.#paintMessages(pen, pitch);
    pen.globalAlpha = 1;
    paintSigns(pen, frame);
  }

  /**
   * @param {Pen} pen
   * @param {number} pitch The pixels from one lane to the next.
   */
  #paintMessages(pen, pitch) {
    const { margin, width, height, theme } = this.surface;
    let ink = 0;
    const inView = this.session.shown.filter((message) => {
      const [left, right] = [this.#x(message.send.time), this.#x(this.session.run.arrival(message))];
      if (right < margin.left - LANE_PADDING || left > margin.left + width + margin.right) return false;
      const segments = this.#segments(message);
      const seen = segments.find(
        ([a, b]) => Math.max(a.y, b.y) >= margin.top && Math.min(a.y, b.y) <= margin.top + height,
      );
      if (seen) ink += LINE_COST + Math.min(right - left + Math.abs(seen[1].y - seen[0].y), height);
      return seen;
    });
    const kept = Math.min(1, INK_BUDGET / ink);
    // Multiples of the golden ratio spread evenly, and fall in with no rhythm of the run.
    this.#drawn = inView.filter((_, index) => (index * 0.6180339887) % 1 < kept);
    const sample = `${counted(this.#drawn.length)} of ${counted(inView.length, "line")}; zoom in for all`;
    byId("spacetime-note").textContent = kept < 1 ? sample : this.session.run.tally(inView);
    const isSparse = this.#drawn.length < 1000 && pitch > 8;
    pen.globalAlpha = isSparse ? 1 : Math.max(0.5, Math.min(1, 600_000 / ink));
    pen.lineCap = "butt";
    for (const message of this.#drawn) this.#message(pen, message, isSparse ? 1.2 : 1, isSparse);
    if (!isSparse) return;
    for (const { send, receipt } of this.#drawn) {
      for (const step of receipt?.acts ? [send, receipt] : [send]) disc(pen, this.#point(step), 1.8, theme.muted);
    }
  }

  /** @param {Pen} pen */
  #paintAxis(pen) {
    const { across, margin, width, height, theme } = this.surface;
    const { horizon, clock } = this.session.run;
    const least = Math.max((horizon * across.length * 64) / width, clock === "time" ? 1e-3 : 1);
    const power = 10 ** Math.floor(Math.log10(least));
    const gap = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
    Object.assign(pen, { textAlign: "center", fillStyle: theme.muted });
    for (let tick = Math.ceil((horizon * across.start) / gap); this.#x(tick * gap) <= margin.left + width + 1; tick++) {
      const x = this.#x(tick * gap);
      strokeLine(pen, { x, y: margin.top }, { x, y: margin.top + height + 3 }, theme.line, 0.5);
      const label = counted(tick * gap);
      const rightmost = margin.left + width + margin.right - pen.measureText(label).width / 2 - 2;
      pen.fillText(label, Math.min(x, rightmost), margin.top + height + 14);
    }
  }

  /**
   * Where names would overlap, the chosen node's and the leader's win.
   * @param {Pen} pen
   * @param {Processor | null} chosen
   */
  #names(pen, chosen) {
    const [{ margin, height, theme }, { nodes, summary }] = [this.surface, this.session.run];
    const [leader, right] = [nodes[summary.leader ?? -1], margin.left - LANE_PADDING - 4];
    /** @type {number[]} */
    const taken = [];
    for (const node of [chosen ?? [], leader ?? [], this.#lanesInView().named].flat()) {
      const y = this.#y(this.#laneOf[node.position]);
      if (y < margin.top || y > margin.top + height || taken.some((other) => Math.abs(other - y) < NAME_HEIGHT - 1))
        continue;
      taken.push(y);
      if (node === leader) Object.assign(pen, { fillStyle: theme.decided }).fillRect(4, y - 7, right, NAME_HEIGHT);
      const fillStyle =
        node === chosen ? theme.accent : node.blamed ? theme.wrong : node === leader ? theme.ink : theme.muted;
      Object.assign(pen, { textAlign: "right", fillStyle }).fillText(
        isolated(clipped(node.name, 14)),
        right,
        y,
        right - 6,
      );
    }
  }

  /**
   * @param {Pen} pen
   * @param {Processor} node
   * @param {string} colour
   * @param {number} width
   */
  #lane(pen, { position }, colour, width) {
    const [y, right] = [this.#y(this.#laneOf[position]), this.surface.margin.left + this.surface.width + LANE_PADDING];
    strokeLine(pen, { x: Math.max(this.#x(0), 0), y }, { x: right, y }, colour, width);
  }

  /**
   * @param {Pen} pen
   * @param {Message} message
   * @param {number} width
   * @param {boolean} hasHead
   */
  #message(pen, message, width, hasHead) {
    const colour = kindColour(this.session.run.kinds, message.kind);
    const segments = this.#segments(message);
    if (!message.receipt?.acts) pen.setLineDash([4, 5]);
    for (const [from, to] of segments) strokeLine(pen, from, to, colour, width);
    const [from, to] = segments[segments.length - 1];
    if (!message.receipt?.acts) {
      pen.setLineDash([]);
      if (message.receipt) SYMBOLS.loss(pen, to, this.surface.theme);
    } else if (hasHead) arrowhead(pen, to, Math.atan2(to.y - from.y, to.x - from.x), 5 + 2.2 * width, colour);
  }
}
