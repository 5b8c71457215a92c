// Tells in words what the selection is, or else what the last step did.

import { anchor, button, byId, dot, element, kindColour } from "./elements.js";
import { standingAfter } from "./history.js";
import { fieldTable, heading, pagedList } from "./lists.js";
import { groupColour } from "./sketch.js";
import { chronicle, circumstances, coinsAndTimers, consequences, mishap, prompting, whereLost } from "./story.js";
import { clipped, counted, isolated, spelledFields } from "./words.js";

/**
 * @import { Message, Processor, Step } from "./run.js"
 * @import { Session } from "./session.js"
 */

const KEYS = [
  ["← →", "step; with Shift, by ten"],
  ["P N", "previous, next fault or leader"],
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
      ...chronicle(this.session),
      heading("Keys"),
      element("div", "keys", ...keys, "Click or tap a node or a message. Scroll or pinch to zoom, drag to move."),
    ];
    if (!step) return [element("h2", "", "Before the first step"), ...help];
    const { run } = this.session;
    const violation = step === run.fatalStep && run.violation;
    const earlier = violation ? run.overtakers.filter(({ receipt }) => receipt && receipt.index < step.index) : [];
    const title = element("h2", "", `Step ${counted(step.index + 1)}`);
    const verdict = violation ? [element("p", "wrong", violation)] : [];
    if (!step.acts) {
      const lost = this.#messages("Lost", step.received ? [step.received] : []);
      return [title, element("p", "", `${mishap(run, step)}.`), ...verdict, ...lost, ...help];
    }
    const before = step.node.steps[this.session.doneAt(step.node) - 2];
    const does = step.received ? [" receives a message from ", this.#name(step.received.send.node)] : [prompting(step)];
    return [
      title,
      element("p", "", "Node ", this.#name(step.node), ...does, `${consequences(run, step, before)}.`),
      ...(step.received?.overtook ? [element("p", "", this.#overtakes(step.received), ".")] : []),
      ...verdict,
      ...this.#messages("Receives", step.received ? [step.received] : []),
      ...this.#messages("Overtakes", step.received?.overtook ? run.overtaking(step.received).passed : []),
      ...this.#messages("Sends", step.sent),
      ...coinsAndTimers(step),
      ...this.#overtakings(earlier),
      heading("State after it"),
      ...this.#state(step, before),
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
   * @param {Step | undefined} before
   * @returns {HTMLElement[]}
   */
  #state(step, before) {
    if (!step) return [element("p", "", "It has taken no step yet.")];
    if (standingAfter(step) === "down") return [element("p", "", "The crash has taken its state and its timers.")];
    const { label, group } = step.sketch;
    return [
      label === null ? [] : element("p", "", isolated(label)),
      group === null ? [] : element("p", "", dot(groupColour(this.session.run, group)), `group ${isolated(group)}`),
      fieldTable(step.state, before?.state ?? undefined),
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
    const standing = {
      leader: "It is the leader.",
      decided: `It has decided for ${session.run.nameOf(step?.leader ?? "")}.`,
      lost: "It has lost, and does not know who won.",
      open: "It has not decided.",
      down: "It is down.",
    }[standingAfter(step)];
    const term = step?.term ? ` It is in term ${step.term}.` : "";
    const id = `Id ${node.id}${session.run.summary.anonymous ? " (unknown to it)" : ""}`;
    const marks = new Map(step?.sketch.marks);
    const isOnly = session.onlyNode === node;
    const ports = pagedList(node.ports, ({ to, weight }, port) => {
      const label = session.run.isRing ? ["next", "prev"][port] : `port ${port}`;
      const mark = session.run.marks[marks.get(port) ?? -1];
      const facts = [`${label} → ${to.shown}`, weight === 1 ? [] : `weight ${weight}`, mark ? isolated(mark) : []];
      return button("", () => session.select(to), facts.flat().join(", "));
    });
    return [
      element("h2", "", `Node ${node.shown}`),
      element("p", "", `${id}, ${node.starts ? "an" : "not an"} initiator. ${standing}${term}`),
      button(
        "action",
        () => session.filter(session.hiddenKinds, isOnly ? null : node),
        isOnly ? "Show all nodes" : "Show only this node",
      ),
      ...circumstances(session, node),
      heading(`State after ${counted(done)} of its ${counted(node.steps.length, "step")}`),
      ...this.#state(step, before),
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
    const first = chain[chain.length - 1].send;
    const unreceived = session.run.summary.reelects
      ? element("p", "", "Still on its way at the end.")
      : element("p", "wrong", "Never received.");
    return [
      element("h2", "", dot(kindColour(session.run.kinds, kind)), session.run.kinds[kind]),
      element("p", "", "From ", this.#name(send.node), " to ", this.#name(to), "."),
      visit("Sent", send),
      receipt ? visit(receipt.acts ? "Received" : `Lost ${whereLost(receipt)},`, receipt) : unreceived,
      heading("Fields"),
      fieldTable(this.session.run.fieldsOf(chain[0]), undefined),
      ...this.#messages("Overtakes", passed),
      ...this.#messages("Overtaken by", passedBy),
      ...this.#messages("Caused by, latest first", chain.slice(1)),
      element("p", "", "The chain begins as ", this.#name(first.node), `${prompting(first)}.`),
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
