// The side panel's headings, lists and tables.

import { anchor, element } from "./elements.js";
import { counted, isRecord, spelled } from "./words.js";

/** Lists grow by this many entries at a time. */
const LIST_PAGE = 50;

/**
 * @param {string} text
 * @returns {HTMLElement}
 */
export function heading(text) {
  return element("h3", "", text);
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T, index: number) => HTMLElement} entry
 * @returns {HTMLElement}
 */
export function pagedList(items, entry) {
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
export function fieldTable(value, before) {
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
