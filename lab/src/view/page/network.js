// Draws the network at the present moment, with its messages on their links.

import { byId, dot, element, kindColour } from "./elements.js";
import { drawCuts, drawMishaps, drawTimerArcs } from "./faults.js";
import { standingAfter } from "./history.js";
import { arrowhead, disc, nearest, strokeLine } from "./shapes.js";
import { drawSketches, haloRadius, sketchKeys } from "./sketch.js";
import { Surface } from "./surface.js";
import { cross, symbolKeys } from "./symbols.js";
import { clipped, isolated, isRecord, rounded } from "./words.js";

/**
 * @import { Message, Processor } from "./run.js"
 * @import { Point } from "./layout.js"
 * @import { Session } from "./session.js"
 * @import { Pen } from "./surface.js"
 * @typedef {Point & {message: Message, angle: number}} Flight
 */

/** More messages than this would hide each other, so an even sample of them is drawn. */
const MOST_FLIGHTS = 4000;
const MOST_STRETCH = 1.6;
/** The labels of nodes with a smaller radius would run into each other. */
const LEAST_LABELLED = 8;
/** Where links are shorter than this, a label ends at its first comma. */
const LABEL_ROOM = 120;

export class NetworkView {
  /** @type {Point[]} Where each node is on the canvas. */
  #places = [];
  #radius = 1;
  #idsFit = false;
  #labelsFit = false;
  /** Whether the top node has its captions above it, clear of the heartbeats that never stop leaving it. */
  #captionsRise;
  /** @type {Flight[]} */
  #flights = [];
  /** @type {(Point & {text: string})[]} */
  #weights = [];

