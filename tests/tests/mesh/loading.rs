//! Worker processes that are slow to load, and those that workers share.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::Barrier;

use crossbeam_channel::{Receiver, Sender, unbounded};
use rootmesh_core::{Handler, JobError, Mesh, Program, Role};
use tempfile::TempDir;

use crate::processes::{ask, script, start, unruly};
use crate::support::*;

/// Workers that load until they are told to finish.
struct Slow(TempDir);

impl Slow {
    fn new() -> Slow {
        Slow(tempfile::tempdir().unwrap())
    }

    fn program(&self) -> Program {
        unruly().args(["loaded"]).current_dir(self.0.path())
    }

    /// The ids of those that have started, once one has.
    fn started(&self) -> Vec<String> {
        let read = || std::fs::read_to_string(self.0.path().join("starts")).unwrap_or_default();
        eventually("one started", || read().ends_with('\n'));
        read().lines().map(str::to_owned).collect()
    }

    fn finish(&self) {
        std::fs::write(self.0.path().join("loaded"), "").unwrap();
    }
}

fn three_workers(program: Program) -> Mesh {
    shaped(4, 1, 3).add_handler("child", Handler::process(program)).start().unwrap()
}

/// Is disconnected once the threads of all these workers have ended.
fn watch_threads(mesh: &Mesh, workers: usize) -> Receiver<()> {
    thread_local!(static ALIVE: Cell<Option<Sender<()>>> = const { Cell::new(None) });
    let ((alive, watch), all) = (unbounded(), Barrier::new(workers));
    mesh.for_each(0..workers, move |_| (ALIVE.set(Some(alive.clone())), all.wait()).0).unwrap();
    watch
}

#[test]
fn loading_is_not_charged_to_a_jobs_timeout() {
    let (slow, timeout) = (Slow::new(), 200 * MOMENT);
    let mesh = start(slow.program());
    let ticket = mesh.with(options().timeout(timeout).attempts(1)).submit("child", "well").unwrap();
    slow.started();
    // Alarms ring in their order, so by the end of this job the other's time would be up.
    let later = mesh.with(options().deadline(timeout)).submit_fn(|_| ()).unwrap();
    assert_eq!(outcome(later), Err(JobError::TimedOut));
    slow.finish();
    assert_eq!(outcome(ticket), Ok(b"well".to_vec()));
}

#[test]
fn a_child_goes_on_loading_when_its_jobs_end_and_never_sees_them() {
    let slow = Slow::new();
    let mesh = start(slow.program());
    let first = mesh.submit("child", "exit").unwrap();
    let started = slow.started();
    first.cancel();
    assert_eq!(ask(&mesh.with(options().deadline(10 * MOMENT)), vec![0; 1 << 20]), Err(JobError::TimedOut));
    outcome(mesh.submit_fn(|_| "the worker is free").unwrap()).unwrap();
    slow.finish();
    assert_eq!(ask(&mesh, "pid").unwrap(), started[0]);
}

#[test]
fn a_child_that_does_not_load_in_time_is_killed_and_the_error_names_the_setting() {
    let mesh = start(script("echo still loading >&2; sleep 1000").start_timeout(10 * MOMENT));
    let error = ask(&mesh.with(options().attempts(1)), "").unwrap_err();
    assert!(matches!(error, JobError::Crashed { .. }), "{error}");
    assert!(error.to_string().contains("raise `start_timeout`"), "{error}");
}

#[test]
fn workers_share_as_many_children_as_processes_allows() {
    for processes in [1, 2] {
        let mesh = three_workers(unruly().processes(processes));
        let tickets = mesh.submit_batch("child", ["pid"; 300]).unwrap();
        let pids: BTreeSet<_> = tickets.into_iter().map(|ticket| outcome(ticket).unwrap()).collect();
        assert!(pids.len() <= processes, "{pids:?}");
        mesh.shutdown();
        assert!(pids.iter().all(|pid| is_dead(str::from_utf8(pid).unwrap())));
    }
}

#[test]
fn jobs_that_wait_for_a_shared_child_hold_no_worker() {
    let slow = Slow::new();
    let mesh = three_workers(slow.program().processes(1));
    let _waiting = mesh.submit_batch("child", [""; 10]).unwrap();
    let started = slow.started();
    assert_eq!(outcome(mesh.submit_fn(|_| "free").unwrap()), Ok("free"));
    mesh.shutdown();
    assert_eq!(slow.started(), started);
    assert!(is_dead(&started[0]));
}

#[test]
fn a_shared_child_outlives_the_nodes_while_it_loads_or_is_idle_and_is_replaced_after_a_crash() {
    let slow = Slow::new();
    let mesh = three_workers(slow.program().processes(1));
    let crash_leaves = || {
        let leaves = settled(&mesh).nodes.into_iter().filter(|node| node.role == Role::Leaf);
        leaves.for_each(|leaf| mesh.crash(leaf.id).unwrap());
        settled(&mesh);
    };
    let workers = watch_threads(&mesh, 3);
    let first = mesh.submit("child", "pid").unwrap();
    let pid = slow.started().remove(0);
    crash_leaves();
    // Until then the child could read the request of a dead node's run, and be ended for it.
    assert!(workers.recv_timeout(PATIENCE).unwrap_err().is_disconnected());
    slow.finish();
    assert_eq!(outcome(first).unwrap(), pid.as_bytes());
    crash_leaves();
    assert_eq!(ask(&mesh, "pid").unwrap(), pid);
    assert!(matches!(ask(&mesh, "abort"), Err(JobError::Crashed { signal: Some(6), .. })));
    assert_ne!(ask(&mesh, "pid").unwrap(), pid);
}
