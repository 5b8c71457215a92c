use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use rootmesh_core::{Builder, Handler, JobOptions, Mesh};

use crate::support::*;

/// Counts the leaves of a tree with `width` children at each of `depth` levels, with a job for each node.
fn count(width: u64, depth: u32, options: JobOptions) -> u64 {
    if depth == 0 {
        return 1;
    }
    let mesh = Mesh::current().unwrap().with(options.clone());
    let submit = |options: JobOptions| mesh.submit_fn(move |_| count(width, depth - 1, options.clone())).unwrap();
    let children: Vec<_> = (0..width).map(|_| submit(options.clone())).collect();
    children.into_iter().map(|child| child.wait().unwrap()).sum()
}

fn counted(mesh: &Mesh, width: u64, depth: u32, options: JobOptions) -> u64 {
    outcome(mesh.submit_fn(move |_| count(width, depth, options.clone())).unwrap()).unwrap()
}

#[test]
fn a_recursion_completes_however_wide_or_deep_on_one_worker_and_with_a_full_queue() {
    for builder in
        [one_worker(), one_worker().max_jobs(1), shaped(5, 2, 2).max_jobs(8), shaped(5, 2, 2).work_stealing(false)]
    {
        let mesh = builder.start().unwrap();
        assert_eq!(counted(&mesh, 500, 1, options()), 500);
        assert_eq!(counted(&mesh, 1, 200, options()), 1);
        assert_eq!(counted(&mesh, 3, 4, options()), 81);
    }
}

#[test]
fn a_waiting_worker_runs_its_own_child() {
    let mesh = one_worker().start().unwrap();
    let thread = |_: &rootmesh_core::Job<'_>| std::thread::current().id();
    let parent =
        mesh.submit_fn(move |job| Mesh::current().unwrap().submit_fn(thread).unwrap().wait() == Ok(thread(job)));
    assert_eq!(outcome(parent.unwrap()), Ok(true));
}

#[test]
fn a_waiting_worker_lends_its_slot_to_a_child_that_it_cannot_run_and_takes_it_back() {
    let stateful = Handler::with_state(|| Ok(()), |(), job| echo(job));
    let mesh = one_worker().max_jobs(1).add_handler("stateful", stateful).start().unwrap();
    assert_eq!(counted(&mesh, 2, 3, options().delay(MOMENT)), 8);
    let parent = mesh.submit_fn(|_| Mesh::current().unwrap().submit("stateful", "child").unwrap().wait());
    assert_eq!(outcome(parent.unwrap()).unwrap().unwrap(), b"child");
    eventually("the stand-ins went", || mesh.snapshot().nodes[1].workers == 1);
}

#[test]
fn a_job_that_submits_to_a_full_mesh_exceeds_the_bound_by_one_only() {
    let mesh = one_worker().max_jobs(10).start().unwrap();
    let parent = mesh.submit_fn(|_| {
        let mesh = Mesh::current().unwrap();
        (0..1000).map(|_| (mesh.submit_fn(|_| ()).unwrap(), mesh.snapshot().unfinished).1).max()
    });
    assert_eq!(outcome(parent.unwrap()), Ok(Some(11)));
}

#[test]
fn a_child_that_panics_inside_its_parent_fails_alone() {
    let mesh = one_worker().start().unwrap();
    let parent = mesh.submit_fn(|job| {
        let child = Mesh::current().unwrap().submit_fn(|_| blow_up::<()>("child")).unwrap();
        (child.wait().unwrap_err().to_string(), job.attempt())
    });
    assert_eq!(outcome(parent.unwrap()), Ok(("crashed on attempt 3: panicked: child".to_owned(), 1)));
}

/// How many threads ran 500 queued parents, each of which waits for what `child` submits.
fn threads_of_parents(
    builder: Builder,
    child: impl Fn(&Mesh, u64) -> rootmesh_core::Ticket + Send + Sync + 'static,
) -> usize {
    let capped = Handler::new(echo).max_running(1).options(options().timeout(NEVER));
    let mesh = builder.handler("echo", echo).add_handler("capped", capped).start().unwrap();
    let (gate, threads, child) = (Gate::new(), Arc::new(Mutex::new(HashSet::new())), Arc::new(child));
    let held = [gate.occupy(&mesh), gate.occupy(&mesh)];
    let submit_parent = |_| {
        let (threads, child) = (Arc::clone(&threads), Arc::clone(&child));
        let parent = mesh.submit_fn(move |job| {
            threads.lock().unwrap().insert(std::thread::current().id());
            child(&Mesh::current().unwrap(), job.id().0).wait()
        });
        parent.unwrap()
    };
    let parents: Vec<_> = (0..500).map(submit_parent).collect();
    drop((gate, held));
    parents.into_iter().for_each(|parent| assert_eq!(outcome(parent), Ok(Ok(vec![]))));
    threads.lock().unwrap().len()
}

#[test]
fn many_waiting_parents_share_a_bounded_number_of_threads() {
    let kinds: [fn(&Mesh, u64) -> rootmesh_core::Ticket; 4] = [
        |mesh, _| mesh.with(options().timeout(NEVER)).submit("echo", "").unwrap(),
        |mesh, _| mesh.with(options().delay(MOMENT)).submit("echo", "").unwrap(),
        |mesh, parent| mesh.with(options().key(parent.to_string())).submit("echo", "").unwrap(),
        |mesh, _| [(); 3].map(|()| mesh.submit("capped", "").unwrap()).into_iter().next_back().unwrap(),
    ];
    for (kind, child) in kinds.into_iter().enumerate() {
        let threads = threads_of_parents(shaped(3, 1, 2), child);
        assert!(threads <= 70, "children of kind {kind} took {threads} threads");
    }
}

#[test]
fn parents_whose_children_go_through_another_mesh_and_back_all_finish() {
    let other = one_worker().start().unwrap();
    let threads = threads_of_parents(shaped(3, 1, 2), move |home, _| {
        let home = home.clone();
        other.submit_fn(move |_| home.submit("echo", "").unwrap().wait().unwrap()).unwrap()
    });
    assert!(threads <= 70, "they took {threads} threads");
}

#[test]
fn a_stand_in_keeps_its_state_from_one_wait_to_the_next() {
    static BUILT: AtomicUsize = AtomicUsize::new(0);
    let stateful = Handler::with_state(|| Ok(BUILT.fetch_add(1, SeqCst)), |_, job| echo(job));
    let mesh = one_worker().add_handler("stateful", stateful).start().unwrap();
    let parent =
        mesh.submit_fn(|_| (0..50).all(|_| Mesh::current().unwrap().submit("stateful", "").unwrap().wait().is_ok()));
    assert_eq!((outcome(parent.unwrap()), BUILT.load(SeqCst)), (Ok(true), 1));
}
