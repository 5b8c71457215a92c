//! Each job's way through the mesh, as a stream of events and in a file.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rootmesh_core::{Builder, Error, JobError, JobEvents, JobId, JobStep, Mesh, NodeId, Task, TaskError};
use serde_json::{Value, json};

use crate::support::*;

/// The steps of `job`, once its mesh has shut down.
fn way_of(job: JobId, events: JobEvents) -> Vec<Value> {
    events.filter(|event| event.job == job).map(|event| json!(event.step)).collect()
}

fn names(way: &[Value]) -> Vec<&str> {
    way.iter().map(|step| step["step"].as_str().unwrap()).collect()
}

/// The file stays, for `.ci/checks/perfetto.sh` to load.
fn traced(builder: Builder, name: &str) -> (Mesh, PathBuf) {
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.trace.json"));
    (builder.trace(&file).start().unwrap(), file)
}

fn records(file: &Path) -> Vec<Value> {
    let trace: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    trace["traceEvents"].as_array().unwrap().clone()
}

/// Each attempt's kind of record, number and outcome, in the order that they began.
fn attempts(records: &[Value]) -> Vec<Value> {
    let mut found: Vec<_> = records.iter().filter(|record| record["cat"] == "attempt" && record["ph"] != "e").collect();
    found.sort_by(|a, b| a["ts"].as_f64().partial_cmp(&b["ts"].as_f64()).unwrap());
    found.iter().map(|record| json!([record["ph"], record["args"]["attempt"], record["args"]["outcome"]])).collect()
}

#[test]
fn a_listener_hears_each_step_of_a_job_in_its_order() {
    let mesh = one_worker().start().unwrap();
    drop(mesh.job_events());
    outcome(mesh.submit_fn(|_| "unheard").unwrap()).unwrap();
    let events = mesh.job_events();
    let ticket = mesh.submit_fn(|job| job.fail_as(TaskError::new("no luck"))).unwrap();
    let id = ticket.id();
    assert_eq!(outcome(ticket), Err(JobError::failed("no luck")));
    mesh.shutdown();
    let mut way = way_of(id, events);
    assert_eq!(way[1], json!({ "step": "routed", "root": 1, "leaf": 2 }));
    assert_eq!(way[2], json!({ "step": "started", "attempt": 1, "node": 2, "worker": 1 }));
    assert_eq!(way[way.len() - 2]["error"]["message"], "no luck");
    let retry = ["started", "retrying", "routed", "returned"];
    assert_eq!(names(&way.split_off(2)), [&retry[..], &retry, &["started", "finished", "returned"]].concat());
}

#[test]
fn a_listener_hears_of_jobs_that_are_parked_resent_and_stolen() {
    let (mesh, gate) = (shaped(2, 1, 2).resend_after(MOMENT).start().unwrap(), Gate::new());
    let events = mesh.job_events();
    let until = |wanted: fn(&JobStep) -> bool| while !wanted(&events.next_within(PATIENCE).unwrap().step) {};
    let _first = gate.occupy(&mesh);
    mesh.kill_many(&[NodeId(1), NodeId(2)]).unwrap();
    until(|step| matches!(step, JobStep::Resent { from: NodeId(2), .. }));
    until(|step| *step == JobStep::Parked);
    (0..2).for_each(|_| _ = mesh.add_node().unwrap());
    gate.arrival();
    let _behind = mesh.submit_fn(|_| ()).unwrap();
    mesh.add_node().unwrap();
    until(|step| matches!(step, JobStep::Stolen { from: NodeId(4), to: NodeId(5), .. }));
}

#[test]
fn a_listener_that_falls_behind_is_told_how_much_it_missed() {
    let mesh = one_worker().handler("echo", echo).start().unwrap();
    let mut events = mesh.job_events();
    mesh.submit_batch("echo", vec![""; 14_000]).unwrap().into_iter().for_each(|ticket| _ = outcome(ticket));
    mesh.shutdown();
    assert_eq!((events.by_ref().count(), events.missed()), (65_536, 5 * 14_000 - 65_536));
}

