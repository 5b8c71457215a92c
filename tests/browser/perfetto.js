// Runs Perfetto's trace processor, as its user interface does in a web worker, and talks to it in its own messages.
// The fields' numbers are those of Perfetto's trace_processor.proto.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import vm from "node:vm";

const [APPEND, FINALIZE, QUERY] = [1, 2, 3];

/** @type {(number: number) => number[]} */
const varint = (number) => (number < 128 ? [number] : [(number % 128) + 128, ...varint(Math.floor(number / 128))]);

/** @type {(number: number, bytes: Uint8Array) => Buffer} */
const field = (number, bytes) =>
  Buffer.concat([Buffer.from([...varint(8 * number + 2), ...varint(bytes.length)]), bytes]);

/**
 * The first field of this number in a message that has only integers and bytes.
 * @type {(message: Buffer, wanted: number) => Buffer | undefined}
 */
function find(message, wanted) {
  let at = 0;
  /** @type {() => number} */
  const integer = () => (message[at] < 128 ? message[at++] : message[at++] - 128 + 128 * integer());
  while (at < message.length) {
    const [tag, value] = [integer(), integer()];
    if (tag === 8 * wanted + 2) return message.subarray(at, at + value);
    if (tag % 8 === 2) at += value;
  }
}

/**
 * Loads a trace, and gives a function that answers a query of one column with that column's values.
 * @type {(file: string) => Promise<(sql: string) => any[]>}
 */
export async function load(file) {
  const folder = process.env.PERFETTO_UI;
  assert.ok(folder, "PERFETTO_UI must name the folder of Perfetto's engine_bundle.js; .ci/checks/perfetto.sh sets it");
  class XMLHttpRequest {
    open(_method, name) {
      this.response = readFileSync(join(folder, name));
    }
    send() {}
  }
  const globals = { XMLHttpRequest, WorkerGlobalScope: class {}, location: { href: "file:///" }, Uint8Array };
  const worker = vm.createContext({ ...globals, console, performance, crypto, TextDecoder, URL, setTimeout });
  worker.self = worker;
  vm.runInContext(readFileSync(join(folder, "engine_bundle.js"), "utf8"), worker);
  await new Promise(setImmediate);

  const replies = [];
  const port = { postMessage: (bytes) => replies.push(bytes) };
  worker.onmessage({ data: port });
  /** @type {(method: number, ...fields: Buffer[]) => Buffer} */
  const call = (method, ...fields) => {
    port.onmessage({ data: field(1, Buffer.concat([Buffer.from([16, method]), ...fields])) });
    return find(Buffer.concat(replies.splice(0)), 1);
  };
  assert.equal(find(find(call(APPEND, field(101, readFileSync(file))), 201), 2)?.toString(), undefined);
  call(FINALIZE);
  return (sql) => {
    const asJson = `with answer(cell) as (${sql}) select json_group_array(cell) from answer`;
    const result = find(call(QUERY, field(103, field(1, Buffer.from(asJson)))), 203);
    assert.equal(find(result, 2)?.toString(), undefined);
    return JSON.parse(find(find(result, 3), 5).toString().slice(0, -1));
  };
}
