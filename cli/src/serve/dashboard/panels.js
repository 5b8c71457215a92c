// Fills in everything but the map: the figures, the cluster, the charts and the events.

import { drawChart } from "./chart.js";
import { byId, fill, html, write } from "./dom.js";
import { clock, count, describeEvent, duration, short, whole } from "./words.js";

/** @import { Activity, Mesh } from "./server.js" */

/** @param {Mesh} mesh */
export function showFigures({ nodes, leader, epoch, unfinished, counters }) {
  const [roots, leaves] = ["root", "leaf"].map((role) => nodes.filter((node) => node.role === role));
  const running = nodes.reduce((sum, node) => sum + node.running, 0);
  // A root's workers sleep, but for those that are finishing what they began as a leaf's.
  const workers = nodes.reduce((sum, node) => sum + (node.role === "root" ? node.running : node.workers), 0);
  const figures = {
    leader: leader === null ? "None" : `Node ${leader}`,
    epoch: `epoch ${epoch}`,
    nodes: whole(nodes.length),
    roles: `${count(roots.length, "root")}, ${count(leaves.length, "leaf", "leaves")}`,
    busy: whole(running),
    workers: workers > 0 ? `of ${whole(workers)}` : "no leaf: add a node",
    pending: whole(Math.max(0, unfinished - running)),
    submitted: `${whole(counters.submitted)} accepted`,
    succeeded: whole(counters.succeeded),
    failed: `${whole(counters.failed + counters.crashed + counters.timed_out)} failed`,
    recovered: whole(counters.reassigned + counters.resent),
    deaths: `${count(counters.crashes, "crash", "crashes")}, ${count(counters.kills, "kill")}`,
  };
  for (const [id, text] of Object.entries(figures)) write(byId(id), text);
}

/** @param {Mesh} mesh */
export function showCluster({ cluster }) {
  byId("cluster").hidden = cluster === undefined;
  write(byId("mesh-title"), cluster ? "This member's mesh" : "Mesh");
  if (cluster === undefined) return;
  const { name, member, members, leader, epoch, connected } = cluster;
  write(byId("cluster-title"), `Cluster ${name}: ${count(members.length, "member")}`);
  const state = leader === null ? `No leader since epoch ${epoch}` : `${leader} leads in epoch ${epoch}`;
  write(byId("cluster-state"), connected ? state : "Not connected to NATS; this is the last that was heard");
  byId("cluster-state").classList.toggle("bad", !connected);
  const items = members.map(({ id, handlers, workers, jobs }) => {
    const title = [id, ...(id === member ? ["this one"] : []), ...(id === leader ? ["leader"] : [])].join(" · ");
    const notes = [`${count(jobs, "job")} on ${count(workers, "worker")}`, handlers.join(", ")];
    return html("li", id === leader ? "leader" : "", title, ...notes.map((note) => html("span", "note", note)));
  });
  fill(byId("members"), items);
}

/** @param {Activity} activity */
export function showActivity({ samples, events }) {
  const throughput = [
    { name: "succeeded", tone: "good", values: samples.map((sample) => Math.round(sample.succeeded)) },
    { name: "failed", tone: "bad", values: samples.map((sample) => Math.round(sample.failed) || null), gap: "0" },
  ];
  drawChart("throughput", throughput, short, 10);
  const latency = [
    { name: "median", tone: "median", values: samples.map((sample) => sample.median) },
    { name: "p99", tone: "tail", values: samples.map((sample) => sample.p99) },
  ];
  drawChart("latency", latency, duration, 0.001);

  const items = events.map((happening) => {
    const [tone, text] = describeEvent(happening);
    return html("li", tone, html("span", "", text), html("time", "", clock(happening.time)));
  });
  fill(byId("events"), items);
}