#[test]
fn the_file_shows_a_lost_attempt_the_death_and_the_election() {
    let (mesh, file) = traced(one_worker().elect_with(rootmesh_algorithms::ChangRoberts), "lost");
    let gate = Gate::new();
    mesh.wait_for_leader(PATIENCE).unwrap();
    let (ticket, node) = gate.occupy(&mesh);
    mesh.crash(node).unwrap();
    gate.arrival();
    gate.open();
    outcome(ticket).unwrap();
    mesh.shutdown();
    let records = records(&file);
    assert_eq!(attempts(&records), [json!(["X", 1, "lost"]), json!(["X", 1, "succeeded"])]);
    let named = |name: &str| records.iter().any(|record| record["name"] == name || record["args"]["name"] == name);
    for name in
        ["node 2 joined as leaf", "node 2 crashed", "node 1 elected", "reassigned from node 2", "node 2, worker 2"]
    {
        assert!(named(name), "{name}");
    }
}

#[test]
fn async_attempts_are_spans_of_their_own_and_any_name_stays_text() {
    const ODD: Task<(), ()> = Task::new("a \"name\"\n\\");
    let task = ODD
        .run_async(|(), job| async move { if job.attempt() == 1 { Err(TaskError::new("\u{0}\"")) } else { Ok(()) } });
    let builder = one_worker().task(task).spawner(|future| drop(std::thread::spawn(|| block_on(future))));
    let (mesh, file) = traced(builder, "async");
    mesh.job(ODD, &()).submit().unwrap().wait().unwrap();
    mesh.shutdown();
    let records = records(&file);
    assert_eq!(attempts(&records), [json!(["b", 1, "failed"]), json!(["b", 2, "succeeded"])]);
    assert!(records.iter().any(|record| record["name"] == ODD.name() && record["args"]["error"] == "\u{0}\""));
}

#[test]
fn a_full_file_keeps_the_newest_jobs_whole_with_the_names_of_their_tracks() {
    const JOBS: usize = 3000;
    let (mesh, file) = traced(one_worker().handler("echo", echo).max_trace_bytes(1 << 20), "full");
    mesh.submit_batch("echo", vec![""; JOBS]).unwrap().into_iter().for_each(|ticket| _ = outcome(ticket));
    mesh.shutdown();
    assert!((500_000..=1 << 20).contains(&file.metadata().unwrap().len()));
    let records = records(&file);
    let jobs: BTreeSet<usize> =
        records.iter().filter_map(|record| record["args"]["job"].as_str()?.parse().ok()).collect();
    assert!(!jobs.contains(&1));
    assert!(jobs.iter().copied().eq(JOBS + 1 - jobs.len()..=JOBS));
    let count = |kind: &str| records.iter().filter(|record| record["ph"] == kind).count();
    assert_eq!(count("b"), count("e"));
    let first_of_worker = records.iter().find(|record| record["tid"] == 11).unwrap();
    assert_eq!(first_of_worker["args"]["name"], "node 2, worker 1");
}

#[test]
fn a_job_that_never_returns_is_in_the_file_all_the_same() {
    let ((mesh, file), gate) = (traced(one_worker().abandon_after(MOMENT), "stuck"), Gate::new());
    let _stuck = gate.occupy(&mesh);
    mesh.shutdown();
    assert_eq!(attempts(&records(&file)), [json!(["X", 1, "shut_down"])]);
}

#[test]
fn a_trace_that_cannot_be_written_is_refused_with_the_cause() {
    let no_folder = if cfg!(windows) { "(os error 3)" } else { "No such file" };
    let device = cfg!(unix).then_some(("/dev/null", "regular file"));
    for (file, cause) in [("/no/such/folder/trace.json", no_folder)].into_iter().chain(device) {
        let refusal = one_worker().trace(file).start().unwrap_err().to_string();
        assert!(refusal.contains(file), "{refusal}");
        assert!(refusal.contains(cause), "{refusal}");
    }
    assert!(matches!(one_worker().max_trace_bytes(9).start(), Err(Error::BadSetting { name: "max_trace_bytes", .. })));
}
