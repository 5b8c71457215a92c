// Tells in words what the selection is, or else what the last step did.

import { anchor, button, byId, dot, element, kindColour } from "./elements.js";
import { groupColour } from "./sketch.js";
import { clipped, counted, isolated, isRecord, spelled, spelledFields } from "./words.js";

/**
 * @import { Message, Processor, Step } from "./run.js"
 * @import { Session } from "./session.js"
 */

/** Lists grow by this many entries at a time. */
const LIST_PAGE = 50;
const KEYS = [
  ["← →", "step; with Shift, by ten"],
  ["Space", "play or pause"],
  ["Home End", "start, end"],
  ["+ − 0", "zoom in, out, to fit"],
  ["W A S D", "move"],
  ["Esc", "clear the selection and filters"],
];

export class Inspector {
  /** @type {unknown[]} */
  #inputs = [];

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    session.watch(() => this.#draw());
  }

  #draw() {
    const { chain, selectedNode, done, onlyNode, lastStep } = this.session;
    const inputs = [chain, selectedNode, onlyNode, chain.length > 0 ? null : done];
    if (inputs.every((input, index) => input === this.#inputs[index])) return;
    if (chain !== this.#inputs[0]) byId("inspector").scrollTop = 0;
    this.#inputs = inputs;
    const parts =
      chain.length > 0 ? this.#message(chain) : selectedNode ? this.#node(selectedNode) : this.#step(lastStep);
    if (chain.length > 0 || selectedNode)
      parts.splice(
        1,
        0,
        button("close", () => this.session.select(null), "Close"),
      );
    byId("inspector").replaceChildren(...parts);
  }

  /**
   * @param {Step | undefined} step
   * @returns {HTMLElement[]}
   */
  #step(step) {
    const keys = KEYS.map(([keys, does]) =>
      element("div", "", ...keys.split(" ").flatMap((key) => [element("kbd", "", key), " "]), does),
    );
    const help = [
      heading("Keys"),
      element("div", "keys", ...keys, "Click or tap a node or a message. Scroll or pinch to zoom, drag to move."),
    ];
    if (!step) return [element("h2", "", "Before the first step"), ...help];
    const { run } = this.session;
    const before = step.node.steps[this.session.doneAt(step.node) - 2];
    const does = step.received ? [" receives a message from ", this.#name(step.received.send.node)] : [" starts"];
    const named =
      step.leader === step.node.id ? " and becomes the leader" : ` and decides for ${run.nameOf(step.leader ?? "")}`;
    const loses = step.lost && !before?.lost ? " and has lost" : "";
    const decides = step.leader === (before?.leader ?? null) ? loses : named;
    const violation = step === run.fatalStep && run.violation;
    const earlier = violation ? run.overtakers.filter(({ receipt }) => receipt && receipt.index < step.index) : [];
    return [
      element("h2", "", `Step ${counted(step.index + 1)}`),
      element("p", "", "Node ", this.#name(step.node), ...does, `${decides}.`),
      ...(step.received?.overtook ? [element("p", "", this.#overtakes(step.received), ".")] : []),
      ...(violation ? [element("p", "wrong", violation)] : []),
      ...this.#messages("Receives", step.received ? [step.received] : []),
      ...this.#messages("Overtakes", step.received?.overtook ? run.overtaking(step.received).passed : []),
      ...this.#messages("Sends", step.sent),
      ...this.#overtakings(earlier),
      heading("State after it"),
      ...this.#sketch(step),
      fieldTable(step.state, before?.state),
      ...help,
    ];
  }

  /**
   * @param {Message} message
   * @returns {string}
   */
  #overtakes(message) {
    const { send, to, overtook } = message;
    const [later, earlier] = [message, overtook ?? message].map((one) => {
      const fields = clipped(spelledFields(this.session.run.fieldsOf(one)), 40);
      return isolated(this.session.run.kinds[one.kind]) + (fields && `(${isolated(fields)})`);
    });
    return `On the link ${send.node.shown} → ${to.shown}, ${later} overtakes the earlier ${earlier}`;
  }

  /**
   * @param {Message[]} overtakers
   * @returns {HTMLElement[]}
   */
  #overtakings(overtakers) {
    const list = pagedList(overtakers, (message) => {
      const number = (message.receipt?.index ?? 0) + 1;
      return button(
        "",
        () => this.session.goToStep(number),
        element("b", "", `Step ${counted(number)} `),
        this.#overtakes(message),
      );
    });
    return overtakers.length === 0 ? [] : [heading("Overtaking before it"), list];
  }

  /**
   * @param {Step | undefined} step
   * @returns {HTMLElement[]}
   */
  #sketch(step) {
    const { label = null, group = null } = step?.sketch ?? {};
    return [
      label === null ? [] : element("p", "", isolated(label)),
      group === null ? [] : element("p", "", dot(groupColour(this.session.run, group)), `group ${isolated(group)}`),
    ].flat();
  }

  /**
   * @param {Processor} node
   * @returns {HTMLElement[]}
   */
  #node(node) {
    const { session } = this;
    const done = session.doneAt(node);
    const [before, step] = [node.steps[done - 2], node.steps[done - 1]];
    const leader =
      step?.leader === node.id
        ? "It is the leader."
        : step?.leader
          ? `It has decided for ${session.run.nameOf(step.leader)}.`
          : step?.lost
            ? "It has lost, and does not know who won."
            : "It has not decided.";
    const marks = new Map(step?.sketch.marks);
    const isOnly = session.onlyNode === node;
    const isRing = session.run.summary.shape === "ring";
    const ports = pagedList(node.ports, ({ to, weight }, port) => {
      const label = isRing ? ["next", "prev"][port] : `port ${port}`;
      const mark = session.run.marks[marks.get(port) ?? -1];
      const facts = [`${label} → ${to.shown}`, weight === 1 ? [] : `weight ${weight}`, mark ? isolated(mark) : []];
      return button("", () => session.select(to), facts.flat().join(", "));
    });
    return [
      element("h2", "", `Node ${node.shown}`),
      element("p", "", `Id ${node.id}, ${node.starts ? "an" : "not an"} initiator. ${leader}`),
      button(
        "action",
        () => session.filter(session.hiddenKinds, isOnly ? null : node),
        isOnly ? "Show all nodes" : "Show only this node",
      ),
      heading(`State after ${counted(done)} of its ${counted(node.steps.length, "step")}`),
      ...this.#sketch(step),
      step ? fieldTable(step.state, before?.state) : element("p", "", "It has taken no step yet."),
      heading("Links"),
      ports,
    ];
  }

  /**
   * @param {Message[]} chain
   * @returns {HTMLElement[]}
   */
  #message(chain) {
    const { session } = this;
    const { send, receipt, to, kind } = chain[0];
    const { passed, passedBy } = session.run.overtaking(chain[0]);
    /** @type {(verb: string, step: Step) => HTMLElement} */
    const visit = (verb, step) => {
      const go = () => {
        session.select(null);
        session.goToStep(step.index + 1);
      };
      return element("p", "", `${verb} in `, anchor(go, `step ${counted(step.index + 1)}`), ".");
    };
    return [
      element("h2", "", dot(kindColour(session.run.kinds, kind)), session.run.kinds[kind]),
      element("p", "", "From ", this.#name(send.node), " to ", this.#name(to), "."),
      visit("Sent", send),
      receipt ? visit("Received", receipt) : element("p", "wrong", "Never received."),
      heading("Fields"),
      fieldTable(this.session.run.fieldsOf(chain[0]), undefined),
      ...this.#messages("Overtakes", passed),
      ...this.#messages("Overtaken by", passedBy),
      ...this.#messages("Caused by, latest first", chain.slice(1)),
      element("p", "", "The chain begins as ", this.#name(chain[chain.length - 1].send.node), " starts."),
      ...this.#messages("Its receipt sends", receipt?.sent ?? []),
    ];
  }

  /**
   * @param {string} title
   * @param {Message[]} messages
   * @returns {HTMLElement[]}
   */
  #messages(title, messages) {
    const { kinds } = this.session.run;
    const list = pagedList(messages, (message) => {
      const route = ` ${message.send.node.shown} → ${message.to.shown}`;
      const fields = element("small", "", clipped(spelledFields(this.session.run.fieldsOf(message)), 90));
      const kind = element("b", "", isolated(kinds[message.kind]));
      return button("", () => this.session.follow(message), dot(kindColour(kinds, message.kind)), kind, route, fields);
    });
    return messages.length === 0
      ? []
      : [heading(messages.length > 1 ? `${title} (${counted(messages.length)})` : title), list];
  }

  /**
   * @param {Processor} node
   * @returns {HTMLElement}
   */
  #name(node) {
    return anchor(() => this.session.select(node), node.shown);
  }
}

/**
 * @param {string} text
 * @returns {HTMLElement}
 */
function heading(text) {
  return element("h3", "", text);
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T, index: number) => HTMLElement} entry
 * @returns {HTMLElement}
 */
