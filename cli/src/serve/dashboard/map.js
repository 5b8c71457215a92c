// Draws the roots with their leaves. A node keeps its element, so it glides to a new place and keeps the focus.

import { byId, fill, set, svg, write } from "./dom.js";
import { layOut } from "./layout.js";
import { describeNode, short } from "./words.js";

/** @import { Point } from "./layout.js" */
/** @import { Mesh, MeshNode } from "./server.js" */

/** Of the halo that shows the selection, of the node itself, and of its gauge. */
const ROOT_RADII = [28, 18, 22];
const LEAF_RADII = [21, 14, 14];

class Mark {
  /** @param {number} id */
  constructor(id) {
    this.title = svg("title", {});
    this.gauge = svg("circle", { class: "gauge", pathLength: 100 });
    this.pending = svg("text", { x: 12, y: -13 });
    const pill = svg("rect", { x: 1, y: -19, width: 22, height: 12, rx: 6 });
    this.badge = svg("g", { class: "badge" }, pill, this.pending);
    this.circles = [svg("circle", { class: "halo" }), svg("circle", { class: "body" }), this.gauge];
    const label = svg("text", {}, String(id));
    this.element = svg("g", { role: "option", "data-id": id }, this.title, ...this.circles, label, this.badge);
    this.link = svg("path", {});
  }

  /**
   * @param {MeshNode} node
   * @param {Mesh} mesh
   * @param {Point} at
   * @param {Point} linkedTo
   */
  draw(node, mesh, at, linkedTo) {
    const classes = ["node", node.role, node.hungry ? "hungry" : "", node.id === mesh.leader ? "leader" : ""];
    set(this.element, { class: classes.join(" ") });
    this.element.style.transform = `translate(${at.x}px, ${at.y}px)`;
    set(this.link, { d: `M${linkedTo.x} ${linkedTo.y}L${at.x} ${at.y}` });
    this.circles.forEach((circle, n) => set(circle, { r: (node.role === "root" ? ROOT_RADII : LEAF_RADII)[n] }));
    const busy = node.role === "root" ? 100 : (100 * node.running) / Math.max(node.workers, 1);
    set(this.gauge, { "stroke-dasharray": `${busy} 100` });
    set(this.badge, { visibility: node.pending > 0 ? "visible" : "hidden" });
    write(this.pending, short(node.pending < 1000 ? node.pending : Math.round(node.pending / 1000) * 1000));
    write(this.title, describeNode(node, mesh));
  }
}

export class MeshMap {
  /** @type {Map<number, Mark>} */
  #marks = new Map();
  /** @type {number[][]} Each family's ids, root first. */
  #order = [];
  /** @type {number | null} */
  selected = null;

  /** @param {() => void} onSelect */
  constructor(onSelect) {
    // On the SVG element itself, a listener for focus would make Chromium stop there on Tab.
    byId("canvas").addEventListener("focusin", ({ target }) => {
      const id = /** @type {Element} */ (target).getAttribute("data-id");
      if (id === null) return;
      this.selected = Number(id);
      this.#showSelection();
      onSelect();
    });
    byId("canvas").addEventListener("keydown", (event) => {
      const next = this.#marks.get(this.#neighbour(event.key) ?? 0);
      if (next === undefined || event.altKey) return;
      event.preventDefault();
      next.element.focus();
    });
  }

  /** @param {Mesh} mesh */
  draw(mesh) {
    const { families, width, height } = layOut(mesh.nodes, Math.max(byId("canvas").clientWidth, 100));
    set(byId("map"), { viewBox: `0 0 ${width} ${height}` });
    const captions = families.flatMap(({ root, leaves, points, centre, radius }) => {
      if (root) this.#markOf(root.id).draw(root, mesh, centre, centre);
      leaves.forEach((leaf, seat) => {
        const at = { x: centre.x + points[seat].x, y: centre.y + points[seat].y };
        this.#markOf(leaf.id).draw(leaf, mesh, at, root ? centre : at);
      });
      const state = root ? (root.hungry ? "hungry" : "saturated") : "without a root";
      const caption = root?.id === mesh.leader ? `leader, ${state}` : state;
      const text = svg("text", { x: centre.x, y: centre.y + radius + 10 }, caption);
      return [svg("circle", { cx: centre.x, cy: centre.y, r: radius }), text];
    });
    fill(byId("captions"), captions);
    this.#order = families.map(({ root, leaves }) => [...(root ? [root] : []), ...leaves].map((node) => node.id));
    this.#forgetAllBut(new Set(mesh.nodes.map((node) => node.id)));
    this.#showSelection();
  }

  /** Where the keyboard goes when the selected node is gone. */
  focus() {
    this.#marks.get(this.#order[0]?.[0])?.element.focus();
  }

  /** @param {number} id */
  #markOf(id) {
    let mark = this.#marks.get(id);
    if (mark === undefined) {
      this.#marks.set(id, (mark = new Mark(id)));
      byId("marks").append(mark.element);
      byId("links").append(mark.link);
    }
    return mark;
  }

  /** @param {Set<number>} living */
  #forgetAllBut(living) {
    for (const [id, { element, link }] of this.#marks) {
      if (living.has(id)) continue;
      if (id === this.selected) this.selected = null;
      this.#marks.delete(id);
      element.remove();
      link.remove();
    }
  }

  /** The whole map is one stop for the Tab key. */
  #showSelection() {
    const stop = this.selected ?? this.#order[0]?.[0];
    for (const [id, { element }] of this.#marks) {
      set(element, { tabindex: id === stop ? 0 : -1, "aria-selected": id === this.selected });
    }
  }

  /**
   * Left and right go through all nodes, and up and down through the roots.
   * @param {string} key
   */
  #neighbour(key) {
    const [all, selected] = [this.#order.flat(), this.selected ?? 0];
    const [at, family] = [all.indexOf(selected), this.#order.findIndex((ids) => ids.includes(selected))];
    /** @type {Record<string, number | undefined>} */
    const neighbours = {
      ArrowRight: all[(at + 1) % all.length],
      ArrowLeft: all.at(at - 1),
      ArrowDown: this.#order[(family + 1) % this.#order.length]?.[0],
      ArrowUp: this.#order.at(family - 1)?.[0],
      Home: all[0],
      End: all.at(-1),
    };
    return neighbours[key];
  }
}
