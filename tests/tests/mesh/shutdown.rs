use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use crossbeam_channel::unbounded;
use rootmesh_core::{Error, JobError, Mesh, NodeId};

use crate::support::*;

#[test]
fn shutdown_drains_accepted_jobs_and_their_children_but_refuses_new_ones() {
    let mesh = one_worker().start().unwrap();
    let gate = Gate::new();
    gate.occupy(&mesh);
    let parent = mesh.submit_fn(|_| Mesh::current().unwrap().submit_fn(|_| "child").unwrap().wait()).unwrap();
    thread::scope(|scope| {
        let closing = scope.spawn(|| block_on(mesh.shutdown_async(Duration::MAX)));
        eventually("submits were refused", || mesh.submit_fn(|_| ()).is_err_and(|error| error == Error::ShutDown));
        gate.open();
        let report = closing.join().unwrap();
        assert_eq!((report.complete, report.cut_short, report.abandoned), (true, 0, 0));
    });
    assert_eq!(outcome(parent), Ok(Ok("child")));
    assert_eq!(mesh.add_node(), Err(Error::ShutDown));
}

#[test]
fn at_its_deadline_shutdown_ends_the_rest_and_counts_the_stuck_threads() {
    let mesh = one_worker().abandon_after(MOMENT).start().unwrap();
    let gate = Gate::new();
    let (running, pending) = (gate.occupy(&mesh).0, gate.submit(&mesh));
    let report = mesh.shutdown_within(MOMENT);
    assert_eq!((report.cut_short, report.abandoned, mesh.shutdown()), (2, 1, report));
    drop(mesh);
    assert_eq!((running.wait(), pending.wait()), (Err(JobError::ShutDown), Err(JobError::ShutDown)));
}

#[test]
fn shutdown_does_not_wait_for_jobs_that_cannot_run_in_its_time() {
    let mesh = one_worker().start().unwrap();
    mesh.with(options().delay(2 * NEVER)).submit_fn(|_| ()).unwrap();
    assert_eq!(mesh.shutdown_within(NEVER).cut_short, 1);

    let mesh = one_worker().start().unwrap();
    mesh.kill(NodeId(2)).unwrap();
    mesh.submit_fn(|_| ()).unwrap();
    assert_eq!(mesh.shutdown_within(NEVER).cut_short, 1);
}

#[test]
fn a_submit_that_races_shutdown_is_refused_finished_or_reported() {
    for _ in 0..20 {
        let mesh = shaped(4, 2, 1).max_jobs(50).start().unwrap();
        let tickets = thread::scope(|scope| {
            let submitter =
                scope.spawn(|| Vec::from_iter(std::iter::repeat_with(|| mesh.submit_fn(|_| ()).ok()).map_while(|t| t)));
            outcome(mesh.submit_fn(|_| ()).unwrap()).unwrap();
            mesh.shutdown();
            submitter.join().unwrap()
        });
        assert!(tickets.iter().all(|ticket| ticket.is_done()));
        let counters = mesh.snapshot().counters;
        assert_eq!(counters.succeeded + counters.shut_down, tickets.len() as u64 + 1);
    }
}

#[test]
fn a_job_may_shut_down_its_mesh() {
    let mesh = one_worker().start().unwrap();
    let events = mesh.events();
    let ticket = mesh.submit_fn(|_| Mesh::current().unwrap().shutdown_within(PATIENCE).complete).unwrap();
    assert_eq!(outcome(ticket), Ok(false));
    assert_eq!(events.count(), 2, "each node leaves, and the stream ends");
    assert!(mesh.snapshot().nodes.is_empty());
}

#[test]
fn a_job_may_kill_its_own_node_or_make_it_leave() {
    let mesh = shaped(4, 1, 3).start().unwrap();
    let victim = Mutex::new(None);
    let ticket = mesh.submit_fn(move |job| {
        let (mesh, victim) = (Mesh::current().unwrap(), *victim.lock().unwrap().get_or_insert(job.node()));
        if job.node() == victim { mesh.kill(victim) } else { mesh.leave(job.node()) }
    });
    assert_eq!(outcome(ticket.unwrap()), Ok(Ok(())));
    eventually("both nodes went", || mesh.snapshot().nodes.len() == 2);
}

#[test]
fn a_job_or_a_callback_may_drop_the_last_handle() {
    for in_callback in [false, true] {
        let mesh = one_worker().shutdown_timeout(PATIENCE).start().unwrap();
        let (events, gate, (hand_over, handle)) = (mesh.events(), Gate::new(), unbounded());
        let (first, _) = gate.occupy(&mesh);
        let also = handle.clone();
        first.on_done(move |_| drop(in_callback.then(|| also.recv())));
        let second = mesh.submit_fn(move |_| drop(handle.try_recv())).unwrap();
        hand_over.send(mesh).unwrap();
        gate.open();
        assert_eq!(outcome(second), Ok(()));
        assert_eq!(events.count(), 2, "each node leaves, and the stream ends");
    }
}

#[test]
fn by_default_a_drop_waits_for_ready_jobs_without_limit_and_warns_of_a_distant_one_that_it_cuts_short() {
    alone(|| {
        let (log, mesh) = (warnings(), Mesh::builder().workers(1).start().unwrap());
        assert!(mesh.settings().shutdown_timeout > 365 * 24 * NEVER);
        let submit = |delay| mesh.with(options().delay(delay)).submit_fn(|_| ()).unwrap();
        let tickets = [Duration::ZERO, 10 * MOMENT, NEVER].map(submit);
        drop(mesh);
        assert_eq!(tickets.map(|ticket| ticket.wait()), [Ok(()), Ok(()), Err(JobError::ShutDown)]);
        assert_eq!(next(&log), "the shutdown cut 1 of the mesh's jobs short");
    });
}