function pagedList(items, entry) {
  const list = element("ol", "");
  const more = element("li", "");
  const grow = () => {
    more.remove();
    const start = list.children.length;
    list.append(
      ...items.slice(start, start + LIST_PAGE).map((item, index) => element("li", "", entry(item, start + index))),
    );
    const left = items.length - list.children.length;
    more.replaceChildren(anchor(grow, `${counted(left)} more…`));
    if (left > 0) list.append(more);
  };
  grow();
  return list;
}

/**
 * A value's fields, with those that differ from `before` marked. Records within records are opened out.
 * @param {unknown} value
 * @param {unknown} before
 * @returns {HTMLElement}
 */
function fieldTable(value, before) {
  /** @type {(value: unknown, path: string[]) => [string, string][]} */
  const rows = (value, path) => {
    const fields = isRecord(value) ? Object.entries(value) : [];
    if (fields.length === 0 || path.length === 2 || (path.length > 0 && fields.length > 12))
      return [[path.join(".") || "value", spelled(value)]];
    return fields.slice(0, 4 * LIST_PAGE).flatMap(([name, field]) => rows(field, [...path, name]));
  };
  if (value === null) return element("p", "", "None.");
  const old = new Map(rows(before, []));
  const cells = rows(value, []).flatMap(([name, text]) => {
    return [
      element("dt", "", name),
      element("dd", before !== undefined && old.get(name) !== text ? "changed" : "", text),
    ];
  });
  return element("dl", "", ...cells);
}
