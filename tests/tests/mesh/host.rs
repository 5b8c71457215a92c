//! The mesh as a guest in its host's process.

use std::fs;
use std::time::Duration;

use rootmesh_algorithms::ChangRoberts;
use rootmesh_core::{Error, JobError, NodeId};
use rootmesh_tests::procfs::{status_figure, thread_folders};
use rustix::process::{Pid, Resource, Rlimit, Signal, WaitOptions, setrlimit, waitpid};

use crate::support::*;

fn mesh_threads() -> Vec<std::path::PathBuf> {
    thread_folders()
        .filter(|thread| fs::read_to_string(thread.join("comm")).is_ok_and(|name| name.starts_with("rm-")))
        .collect()
}

#[test]
fn an_idle_mesh_has_every_thread_asleep_with_no_time_limit() {
    alone(|| {
        let mesh = shaped(6, 2, 2).elect_with(ChangRoberts).resend_after(MOMENT).start().unwrap();
        mesh.crash(mesh.wait_for_leader(PATIENCE).unwrap().node).unwrap();
        outcome(mesh.submit_fn(|_| ()).unwrap()).unwrap();
        // The kernel shows a blocked thread's system call and arguments. A futex wait's fourth is its time limit.
        let sleeps_for_good = |thread: &std::path::PathBuf| {
            let call = fs::read_to_string(thread.join("syscall")).unwrap_or_default();
            call.split(' ').nth(4) == Some("0x0")
        };
        eventually("all threads slept for good", || {
            let threads = mesh_threads();
            threads.len() == 6 * 3 + 1 && threads.iter().all(sleeps_for_good)
        });
    });
}

#[test]
fn when_shutdown_returns_the_threads_are_gone() {
    alone(|| {
        thread_local!(static FAREWELL: std::cell::Cell<Option<crossbeam_channel::Sender<()>>> = Default::default());
        let builder = shaped(6, 2, 2).abandon_after(PATIENCE).elect_with(ChangRoberts);
        let mesh = builder.leader_task(|term| _ = term.ends_within(NEVER)).start().unwrap();
        let (alive, watch) = crossbeam_channel::unbounded();
        mesh.crash_many(&[NodeId(1), NodeId(4)]).unwrap();
        mesh.map(0..50, move |_| FAREWELL.set(Some(alive.clone()))).for_each(drop);
        assert_eq!(mesh.shutdown().abandoned, 0);
        assert!(watch.try_recv().unwrap_err().is_disconnected(), "their thread-local values have been destroyed");
        // A thread that has been joined can still show in `/proc` for an instant.
        eventually("the kernel forgot them", || mesh_threads().is_empty());
    });
}

#[test]
fn in_a_forked_child_calls_fail_at_once_and_freeing_the_mesh_does_not_hang() {
    alone(|| {
        let mesh = one_worker().shutdown_timeout(NEVER).elect_with(ChangRoberts).start().unwrap();
        let gate = Gate::new();
        let (ticket, _) = gate.occupy(&mesh);
        let fork::Fork::Parent(child) = fork::fork().unwrap() else {
            let calls = [mesh.submit_fn(|_| ()).err(), mesh.kill(NodeId(1)).err(), mesh.wait_for_leader(NEVER).err()];
            let refused =
                calls.iter().all(|error| *error == Some(Error::Forked)) && ticket.wait() == Err(JobError::ShutDown);
            drop(mesh);
            std::process::exit(if refused { 42 } else { 1 });
        };
        let (_, status) = waitpid(Pid::from_raw(child), WaitOptions::empty()).unwrap().unwrap();
        gate.open();
        assert_eq!((status.exit_status(), outcome(ticket)), (Some(42), Ok(NodeId(2))));
    });
}

#[test]
fn when_the_system_refuses_a_thread_the_caller_hears_and_no_job_is_stranded() {
    alone(|| {
        const STACK: u64 = 1 << 30;
        assert!(matches!(one_worker().stack_size(1 << 60).start(), Err(Error::ThreadRefused { .. })));
        let mesh = one_worker().stack_size(STACK as usize).start().unwrap();
        let gate = Gate::new();
        let (ticket, leaf) = gate.occupy(&mesh);
        let in_use = 1024 * status_figure("/proc/self", "VmSize").unwrap();
        setrlimit(Resource::As, Rlimit { current: Some(in_use + STACK / 2), maximum: None }).unwrap();

        assert!(matches!(mesh.add_node(), Err(Error::ThreadRefused { .. })));
        // The old worker keeps its stack, so the restart is refused until the gate opens.
        mesh.crash(leaf).unwrap();
        let timeout = Duration::from_millis(50);
        assert_eq!(
            mesh.wait_until_settled(timeout),
            Err(Error::WaitTimedOut { awaited: "the mesh to settle", timeout })
        );
        gate.open();
        assert_eq!(outcome(ticket), Ok(leaf));
        let crashes_once = mesh.submit_fn(|job| (job.attempt() == 1).then(|| job.crash("once"))).unwrap();
        assert_eq!(outcome(crashes_once), Ok(None));
    });
}

#[test]
fn the_meshs_threads_leave_asynchronous_signals_to_the_host() {
    let blocked = || {
        let status = fs::read_to_string("/proc/thread-self/status").unwrap();
        u64::from_str_radix(status.lines().find_map(|line| line.strip_prefix("SigBlk:\t")).unwrap(), 16).unwrap()
    };
    let before = blocked();
    let mesh = one_worker().start().unwrap();
    let mask = outcome(mesh.submit_fn(move |_| blocked()).unwrap()).unwrap();
    let is_blocked = |signal: Signal| mask >> (signal.as_raw() - 1) & 1 == 1;
    assert_eq!([Signal::TERM, Signal::INT, Signal::CHILD, Signal::SEGV].map(is_blocked), [true, true, true, false]);
    assert_eq!(blocked(), before);
}
