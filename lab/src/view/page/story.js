// Tells in words of timers, coins, faults and terms, for the side panel.

import { anchor, button, element } from "./elements.js";
import { holdsAfter } from "./history.js";
import { heading, pagedList } from "./lists.js";
import { counted, isolated } from "./words.js";

/**
 * @import { Processor, Run, Step } from "./run.js"
 * @import { Session } from "./session.js"
 */

const MOST_NAMES = 12;
const LOSS_CAUSES = new Map([
  ["chance", "on its link"],
  ["down", "as its receiver is down"],
  ["partition", "at a partition"],
]);

/**
 * @param {Step} loss
 * @returns {string}
 */
export function whereLost({ event }) {
  return LOSS_CAUSES.get(event?.cause ?? "") ?? "on its way";
}

/**
 * @param {Processor[]} nodes
 * @returns {string}
 */
function listedNames(nodes) {
  const names = nodes.slice(0, MOST_NAMES).map(({ shown }) => shown);
  return names.join(", ") + (nodes.length > MOST_NAMES ? ` and ${counted(nodes.length - MOST_NAMES)} more` : "");
}

/**
 * What a node does in a step in which it receives nothing, to follow its name.
 * @param {Step} step
 * @returns {string}
 */
export function prompting({ event, early }) {
  if (event?.kind === "timeout") return ` times out ${early ? "early " : ""}on ${isolated(event.timer ?? "")}`;
  return event?.kind === "crash" ? " crashes" : event?.kind === "restart" ? " restarts" : " starts";
}

/**
 * A fault, as a sentence without its stop.
 * @param {Run} run
 * @param {Step} step
 * @returns {string}
 */
export function mishap(run, step) {
  const { event, node, received } = step;
  if (received) return `A message from ${received.send.node.shown} to ${node.shown} is lost ${whereLost(step)}`;
  if (!event?.side) return `Node ${node.shown}${prompting(step)}`;
  const side = listedNames(event.side.map((position) => run.nodes[position]));
  return event.kind === "heal" ? `The partition of ${side} heals` : `A partition cuts off ${side}`;
}

/**
 * How a step changed its node's term and decision, to end the sentence that says what prompted it.
 * @param {Run} run
 * @param {Step} step
 * @param {Step | undefined} before
 * @returns {string}
 */
export function consequences(run, { node, event, term, leader, lost }, before) {
  if (event?.kind === "crash") return before?.leader === node.id ? " while it leads" : "";
  const isNewTerm = term !== null && term !== (before?.term ?? "0");
  const changes = isNewTerm ? [`enters term ${term}`] : [];
  if (leader !== null && (isNewTerm || leader !== before?.leader)) {
    changes.push(leader === node.id ? "becomes the leader" : `decides for ${run.nameOf(leader)}`);
  } else if (lost && !before?.lost) changes.push("has lost");
  else if (leader === null && before?.leader) {
    changes.push(before.leader === node.id ? "stops leading" : `gives up on ${run.nameOf(before.leader)}`);
  }
  return changes.map((change, index) => `${index === changes.length - 1 ? " and" : ","} ${change}`).join("");
}

/**
 * @param {string} title
 * @param {string[]} lines
 * @returns {HTMLElement[]}
 */
function section(title, lines) {
  return lines.length === 0 ? [] : [heading(title), pagedList(lines, (line) => element("p", "", line))];
}

/**
 * @param {Step} step
 * @returns {HTMLElement[]}
 */
export function coinsAndTimers({ coins, timerChanges }) {
  const draws = coins.map(({ value, of }) => `Draws ${value}, from 0 to ${of - 1}`);
  const changes = timerChanges.map(({ name, ticks }) => {
    return ticks === null ? `Cancels ${isolated(name)}` : `Sets ${isolated(name)} to ${counted(ticks, "tick")}`;
  });
  return [...section("Coins", draws), ...section("Timers", changes)];
}

/**
 * The partitions that a node is in, and its running timers.
 * @param {Session} session
 * @param {Processor} node
 * @returns {HTMLElement[]}
 */
export function circumstances(session, node) {
  const { run } = session;
  const cuts = session.partitions.map(({ side }) => {
    return `It is cut off from ${listedNames(run.nodes.filter((other) => side.has(other) !== side.has(node)))}.`;
  });
  const timers = (session.stepAt(node)?.timers ?? []).map((timer) => {
    const [due, number] = [run.dueAt(timer), timer.set.index + 1];
    const ends = due === null ? "" : `, due at tick ${counted(due)}`;
    const step = anchor(() => session.goToStep(number), `step ${counted(number)}`);
    return element("p", "", `${isolated(timer.name)}: ${counted(timer.ticks, "tick")} from `, step, ends);
  });
  return [...cuts.map((cut) => element("p", "", cut)), ...(timers.length > 0 ? [heading("Timers"), ...timers] : [])];
}

/**
 * The run's leaders and faults, each of which leads to its step.
 * @param {Session} session
 * @returns {HTMLElement[]}
 */
export function chronicle(session) {
  const { run, done } = session;
  /** @type {(step: Step) => string} */
  const when = ({ time, index }) => (run.clock === "tick" ? `tick ${counted(time)}` : `step ${counted(index + 1)}`);
  /** @type {(step: Step, isPresent: boolean, text: string, note: string) => HTMLElement} */
  const entry = (step, isPresent, text, note) => {
    const go = () => session.goToStep(step.index + 1);
    return button(isPresent ? "present" : "", go, text, element("small", "", note));
  };
  const reigns = pagedList(run.reigns, (reign) => {
    const { from, to } = reign;
    const text = `${from.term === null ? "" : `Term ${from.term}: `}${from.node.shown} leads`;
    return entry(from, holdsAfter(reign, done), text, `from ${when(from)}${to ? ` to ${when(to)}` : ""}`);
  });
  const faults = pagedList(run.faults, (step) => entry(step, step.index + 1 === done, mishap(run, step), when(step)));
  return [
    ...(run.reigns.length > 0 ? [heading(run.summary.terms ? "Terms" : "Leaders"), reigns] : []),
    ...(run.faults.length > 0 ? [heading("Faults"), faults] : []),
  ];
}
