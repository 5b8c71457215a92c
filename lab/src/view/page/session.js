// What the user is looking at: the moment, the filters and the selection.

import { holdsAfter, spellsOf } from "./history.js";
import { countWhile } from "./run.js";

/** @import { Run, Step, Message, Processor } from "./run.js" */

export class Session {
  /** The number of steps that have happened. Several can share one time. */
  done = 0;
  time = 0;
  /** @type {Set<number>} */
  hiddenKinds = new Set();
  /** @type {Processor | null} */
  onlyNode = null;
  /** @type {Processor | null} */
  selectedNode = null;
  /** @type {Message[]} The selected message, followed by its causes. */
  chain = [];
  /** @type {(() => void)[]} */
  #views = [];
  #isDrawn = true;

  /** @param {Run} run */
  constructor(run) {
    this.run = run;
    /** The messages that pass the filters. The list is replaced when they change. */
    this.shown = run.messages;
  }

  /** @param {() => void} draw Called once a frame while anything changes. */
  watch(draw) {
    this.#views.push(draw);
  }

  redraw() {
    if (!this.#isDrawn) return;
    this.#isDrawn = false;
    requestAnimationFrame(() => {
      this.#isDrawn = true;
      for (const draw of this.#views) draw();
    });
  }

  /** @returns {Step | undefined} */
  get lastStep() {
    return this.run.steps[this.done - 1];
  }

  /** The partitions that hold now. */
  get partitions() {
    return this.run.partitions.filter((partition) => holdsAfter(partition, this.done));
  }

  /** @param {number} done */
  goToStep(done) {
    this.done = Math.max(0, Math.min(done, this.run.steps.length));
    this.time = this.lastStep?.time ?? 0;
    this.redraw();
  }

  /** @param {number} time */
  goToTime(time) {
    this.time = Math.max(0, Math.min(time, this.run.duration));
    this.done = countWhile(this.run.steps, (step) => step.time <= this.time);
    this.redraw();
  }

  /** @param {number} count Steps forwards or back, counting only those that pass the filters. */
  advance(count) {
    const direction = Math.sign(count);
    let [target, left] = [this.done, Math.abs(count)];
    for (let done = this.done + direction; left > 0 && done >= 0 && done <= this.run.steps.length; done += direction) {
      if (done > 0 && !this.#showsStep(this.run.steps[done - 1])) continue;
      target = done;
      left--;
    }
    this.goToStep(target);
  }

  /** @param {number} direction Goes to the next fault, new leader or violation, or if negative to the one before. */
  skip(direction) {
    const { faults, reigns, fatalStep, nodes, steps } = this.run;
    const wins = reigns.length > 0 ? reigns : nodes.flatMap(spellsOf).filter(({ standing }) => standing === "leader");
    const stops = [faults, wins.map(({ from }) => from), fatalStep ?? []].flat().map(({ index }) => index + 1);
    const ahead = stops.filter((done) => (done - this.done) * direction > 0).sort((a, b) => (a - b) * direction);
    this.goToStep(ahead[0] ?? (direction > 0 ? steps.length : 0));
  }

  /** @param {Step} step */
  #showsStep({ node, event, received, sent }) {
    if (event?.side) return true;
    if (this.onlyNode && node !== this.onlyNode) return false;
    if (event?.kind === "crash" || event?.kind === "restart") return true;
    const messages = received ? [received, ...sent] : sent;
    return this.hiddenKinds.size === 0 || messages.some(({ kind }) => !this.hiddenKinds.has(kind));
  }

  /**
   * @param {Set<number>} hiddenKinds
   * @param {Processor | null} onlyNode
   */
  filter(hiddenKinds, onlyNode) {
    this.hiddenKinds = hiddenKinds;
    this.onlyNode = onlyNode;
    this.shown = this.run.messages.filter(
      ({ kind, send, to }) => !hiddenKinds.has(kind) && (!onlyNode || send.node === onlyNode || to === onlyNode),
    );
    this.redraw();
  }

  /** @param {Processor | Message | null} target */
  select(target) {
    this.selectedNode = target && "steps" in target ? target : null;
    this.chain = target && "send" in target ? this.run.chain(target) : [];
    this.redraw();
  }

  /** @param {Message} message Is selected, and shown on its way. */
  follow(message) {
    this.select(message);
    if (!this.isInFlight(message)) this.goToStep(message.send.index + 1);
  }

  /**
   * @param {Message} message
   * @returns {boolean}
   */
  isInFlight({ send, receipt }) {
    return send.index < this.done && (receipt?.index ?? Infinity) >= this.done;
  }

  /**
   * @param {Processor} node
   * @returns {number} How many of its steps have happened.
   */
  doneAt(node) {
    return countWhile(node.steps, (step) => step.index < this.done);
  }

  /**
   * @param {Processor} node
   * @returns {Step | undefined} The last of its steps that has happened.
   */
  stepAt(node) {
    return node.steps[this.doneAt(node) - 1];
  }
}
