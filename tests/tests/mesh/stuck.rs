//! Users' code that does not return.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::unbounded;
use rootmesh_core::{Handler, JobError, Mesh, NodeId};

use crate::support::*;

struct BlocksWhenDropped(Post);

impl Drop for BlocksWhenDropped {
    fn drop(&mut self) {
        self.0.block();
    }
}

fn hang(gate: &Gate, mesh: &Mesh) {
    assert!(gate.occupy(mesh).0.cancel());
}

#[test]
fn a_worker_that_was_stuck_past_max_abandoned_is_replaced_once_there_is_room() {
    alone(|| {
        let (log, mesh) = (warnings(), one_worker().abandon_after(MOMENT).max_abandoned(1).start().unwrap());
        let (first, second) = (Gate::new(), Gate::new());
        hang(&first, &mesh);
        hang(&second, &mesh);
        while !next(&log).contains("`max_abandoned` is reached") {}
        first.open();
        assert_eq!(outcome(mesh.submit_fn(|_| ()).unwrap()), Ok(()));
    });
}

#[test]
fn a_parent_hears_at_once_that_its_hung_child_was_cancelled() {
    let (mesh, gate, (tell, told)) = (one_worker().abandon_after(MOMENT).start().unwrap(), Gate::new(), unbounded());
    let post = gate.post();
    let parent = mesh.submit_fn(move |_| {
        let post = post.clone();
        let child = Mesh::current().unwrap().submit_fn(move |job| post.wait(job)).unwrap();
        tell.send(child.canceller()).unwrap();
        child.wait()
    });
    gate.arrival();
    assert!(next(&told).cancel());
    assert_eq!(outcome(parent.unwrap()), Ok(Err(JobError::Cancelled)));
}

#[test]
fn a_hung_child_on_its_parents_stack_is_abandoned_and_costs_the_parent_its_attempt() {
    let (mesh, gate, (tell, told)) = (one_worker().abandon_after(MOMENT).start().unwrap(), Gate::new(), unbounded());
    let post = gate.post();
    let parent = mesh.with(options().attempts(1)).submit_fn(move |_| {
        let post = post.clone();
        let child = Arc::new(Mesh::current().unwrap().submit_fn(move |job| post.wait(job)).unwrap());
        tell.send(Arc::clone(&child)).unwrap();
        child.done_within(Duration::MAX)
    });
    gate.arrival();
    assert!(next(&told).cancel());
    let cause = "its thread was lost with its child, job 2, which ignores its cancellation";
    assert_eq!(outcome(parent.unwrap()), Err(JobError::crashed(1, cause)));
    assert_eq!(outcome(mesh.submit_fn(|_| ()).unwrap()), Ok(()));
}

#[test]
fn a_callback_a_hook_and_a_destructor_that_block_stop_neither_other_deadlines_nor_the_shutdown() {
    let gate = Gate::new();
    let [in_hook, in_callback, in_destructor] = [(); 3].map(|()| gate.post());
    let mesh = one_worker().abandon_after(MOMENT).on_failure(move |_, _, _| in_hook.block()).start().unwrap();
    let (worker, hasty) = (Gate::new(), mesh.with(options().deadline(40 * MOMENT)));
    let held = worker.occupy(&mesh);
    drop(hasty.submit_fn(|_| ()));
    hasty.submit_fn(|_| ()).unwrap().on_done(move |_| in_callback.block());
    let captured = BlocksWhenDropped(in_destructor);
    let with_destructor = hasty.submit_fn(move |_| _ = std::hint::black_box(&captured)).unwrap();
    (0..3).for_each(|_| _ = gate.arrival());

    let (tell, told) = unbounded();
    hasty.submit_fn(|_| ()).unwrap().on_done(move |outcome| tell.send(outcome).unwrap());
    assert_eq!((outcome(with_destructor), next(&told)), (Err(JobError::TimedOut), Err(JobError::TimedOut)));
    worker.open();
    outcome(held.0).unwrap();
    assert_eq!(mesh.shutdown().abandoned, 3);
}

#[test]
fn a_c_hosts_callback_that_blocks_stops_no_other_deadline() {
    struct Callback(Post);
    impl std::task::Wake for Callback {
        fn wake(self: Arc<Self>) {
            self.0.block();
        }
    }
    let (mesh, gate) = (one_worker().start().unwrap(), Gate::new());
    let (_held, hasty) = (gate.occupy(&mesh), mesh.with(options().deadline(40 * MOMENT)));
    let watched = hasty.submit_fn(|_| ()).unwrap();
    watched.wake_when_done(Arc::new(Callback(gate.post())).into());
    gate.arrival();
    assert_eq!(outcome(hasty.submit_fn(|_| ()).unwrap()), Err(JobError::TimedOut));
}

#[test]
fn a_worker_that_a_callback_blocks_is_replaced_for_the_jobs_behind_it() {
    let (mesh, start, gate) = (one_worker().start().unwrap(), Gate::new(), Gate::new());
    let post = gate.post();
    start.occupy(&mesh).0.on_done(move |_| post.block());
    start.open();
    gate.arrival();
    assert_eq!(outcome(mesh.submit_fn(|_| ()).unwrap()), Ok(()));
}

fn with_state_that_blocks(gate: &Gate) -> Mesh {
    let post = gate.post();
    let handler = Handler::with_state(move || Ok(BlocksWhenDropped(post.clone())), |_, job| echo(job));
    let mesh = one_worker().add_handler("connection", handler).start().unwrap();
    outcome(mesh.submit("connection", "").unwrap()).unwrap();
    mesh
}

#[test]
fn a_states_destructor_that_blocks_does_not_stop_the_shutdown() {
    let gate = Gate::new();
    assert_eq!(with_state_that_blocks(&gate).shutdown().abandoned, 1);
}

#[test]
fn a_states_destructor_that_blocks_does_not_keep_its_node_from_leaving() {
    let gate = Gate::new();
    let mesh = with_state_that_blocks(&gate);
    mesh.leave(NodeId(2)).unwrap();
    assert_eq!(mesh.snapshot().nodes.len(), 1);
    gate.open();
}

#[test]
#[cfg_attr(windows, ignore = "the destructor holds the lock that every thread needs to start or end")]
fn a_thread_locals_destructor_that_blocks_does_not_stop_the_shutdown() {
    thread_local!(static CONNECTION: Cell<Option<BlocksWhenDropped>> = const { Cell::new(None) });
    let (mesh, gate) = (one_worker().start().unwrap(), Gate::new());
    let post = gate.post();
    outcome(mesh.submit_fn(move |_| CONNECTION.set(Some(BlocksWhenDropped(post.clone())))).unwrap()).unwrap();
    assert_eq!(mesh.shutdown().abandoned, 1);
}
