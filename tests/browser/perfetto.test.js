// What Perfetto makes of our traces. Those under tmp/ are left by the tests in tests/tests/mesh/traces.rs.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, test } from "node:test";
import { load } from "./perfetto.js";

const target = resolve(import.meta.dirname, "../..", process.env.CARGO_TARGET_DIR ?? "target");
const folder = mkdtempSync(join(tmpdir(), "rootmesh-"));
after(() => rmSync(folder, { recursive: true }));

const ERRORS = "select name from stats where value > 0 and severity != 'info'";
/** @type {(key: string) => string} */
const argument = (key) => `extract_arg(slice.arg_set_id, 'args.${key}')`;

/** @type {(file: string) => Promise<(sql: string) => any[]>} */
async function loadWhole(file) {
  const query = await load(file);
  const spans = JSON.parse(readFileSync(file, "utf8")).traceEvents.filter(({ ph }) => "Xbi".includes(ph));
  assert.deepEqual(query(ERRORS), []);
  assert.deepEqual(query("select count(*) from slice where dur >= 0"), [spans.length]);
  assert.deepEqual(query("select name from slice where category = 'job' and depth > 1"), []);
  return query;
}

test("every attempt of a chaos run is on its worker's track", async () => {
  const lines = Array.from({ length: 300 }, (_, index) => String(index + 1));
  // Every tenth line crashes once.
  const script = 'echo "$1" >>starts; case $1 in *0) mkdir "$1" 2>&- && kill -KILL $$;; esac; sleep 0.02';
  const flags = "run --chaos --workers 4 --trace trace.json --stats stats.json -- sh -c".split(" ");
  const options = { cwd: folder, input: lines.join("\n") };
  const run = spawnSync(join(target, "debug/rootmesh"), [...flags, script, "sh"], options);
  assert.equal(run.status, 0, String(run.stderr));
  const stats = JSON.parse(readFileSync(join(folder, "stats.json"), "utf8"));
  const query = await loadWhole(join(folder, "trace.json"));

  const onWorkers = `from slice join thread_track on track_id = thread_track.id join thread using (utid)
    where category = 'attempt' and depth = 0 and thread.name glob 'node ' || ${argument("node")} || ', worker *'`;
  const jobs = (condition) => query(`select ${argument("job")} ${onWorkers} and ${condition}`);
  const ended = (outcome) => jobs(`${argument("outcome")} = '${outcome}'`);
  assert.deepEqual(ended("succeeded").sort(), lines.toSorted());
  assert.equal(ended("crashed").length, stats.retried);
  assert.ok(stats.retried > 0);
  assert.ok(ended("lost").length > 0);
  // The commands' own account. An attempt may be lost before its command starts, so there may be more.
  const attempts = jobs("true");
  for (const line of readFileSync(join(folder, "starts"), "utf8").trim().split("\n")) {
    assert.ok(attempts.includes(line), `an attempt of job ${line} is missing`);
    attempts.splice(attempts.indexOf(line), 1);
  }

  const count = (pattern) => query(`select count(*) from slice where name glob '${pattern}'`)[0];
  assert.equal(count("attempt * on node *"), jobs("true").length);
  assert.equal(count("node * crashed"), stats.crashes);
  assert.ok(count("node * elected") >= 2);
  assert.ok(count("node * joined as *") > stats.crashes);
});

test("async attempts, a stuck job and a file that has dropped its older half load too", async () => {
  const outcomes = `select ${argument("outcome")} from slice where category = 'attempt' order by ts`;
  const [futures, stuck, full] = ["async", "stuck", "full"].map((name) => join(target, `tmp/${name}.trace.json`));
  const query = await loadWhole(futures);
  assert.deepEqual(query(outcomes), ["failed", "succeeded"]);
  assert.deepEqual(query("select distinct name from slice where category = 'attempt'"), ['a "name"\n\\']);
  assert.deepEqual((await loadWhole(stuck))(outcomes), ["shut_down"]);
  assert.ok((await loadWhole(full))(outcomes).length > 100);
});

test("a faulty trace does show an import error", async () => {
  const file = join(folder, "faulty.json");
  writeFileSync(file, JSON.stringify({ traceEvents: [{ name: "no id", cat: "job", ph: "b", ts: 1, pid: 1, tid: 1 }] }));
  assert.notDeepEqual((await load(file))(ERRORS), []);
});
