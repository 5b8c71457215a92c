// The run as steps and messages in time, with the questions that the views ask of it.

import { markEarlyTimeouts, partitionsIn, spellsOf, timersAfter } from "./history.js";
import { counted, isolated, isRecord, withIsolatedNames } from "./words.js";

/**
 * @import { Timer } from "./history.js"
 *
 * What `data.rs` writes. Nodes, steps, messages, kinds, marks, sketches and values go by their indices.
 * @typedef {object} Data
 * @property {Summary} summary
 * @property {string[]} nodeId
 * @property {string[]} nodeName
 * @property {boolean[]} nodeStarts
 * @property {boolean[]} nodeBlamed
 * @property {[from: number, to: number, fromPort: number, toPort: number, weight: number][]} links
 * @property {number[]} stepNode
 * @property {(number | null)[]} stepTime
 * @property {(number | null)[]} stepReceived
 * @property {number[]} stepSends
 * @property {number[]} stepState
 * @property {(string | null)[]} stepLeader
 * @property {(0 | 1)[]} stepLost
 * @property {number[]} stepSketch
 * @property {(string | null)[]} stepTerm Empty if the algorithm has no terms.
 * @property {Record<number, Pick<Step, "event" | "timerChanges" | "coins"> | undefined>} stepDetails Where any.
 * @property {number[]} messageTo
 * @property {number[]} messagePort
 * @property {number[]} messageKind
 * @property {number[]} messageFields
 * @property {number | null} announceKind
 * @property {string[]} kinds
 * @property {string[]} marks
 * @property {[label: string | null, group: string | null, marks: Sketch["marks"]][]} sketches
 * @property {unknown[]} values
 *
 * @typedef {object} Summary
 * @property {string} algorithm
 * @property {string} runner
 * @property {string | null} seed
 * @property {boolean} fifo
 * @property {boolean} anonymous
 * @property {boolean} reelects
 * @property {boolean} terms
 * @property {number} ticksPerDelay
 * @property {string | object} shape
 * @property {number | null} leader
 * @property {string | null} violation
 * @property {number | null} violationStep From 1.
 * @property {{weight: number, links: [number, number][]} | null} tree
 *
 * @typedef {object} Processor
 * @property {number} position
 * @property {string} id
 * @property {string} name
 * @property {string} shown The name, fit to stand within a sentence.
 * @property {boolean} starts
 * @property {boolean} blamed
 * @property {{to: Processor, weight: number}[]} ports
 * @property {Step[]} steps Those that it acts in.
 *
 * @typedef {object} Step
 * @property {number} index
 * @property {number} time
 * @property {Processor} node
 * @property {Happening | null} event
 * @property {boolean} acts Whether it changes its node, as a loss, a partition and a healing do not.
 * @property {boolean} early Whether it is a time-out that the checker paid for from its budget.
 * @property {Message | null} received Or lost.
 * @property {Message[]} sent
 * @property {unknown} state
 * @property {string | null} leader
 * @property {boolean} lost
 * @property {Sketch} sketch
 * @property {string | null} term
 * @property {{name: string, ticks: number | null}[]} timerChanges
 * @property {Timer[]} timers All that are set after it.
 * @property {{value: number, of: number}[]} coins
 *
 * @typedef {object} Happening What a step is, if it is no start and no receipt.
 * @property {"timeout" | "restart" | "crash" | "loss" | "partition" | "heal"} kind
 * @property {string} [timer]
 * @property {string} [cause]
 * @property {number[]} [side]
 *
 * @typedef {object} Sketch What the algorithm wants shown of a node.
 * @property {string | null} label
 * @property {string | null} group
 * @property {[port: number, mark: number][]} marks
 *
 * @typedef {object} Message
 * @property {Step} send
 * @property {Step | null} receipt The step that receives or loses it.
 * @property {Processor} to
 * @property {number} port
 * @property {number} kind
 * @property {unknown} fields
 * @property {Message | null} overtook The oldest message of its link that was still on its way when this one arrived.
 */

/** @type {NonNullable<Data["stepDetails"][0]>} */
const NO_DETAILS = { event: null, timerChanges: [], coins: [] };

export class Run {
  /** @type {Map<string, Processor>} */
  #byId;
  /** @type {Sketch[]} */
  #sketches;
  /** The time of the last step that has been read. */
  #latest = 0;

