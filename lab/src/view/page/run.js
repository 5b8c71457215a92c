// The run as steps and messages in time, with the questions that the views ask of it.

/**
 * What `data.rs` writes. Nodes, steps, messages, kinds and values go by their indices.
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
 * @property {number[]} messageTo
 * @property {number[]} messagePort
 * @property {number[]} messageKind
 * @property {number[]} messageFields
 * @property {string[]} kinds
 * @property {unknown[]} values
 *
 * @typedef {object} Summary
 * @property {string} algorithm
 * @property {string} runner
 * @property {string | null} seed
 * @property {boolean} fifo
 * @property {string | object} shape
 * @property {number | null} leader
 * @property {string | null} violation
 * @property {{weight: number, links: [number, number][]} | null} tree
 *
 * @typedef {object} Processor
 * @property {number} position
 * @property {string} id
 * @property {string} name
 * @property {boolean} starts
 * @property {boolean} blamed
 * @property {{to: Processor, weight: number}[]} ports
 * @property {Step[]} steps
 *
 * @typedef {object} Step
 * @property {number} index
 * @property {number} time
 * @property {Processor} node
 * @property {Message | null} received
 * @property {Message[]} sent
 * @property {unknown} state
 * @property {string | null} leader
 *
 * @typedef {object} Message
 * @property {Step} send
 * @property {Step | null} receipt
 * @property {Processor} to
 * @property {number} port
 * @property {number} kind
 * @property {unknown} fields
 */

export class Run {
  /** @param {Data} data */
  constructor(data) {
    this.summary = data.summary;
    this.kinds = data.kinds;
    this.links = data.links;
    /** @type {Processor[]} */
    this.nodes = data.nodeId.map((id, position) => {
      const [name, starts, blamed] = [data.nodeName[position], data.nodeStarts[position], data.nodeBlamed[position]];
      return { position, id, name, starts, blamed, ports: [], steps: [] };
    });
    for (const [from, to, fromPort, toPort, weight] of data.links) {
      this.nodes[from].ports[fromPort] = { to: this.nodes[to], weight };
      this.nodes[to].ports[toPort] = { to: this.nodes[from], weight };
    }
    /**
     * A run on threads has no clock, so each message is drawn as taking one unit. Any other run without a clock is
     * a list of steps, whose order is its point.
     * @type {"time" | "depth" | "step"}
     */
    this.clock = data.stepTime.some((time) => time !== null)
      ? "time"
      : data.summary.runner === "threads"
        ? "depth"
        : "step";
    /** @type {Message[]} */
    this.messages = [];
    this.steps = data.stepNode.map((_, index) => this.#step(data, index));
    /** The step that a violation came to light in. */
    this.fatalStep = data.summary.violation ? this.steps.at(-1) : undefined;
    this.steps.sort((a, b) => a.time - b.time);
    this.steps.forEach((step, index) => (step.index = index));
    const last = this.steps.at(-1)?.time ?? 0;
    this.duration = last > 0 ? last : 1;
    /** Leaves room for the messages that never arrive. */
    this.horizon = this.duration * (this.messages.some((message) => !message.receipt) ? 1.12 : 1);
  }

  /**
   * @param {Data} data
   * @param {number} index
   * @returns {Step}
   */
  #step(data, index) {
    const node = this.nodes[data.stepNode[index]];
    const received = this.messages[data.stepReceived[index] ?? -1] ?? null;
    const [before, sentAt] = [node.steps.at(-1)?.time ?? 0, received?.send.time ?? -1];
    const own = { time: data.stepTime[index] ?? 0, depth: sentAt + 1, step: index + 1 }[this.clock];
    const state = data.values[data.stepState[index]];
    const leader = data.stepLeader[index] ?? node.steps.at(-1)?.leader ?? null; // A step that broke the rules has none.
    /** @type {Step} */
    const step = { index, time: Math.max(own, before, sentAt), node, received, sent: [], state, leader };
    while (step.sent.length < data.stepSends[index]) {
      const number = this.messages.length;
      const [to, port, kind] = [this.nodes[data.messageTo[number]], data.messagePort[number], data.messageKind[number]];
      const message = { send: step, receipt: null, to, port, kind, fields: data.values[data.messageFields[number]] };
      step.sent.push(message);
      this.messages.push(message);
    }
    if (received) received.receipt = step;
    node.steps.push(step);
    return step;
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
