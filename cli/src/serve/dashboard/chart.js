// Draws the last minute of some series as lines, with their latest values beside the title.

import { byId, fill, html, svg } from "./dom.js";

/**
 * @typedef {object} Series
 * @property {string} name
 * @property {string} tone
 * @property {(number | null)[]} values One for each second, the latest last. A null is a gap in the line.
 * @property {string} [gap] What a gap stands for.
 */

const SECONDS = 60;
const [LEFT, RIGHT, TOP, BOTTOM] = [64, 16, 10, 26];

/**
 * The least round number from `value` up whose half is round too.
 * @param {number} value
 */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 3, 4, 6, 8].find((factor) => factor * power >= value) ?? 10);
}

/**
 * The runs of values between gaps, each value with its age in seconds.
 * @param {(number | null)[]} values
 */
function runsOf(values) {
  /** @type {{age: number, value: number}[][]} */
  const runs = [[]];
  values.forEach((value, at) => {
    if (value === null) runs.push([]);
    else runs[runs.length - 1].push({ age: values.length - 1 - at, value });
  });
  return runs.filter((run) => run.length > 0);
}

/**
 * @param {string} id
 * @param {Series[]} series
 * @param {(value: number) => string} format
 * @param {number} leastTop
 */
export function drawChart(id, series, format, leastTop) {
  const { clientWidth: width, clientHeight: height } = byId(id);
  const top = roundUp(Math.max(leastTop, ...series.flatMap(({ values }) => values.map((value) => value ?? 0))));
  /** @param {number} age */
  const x = (age) => width - RIGHT - (age / SECONDS) * (width - LEFT - RIGHT);
  /** @param {number} value */
  const y = (value) => height - BOTTOM - (value / top) * (height - TOP - BOTTOM);

  const grid = [0, top / 2, top].flatMap((value) => [
    svg("path", { class: "grid", d: `M${x(SECONDS)} ${y(value)}H${x(0)}` }),
    svg("text", { x: LEFT - 8, y: y(value) + 4, "text-anchor": "end" }, format(value)),
  ]);
  const times = [
    svg("text", { x: x(SECONDS), y: height - 9 }, "a minute ago"),
    svg("text", { x: x(0), y: height - 9, "text-anchor": "end" }, "now"),
  ];
  const lines = series.flatMap(({ tone, values }) =>
    runsOf(values).flatMap((run) => {
      const line = `M${run.map(({ age, value }) => `${x(age)} ${y(value)}`).join("L")}h0`;
      const area = `${line}V${y(0)}H${x(run[0].age)}Z`;
      return [svg("path", { class: `area ${tone}`, d: area }), svg("path", { class: `line ${tone}`, d: line })];
    }),
  );
  fill(byId(id), [...grid, ...times, ...lines]);

  const latest = series.map(({ name, tone, values, gap = "–" }) => {
    const value = values.at(-1) ?? null;
    return html("li", tone, `${name} ${value === null ? gap : format(value)}`);
  });
  fill(byId(`${id}-now`), latest);
}
