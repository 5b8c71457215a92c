// What lasts from one step to a later one: timers, partitions, and each node's standing.

/**
 * @import { Processor, Step } from "./run.js"
 *
 * @typedef {object} Timer
 * @property {string} name
 * @property {number} ticks
 * @property {Step} set
 *
 * @typedef {object} Partition
 * @property {Set<Processor>} side The nodes that are cut off from the rest.
 * @property {Step} from
 * @property {Step | null} to
 *
 * @typedef {object} Spell A node's steps between two changes of its standing or term.
 * @property {"open" | "lost" | "decided" | "leader" | "down"} standing
 * @property {Step} from
 * @property {Step | null} to
 */

/** @type {Timer[]} */
const NO_TIMERS = [];

/**
 * The timers that are set at a node once it has taken `step`.
 * @param {Step} step
 * @param {Step | undefined} before The node's step before it.
 * @returns {Timer[]}
 */
export function timersAfter(step, before) {
  const { event, timerChanges } = step;
  const kept = event?.kind === "crash" ? NO_TIMERS : (before?.timers ?? NO_TIMERS);
  if (!event && timerChanges.length === 0) return kept;
  const ended = new Set([event?.timer, ...timerChanges.map(({ name }) => name)]);
  const set = timerChanges.flatMap(({ name, ticks }) => (ticks === null ? [] : { name, ticks, set: step }));
  return [...kept.filter(({ name }) => !ended.has(name)), ...set];
}

/**
 * In the checker, a time-out is early if a message is on its way, or if another timer ends sooner. Its traces have no
 * times: the clock moves only to the end of a timer that is not early.
 * @param {Step[]} steps
 */
export function markEarlyTimeouts(steps) {
  /** @type {Map<Processor, Timer[]>} */
  const running = new Map();
  /** @type {number[]} */
  const clock = [];
  /** @type {(timer: Timer) => number} */
  const end = ({ set, ticks }) => clock[set.index] + ticks;
  let [inFlight, now] = [0, 0];
  for (const step of steps) {
    const timer = running.get(step.node)?.find(({ name }) => name === step.event?.timer);
    if (timer) {
      step.early = inFlight > 0 || [...running.values()].flat().some((other) => end(other) < end(timer));
      if (!step.early) now = end(timer);
    }
    clock[step.index] = now;
    if (step.acts) running.set(step.node, step.timers);
    inFlight += step.sent.length - (step.received ? 1 : 0);
  }
}

/**
 * @param {Step | undefined} step
 * @returns {Spell["standing"]}
 */
export function standingAfter(step) {
  if (step?.event?.kind === "crash") return "down";
  if (step?.leader) return step.leader === step.node.id ? "leader" : "decided";
  return step?.lost ? "lost" : "open";
}

/**
 * @param {Processor} node
 * @returns {Spell[]}
 */
export function spellsOf({ steps }) {
  /** @type {Spell[]} */
  const spells = [];
  for (const step of steps) {
    const [last, standing] = [spells.at(-1), standingAfter(step)];
    if (last?.standing === standing && last.from.term === step.term) continue;
    if (last) last.to = step;
    spells.push({ standing, from: step, to: null });
  }
  return spells;
}

/**
 * @param {Step[]} steps
 * @param {Processor[]} nodes
 * @returns {Partition[]}
 */
export function partitionsIn(steps, nodes) {
  /** @type {Partition[]} */
  const partitions = [];
  for (const step of steps) {
    if (!step.event?.side) continue;
    const side = new Set(step.event.side.map((position) => nodes[position]));
    /** @type {(partition: Partition) => boolean} */
    const isHealed = (open) => !open.to && open.side.size === side.size && [...side].every((n) => open.side.has(n));
    if (step.event.kind === "partition") partitions.push({ side, from: step, to: null });
    else Object.assign(partitions.find(isHealed) ?? {}, { to: step });
  }
  return partitions;
}

/**
 * Whether a partition or a spell holds once `done` steps have happened.
 * @param {{from: Step, to: Step | null}} stretch
 * @param {number} done
 * @returns {boolean}
 */
export function holdsAfter({ from, to }, done) {
  return from.index < done && (to?.index ?? Infinity) >= done;
}