  /** @param {Data} data */
  constructor(data) {
    this.summary = data.summary;
    this.kinds = data.kinds;
    this.announceKind = data.announceKind;
    this.marks = data.marks;
    this.links = data.links;
    this.violation = data.summary.violation && `Violation: ${withIsolatedNames(data.summary.violation)}`;
    this.#sketches = data.sketches.map(([label, group, marks]) => ({ label, group, marks }));
    const groups = new Set(this.#sketches.flatMap(({ group }) => group ?? []));
    /** Each group's number, in the order of their first use. */
    this.groups = new Map([...groups].map((group, number) => [group, number]));
    /** @type {Processor[]} */
    this.nodes = data.nodeId.map((id, position) => {
      const [name, starts, blamed] = [data.nodeName[position], data.nodeStarts[position], data.nodeBlamed[position]];
      return { position, id, name, shown: isolated(name), starts, blamed, ports: [], steps: [] };
    });
    this.#byId = new Map(this.nodes.map((node) => [node.id, node]));
    for (const [from, to, fromPort, toPort, weight] of data.links) {
      this.nodes[from].ports[fromPort] = { to: this.nodes[to], weight };
      this.nodes[to].ports[toPort] = { to: this.nodes[from], weight };
    }
    /** Three nodes that elect again and again are a complete network, which only happens to be a ring too. */
    this.isRing = data.summary.shape === "ring" && !(data.summary.reelects && this.nodes.length <= 3);
    const details = Object.values(data.stepDetails);
    const isTimed = details.some((step) => step?.event || step?.timerChanges.length);
    const { runner } = data.summary;
    const hasClock = runner !== "check" && data.stepTime.some((time) => time !== null);
    /**
     * Timers and faults go by ticks. A run on threads with neither has no clock, so a round ends where a step
     * receives what that round sent. Any other run without a clock is a list of steps, and so is the checker's, whose
     * messages take no time. Steps always keep the trace's order, and so their numbers.
     * @type {"tick" | "time" | "round" | "step"}
     */
    this.clock = hasClock ? (isTimed ? "tick" : "time") : runner === "threads" ? "round" : "step";
    /** @type {Message[]} */
    this.messages = [];
    this.steps = data.stepNode.map((_, index) => this.#step(data, index));
    /** The step that is the violation. Where the trace names none, it is the last. */
    this.fatalStep = this.violation ? this.steps[(data.summary.violationStep ?? this.steps.length) - 1] : undefined;
    /** The messages that overtook another, in the order of their arrival. */
    this.overtakers = data.summary.fifo ? [] : this.#findOvertakers();
    this.duration = this.#latest > 0 ? this.#latest : 1;
    const flight = this.clock === "tick" ? data.summary.ticksPerDelay : 0.12 * this.duration;
    /** Leaves room for the messages that never arrive. */
    this.horizon = this.duration + (this.messages.some((message) => !message.receipt) ? flight : 0);
    this.partitions = partitionsIn(this.steps, this.nodes);
    if (runner === "check") markEarlyTimeouts(this.steps);
    /** The crashes, restarts, partitions and healings; and in a counterexample, the losses and early time-outs. */
    this.faults = this.steps.filter(({ event, early }) => {
      if (event?.kind === "loss") return this.clock === "step" && event.cause === "chance";
      return event && (event.kind !== "timeout" || early);
    });
    const spells = isTimed || data.summary.reelects ? this.nodes.flatMap(spellsOf) : [];
    /** The spells as leader, in a run that can have several. */
    this.reigns = spells.filter(({ standing }) => standing === "leader").sort((a, b) => a.from.index - b.from.index);
  }

  /**
   * @param {Data} data
   * @param {number} index
   * @returns {Step}
   */
  #step(data, index) {
    const node = this.nodes[data.stepNode[index]];
    const received = this.messages[data.stepReceived[index] ?? -1] ?? null;
    const delays = data.stepTime[index] ?? 0;
    const [tick, round] = [delays * this.summary.ticksPerDelay, (received?.send.time ?? -1) + 1];
    const own = { tick, time: delays, round, step: index + 1 }[this.clock];
    const time = (this.#latest = Math.max(own, this.#latest));
    const [lost, sketch] = [data.stepLost[index] === 1, this.#sketches[data.stepSketch[index]]];
    const state = data.values[data.stepState[index]];
    const { event, timerChanges, coins } = data.stepDetails[index] ?? NO_DETAILS;
    const [before, acts] = [node.steps.at(-1), !event || ["timeout", "restart", "crash"].includes(event.kind)];
    // A step that broke the rules has no state, leader or term of its own.
    const mayBeBroken = !this.summary.reelects || index + 1 === this.summary.violationStep;
    const kept = state === null && mayBeBroken && event?.kind !== "crash" ? before : undefined;
    const leader = data.stepLeader[index] ?? kept?.leader ?? null;
    const term = event?.kind === "crash" ? null : (data.stepTerm[index] ?? kept?.term ?? null);
    /** @type {Step} */
    const step = {
      index, time, node, event, acts, received, sent: [], state, leader, lost, sketch, term, timerChanges, coins,
      timers: [], early: false,
    };
    step.timers = timersAfter(step, before);
    while (step.sent.length < data.stepSends[index]) {
      const number = this.messages.length;
      const [to, port, kind] = [this.nodes[data.messageTo[number]], data.messagePort[number], data.messageKind[number]];
      const fields = data.values[data.messageFields[number]];
      const message = { send: step, receipt: null, to, port, kind, fields, overtook: null };
      step.sent.push(message);
      this.messages.push(message);
    }
    if (received) received.receipt = step;
    if (acts) node.steps.push(step);
    return step;
  }

  /** @returns {Message[]} */
  #findOvertakers() {
    /** @type {{sent: Message[], oldest: number}[][]} By sender and port. */
    const channels = this.nodes.map(() => []);
    for (const message of this.messages) {
      (channels[message.send.node.position][message.port] ??= { sent: [], oldest: 0 }).sent.push(message);
    }
    return this.steps.flatMap(({ received, index, acts }) => {
      if (!received || !acts) return [];
      const channel = channels[received.send.node.position][received.port];
      while ((channel.sent[channel.oldest].receipt?.index ?? Infinity) < index) channel.oldest++;
      if (channel.sent[channel.oldest] === received) return [];
      received.overtook = channel.sent[channel.oldest];
      return [received];
    });
  }

  /**
   * The earlier messages of its link that `message` overtook, and the later ones that overtook it.
   * @param {Message} message
   * @returns {{passed: Message[], passedBy: Message[]}}
   */
  overtaking(message) {
    const steps = this.summary.fifo ? [] : message.send.node.steps;
    const channel = steps.flatMap(({ sent }) => sent.filter(({ port }) => port === message.port));
    const at = channel.indexOf(message);
    /** @type {(message: Message) => number} */
    const turn = ({ receipt }) => receipt?.index ?? Infinity;
    return {
      passed: channel.slice(0, at).filter((earlier) => message.receipt?.acts && turn(earlier) > turn(message)),
      passedBy: channel.slice(at + 1).filter((later) => later.receipt?.acts && turn(later) < turn(message)),
    };
  }

  /**
   * @param {Happening["kind"]} kind
   * @returns {number}
   */
  count(kind) {
    return this.steps.reduce((count, { event }) => count + Number(event?.kind === kind), 0);
  }

  /**
   * @param {Timer} timer
   * @returns {number | null} The tick at which it runs out, if the run has a clock.
   */
  dueAt({ set, ticks }) {
    return this.clock === "tick" ? set.time + ticks : null;
  }

  /**
   * @param {string} id
   * @returns {string} The name of the node with this id, or the id if a wrong algorithm made it up.
   */
  nameOf(id) {
    return this.#byId.get(id)?.shown ?? id;
  }

  /**
   * A message's fields, with the leader of an announcement by its name.
   * @param {Message} message
   * @returns {unknown}
   */
  fieldsOf({ kind, fields }) {
    const namesLeader = kind === this.announceKind && isRecord(fields) && "leader" in fields;
    return namesLeader ? { ...fields, leader: this.nameOf(String(fields.leader)) } : fields;
  }

  /**
   * Counts as `elect` does, with the announcements apart.
   * @param {Message[]} messages
   * @returns {string}
   */
  tally(messages) {
    const announcements = messages.reduce((count, { kind }) => count + Number(kind === this.announceKind), 0);
    const own = counted(messages.length - announcements, "message");
    return announcements > 0 ? `${own}, ${counted(announcements, "announcement")}` : own;
  }

  /**
   * @param {Message} message
   * @returns {number}
   */
  arrival(message) {
    return message.receipt?.time ?? this.horizon;
  }

  /**
   * The messages that led to this one, each received by the step that sent the one before it in the list.
   * @param {Message} message
   * @returns {Message[]}
   */
  chain(message) {
    const chain = [message];
    for (let cause = message.send.received; cause; cause = cause.send.received) chain.push(cause);
    return chain;
  }
}

/**
 * The number of leading items that pass a test which holds for a prefix.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => boolean} test
 * @returns {number}
 */
export function countWhile(items, test) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(items[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}