  /**
   * @param {Session} session
   * @param {Point[]} points
   * @param {number} gap The least distance between two points.
   */
  constructor(session, points, gap) {
    this.session = session;
    this.points = points;
    this.gap = gap;
    const { nodes, steps } = session.run;
    const captions = [
      nodes.some(({ id, name }) => id !== name),
      steps.some(({ sketch }) => sketch.label),
      session.run.summary.terms,
    ].filter(Boolean).length;
    const arcs = steps.some(({ timers, coins }) => timers.length + coins.length > 0) ? 10 : 0;
    this.#captionsRise = session.run.summary.reelects;
    const [side, bottom] = [34 + arcs, 26 + arcs + 12 * Math.max(captions, 1)];
    this.surface = new Surface(
      "network",
      { left: side, top: this.#captionsRise ? bottom : 26 + arcs, right: side, bottom },
      {
        redraw: () => session.redraw(),
        tap: (at, slack) => this.#pick(at, slack),
        focus: () => this.#places[session.selectedNode?.position ?? -1],
      },
    );
    const { tree, leader, violation } = session.run.summary;
    /** @type {[unknown, string, string][]} */
    const keys = [
      [leader !== null || violation || session.run.reigns.length > 0, "leader", "leader"],
      [true, "decided", "has decided"],
      [steps.some(({ lost }) => lost), "lost", "has lost"],
      [tree, "tree", `final tree, weight ${rounded(tree?.weight ?? 0, 12)}`],
      [violation, "wrong", "violation"],
    ];
    const shown = keys.filter(([applies]) => applies);
    byId("legend").append(...shown.map(([, colour, text]) => element("li", "", dot(`var(--${colour})`), text)));
    byId("legend").append(...symbolKeys(session.run), ...sketchKeys(session.run));
    session.watch(() => this.#draw());
  }

  /**
   * @param {Point} at
   * @param {number} slack
   */
  #pick(at, slack) {
    /** @type {(point: Point) => number} */
    const distance = ({ x, y }) => Math.hypot(x - at.x, y - at.y);
    /** @type {(reach: number) => Processor | null} */
    const node = (reach) => nearest(this.session.run.nodes, ({ position }) => distance(this.#places[position]), reach);
    const flight = nearest(this.#flights, distance, slack + 4);
    this.session.select(node(this.#radius) ?? flight?.message ?? node(this.#radius + slack + 2));
  }

  #draw() {
    const { session, surface } = this;
    const pen = surface.begin(null, (backdrop) => this.#paintLinks(backdrop));
    if (session.done === session.run.steps.length) this.#drawTree(pen);
    drawCuts(pen, session, surface.theme, this.#places);
    drawSketches(pen, session, surface.theme, this.#places, this.#radius);
    for (const { text, ...middle } of this.#weights) this.#write(pen, text, middle, surface.theme.muted);
    const hops = new Map(
      session.chain.map(({ send, to }) => [`${send.node.position} ${to.position}`, [send.node, to]]),
    );
    for (const [from, to] of hops.values()) {
      strokeLine(pen, this.#places[from.position], this.#places[to.position], surface.theme.ink, 2);
    }
    const inView = session.run.nodes.filter(({ position }) => this.#isInView(this.#places[position]));
    for (const node of inView) this.#drawNode(pen, node);
    const inFlight = session.shown.filter((message) => session.isInFlight(message));
    byId("network-note").textContent = `${session.run.tally(inFlight)} in flight`;
    for (const node of inView) this.#drawCaptions(pen, node, inView.length);
    this.#drawFlights(pen, inFlight);
    drawMishaps(pen, session, surface.theme, this.#places, this.#radius);
  }

  /** @param {Point} point */
  #isInView({ x, y }) {
    return x > -20 && y > -20 && x < this.surface.width + 100 && y < this.surface.height + 100;
  }

  /** Fits the layout, which is upright, to the canvas. A ring stays round. */
  #place() {
    const { surface } = this;
    const stretch = this.session.run.summary.shape === "ring" ? 1 : MOST_STRETCH;
    const lies = stretch > 1 && surface.width > surface.height;
    const points = lies ? this.points.map(({ x, y }) => ({ x: y, y: -x })) : this.points;
    const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)].map((values) => {
      const [low, high] = [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
      return { middle: (low + high) / 2, extent: Math.max(high - low, 1e-6) };
    });
    const [across, down] = [surface.width / xs.extent, surface.height / ys.extent];
    const [scaleX, scaleY] = [Math.min(across, down * stretch), Math.min(down, across * stretch)];
    this.#places = points.map(({ x, y }) => ({
      x: surface.x(0.5 + ((x - xs.middle) * scaleX) / surface.width),
      y: surface.y(0.5 + ((y - ys.middle) * scaleY) / surface.height),
    }));
    const lengths = this.session.run.links.map(([from, to]) => {
      return Math.hypot(this.#places[from].x - this.#places[to].x, this.#places[from].y - this.#places[to].y);
    });
    const typical = Float64Array.from(lengths).sort()[lengths.length >> 1] || Infinity;
    const room = Math.min(surface.width, surface.height) / surface.across.length / points.length ** 0.6;
    const closest = (this.gap * Math.min(scaleX, scaleY)) / surface.across.length;
    this.#radius = Math.max(1.5, Math.min(Math.max(typical * 0.24, 3), Math.max(room * 0.24, 3), closest * 0.42, 16));
    this.#labelsFit = typical >= LABEL_ROOM;
    this.#idsFit = this.#radius >= 8 && this.session.run.nodes.every(({ id }) => id.length <= this.#radius / 3.6);
  }

  /** @param {Pen} pen */
  #paintLinks(pen) {
    this.#place();
    const { links } = this.session.run;
    const [{ theme }, places, radius] = [this.surface, this.#places, this.#radius];
    pen.globalAlpha = links.length > 6 * places.length ? 0.4 : 1;
    for (const [from, to] of links) strokeLine(pen, places[from], places[to], theme.link, radius > 8 ? 1.5 : 0.8);
    pen.globalAlpha = 1;
    this.#weights = [];
    if (radius < 12 || links.every((link) => link[4] === 1)) return;
    const middles = links.map(([a, b, , , weight]) => ({
      x: (places[a].x + places[b].x) / 2,
      y: (places[a].y + places[b].y) / 2,
      text: rounded(weight, 6),
    }));
    const inView = middles.filter((middle) => this.#isInView(middle));
    if (inView.length <= 60) this.#weights = inView;
  }

  /** @param {Pen} pen */
  #drawTree(pen) {
    for (const [from, to] of this.session.run.summary.tree?.links ?? []) {
      strokeLine(pen, this.#places[from], this.#places[to], this.surface.theme.tree, Math.max(1.5, this.#radius / 3.5));
    }
  }

  /**
   * @param {Pen} pen
   * @param {Processor} node
   */
  #drawNode(pen, node) {
    const [{ theme }, place, radius] = [this.surface, this.#places[node.position], this.#radius];
    const step = this.session.stepAt(node);
    const standing = standingAfter(step);
    const fill = standing === "open" ? theme.panel : theme[standing];
    disc(pen, place, radius, fill, step ? theme.muted : theme.link, radius > 5 ? 1.5 : 0.8);
    if (standing === "down") return cross(pen, place, radius * 0.4, theme.panel, Math.max(1, radius / 7));
    if (!this.#idsFit) return;
    Object.assign(pen, { textAlign: "center", fillStyle: standing === "leader" ? "#1c2430" : theme.ink });
    pen.fillText(node.id, place.x, place.y + 0.5);
  }

  /**
   * Rings, names and labels, which go above all the nodes.
   * @param {Pen} pen
   * @param {Processor} node
   * @param {number} nodesInView
   */
  #drawCaptions(pen, node, nodesInView) {
    const [{ session }, { theme }, place, radius] = [this, this.surface, this.#places[node.position], this.#radius];
    const [wins, isChosen] = [
      node.position === session.run.summary.leader && !session.run.summary.reelects,
      [session.selectedNode, session.onlyNode].includes(node),
    ];
    /** @type {[boolean, string][]} */
    const rings = [
      [wins, theme.leader],
      [node.blamed, theme.wrong],
      [isChosen, theme.accent],
    ];
    const drawn = rings.filter(([applies]) => applies);
    drawn.forEach(([, colour], index) => disc(pen, place, Math.max(radius, 4) + 3 * (index + 1), null, colour, 2.5));
    const isFatal = session.lastStep === session.run.fatalStep;
    const hasActed = node === session.lastStep?.node && session.lastStep.acts;
    if (hasActed) disc(pen, place, radius, null, isFatal ? theme.wrong : theme.ink, 2.5);
    const ringed = radius + 3 * drawn.length;
    const clear = session.run.groups.size > 0 ? Math.max(ringed, haloRadius(radius) - 1) : ringed;
    const arcs = radius >= 4 ? drawTimerArcs(pen, session, theme, node, { ...place, radius: clear }) : 0;
    const rim = arcs > 0 ? clear + arcs : ringed;
    if (drawn.length === 0 && nodesInView > 60) return;
    const step = session.stepAt(node);
    const whole = step?.sketch.label;
    const label = isChosen || this.#labelsFit ? whole : radius >= LEAST_LABELLED && whole?.split(",")[0];
    /** @type {[string | false | null | undefined, string][]} */
    const captions = [
      [!(node.name === node.id && this.#idsFit && standingAfter(step) !== "down") && node.name, theme.ink],
      [(isChosen || radius >= LEAST_LABELLED) && step?.term && `term ${step.term}`, theme.ink],
      [label, theme.muted],
    ];
    const lines = captions.flatMap(([text, colour]) => (text ? { text, colour } : []));
    const isAbove = this.#captionsRise && node.ports.every(({ to }) => this.#places[to.position].y > place.y);
    const top = isAbove ? place.y - rim + 3 - 12 * lines.length : place.y + rim + 10;
    for (const [index, { text, colour }] of lines.entries()) {
      this.#write(pen, isolated(clipped(text, 20)), { x: place.x, y: top + 12 * index }, colour);
    }
  }

  /**
   * @param {Pen} pen
   * @param {Message[]} inFlight
   */
  #drawFlights(pen, inFlight) {
    const { session, surface } = this;
    /** @type {Map<number, number>} */
    const queued = new Map();
    const flights = inFlight.map((message) => {
      const direction = message.send.node.position * this.#places.length + message.to.position;
      const ahead = queued.get(direction) ?? 0;
      queued.set(direction, ahead + 1);
      return this.#flight(message, ahead);
    });
    const inView = flights.filter((flight) => this.#isInView(flight));
    const stride = Math.ceil(inView.length / MOST_FLIGHTS);
    this.#flights = inView.filter(({ message }, index) => index % stride === 0 || message === session.chain[0]);
    const size = Math.max(4.5, Math.min(this.#radius, 14));
    for (const { x, y, angle, message } of this.#flights) {
      const colour = kindColour(session.run.kinds, message.kind);
      const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
      if (message === session.chain[0]) disc(pen, { x, y }, size * 0.5 + 4, surface.theme.panel, surface.theme.ink, 2);
      arrowhead(pen, { x: x + 0.55 * size * cos, y: y + 0.55 * size * sin }, angle, size, colour);
      if (inView.length > 24 || this.#radius < 10 || message.fields === null) continue;
      const fields = session.run.fieldsOf(message);
      const values = isRecord(fields) ? Object.values(fields) : [fields];
      const label = values.filter((value) => typeof value !== "object" && /^\d+$/.test(String(value))).join(" ");
      const away = 12 + Math.abs(sin) * Math.min(label.length, 10) * 3;
      this.#write(pen, clipped(label, 10), { x: x + away * sin, y: y - away * cos }, colour);
    }
  }

  /**
   * A message keeps to the left of its link, and those that share a link fan out.
   * @param {Message} message
   * @param {number} ahead
   * @returns {Flight}
   */
  #flight(message, ahead) {
    const [from, to] = [this.#places[message.send.node.position], this.#places[message.to.position]];
    const takes = this.session.run.arrival(message) - message.send.time;
    const share = takes > 0 ? (this.session.time - message.send.time) / takes : 0.5;
    const length = Math.hypot(to.x - from.x, to.y - from.y);
    const clear = length > 0 ? Math.min(this.#radius + 9, length / 3) : this.#radius + 9;
    const along = clear + share * (length - 2 * clear);
    const aside = length > 0 ? this.#radius * (0.3 + 0.45 * Math.min(ahead, 4)) : this.#radius + 12;
    const angle = Math.atan2(to.y - from.y, to.x - from.x);
    const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
    return { message, angle, x: from.x + along * cos + aside * sin, y: from.y + along * sin - aside * cos };
  }

  /**
   * @param {Pen} pen
   * @param {string} text
   * @param {Point} centre
   * @param {string} colour
   */
  #write(pen, text, { x, y }, colour) {
    Object.assign(pen, {
      textAlign: "center",
      lineJoin: "round",
      lineWidth: 3,
      strokeStyle: this.surface.theme.panel,
      fillStyle: colour,
    });
    const half = pen.measureText(text).width / 2;
    const kept = Math.max(half + 2, Math.min(x, this.surface.canvas.clientWidth - half - 2));
    pen.strokeText(text, kept, y);
    pen.fillText(text, kept, y);
  }
}
