use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use crossbeam_channel::{Receiver, unbounded};
use rootmesh_core::Priority::{self, High, Low, Normal};
use rootmesh_core::{Handler, Job, Mesh};

use crate::support::*;

/// Submits jobs that each tell their priority when they start.
fn submit(mesh: &Mesh, lots: &[(Priority, usize)]) -> Receiver<Priority> {
    let (tell, told) = unbounded();
    for &(priority, jobs) in lots {
        let tell = tell.clone();
        let closures = std::iter::repeat_n(move |_: &Job<'_>| tell.send(priority).is_ok(), jobs);
        mesh.with(options().priority(priority)).submit_fn_batch(closures).unwrap();
    }
    told
}

fn starts(told: &Receiver<Priority>, jobs: usize) -> Vec<Priority> {
    (0..jobs).map(|_| next(told)).collect()
}

#[test]
fn a_high_job_behind_fifty_thousand_low_ones_starts_as_soon_as_a_worker_is_free() {
    let mesh = one_worker().start().unwrap();
    let gate = Gate::new();
    gate.occupy(&mesh);
    let told = submit(&mesh, &[(Low, 50_000), (Normal, 1), (High, 1)]);
    gate.open();
    assert_eq!(starts(&told, 3), [High, Normal, Low]);
}

#[test]
fn a_worker_steals_a_higher_job_before_it_starts_a_lower_one_of_its_own() {
    let mesh = shaped(3, 1, 2).start().unwrap();
    let (stuck, gate) = (Gate::new(), Gate::new());
    stuck.occupy(&mesh);
    gate.occupy(&mesh);
    let told = submit(&mesh, &[(Low, 300), (Normal, 300), (High, 300)]);
    assert!(mesh.snapshot().nodes[1..].iter().all(|leaf| leaf.pending > 0));
    gate.open();
    assert!(starts(&told, 900).is_sorted_by(|earlier, later| earlier >= later));
}

#[test]
fn routing_counts_only_the_jobs_that_would_start_first() {
    let mesh = shaped(3, 1, 2).work_stealing(false).start().unwrap();
    let gate = Gate::new();
    (0..2).for_each(|_| drop(gate.occupy(&mesh)));
    submit(&mesh, &[(Low, 1), (High, 1)]);
    assert_eq!(mesh.snapshot().nodes[1].pending, 2);
}

#[test]
fn reassigned_jobs_keep_their_priorities() {
    let mesh = one_worker().start().unwrap();
    let gate = Gate::new();
    let (stuck, leaf) = gate.occupy(&mesh);
    let told = submit(&mesh, &[(Low, 20), (High, 20), (Normal, 20)]);
    stuck.cancel();
    mesh.crash(leaf).unwrap();
    assert!(starts(&told, 60).is_sorted_by(|earlier, later| earlier >= later));
}

#[test]
fn a_job_whose_leaf_died_under_it_starts_before_the_backlog_but_after_higher_jobs() {
    let mesh = shaped(3, 1, 2).work_stealing(false).start().unwrap();
    let (gate, (tell, told), (arrive, arrived)) = (Gate::new(), unbounded(), unbounded());
    let (_, survivor) = gate.occupy(&mesh);
    let (tell_too, (_hold, held)) = (tell.clone(), unbounded::<()>());
    let interrupted = move |job: &Job<'_>| {
        if job.node() == survivor {
            return tell_too.send("interrupted").unwrap();
        }
        arrive.send(job.node()).unwrap();
        held.recv().ok();
    };
    mesh.submit_fn(interrupted).unwrap();
    let doomed = next(&arrived);
    for (priority, name) in [(Normal, "backlog"), (High, "high")] {
        let tell = tell.clone();
        let closures = std::iter::repeat_n(move |_: &Job<'_>| tell.send(name).is_ok(), 4);
        mesh.with(options().priority(priority)).submit_fn_batch(closures).unwrap();
    }
    mesh.kill(doomed).unwrap();
    eventually("all were reassigned", || {
        mesh.snapshot().nodes.iter().any(|node| node.id == survivor && node.pending == 9)
    });
    gate.open();
    assert_eq!([(); 6].map(|()| next(&told)), ["high", "high", "high", "high", "interrupted", "backlog"]);
}

#[test]
fn jobs_that_wait_on_a_cap_hold_no_worker_and_start_by_priority() {
    let (gate, (tell, told)) = (Gate::new(), unbounded());
    let post = gate.post();
    let capped = Handler::new(move |job| Ok((post.wait(job), tell.send(job.payload().to_vec())).1.map(|()| vec![])?));
    let mesh = one_worker().workers_per_node(2).add_handler("capped", capped.max_running(1)).start().unwrap();
    mesh.submit("capped", "first").unwrap();
    gate.arrival();
    let waiting = ["cancelled", "second"].map(|payload| mesh.submit("capped", payload).unwrap());
    mesh.with(options().priority(High)).submit("capped", "urgent").unwrap();
    assert_eq!(outcome(mesh.submit_fn(|_| "free").unwrap()), Ok("free"));
    waiting[0].cancel();
    gate.open();
    assert_eq!([next(&told), next(&told), next(&told)], [&b"first"[..], b"urgent", b"second"]);
}

#[test]
fn a_cap_holds_through_crashes_and_cancellations() {
    let (running, most) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let seen = Arc::clone(&most);
    let capped = Handler::new(move |_| {
        seen.fetch_max(running.fetch_add(1, SeqCst) + 1, SeqCst);
        std::thread::yield_now();
        running.fetch_sub(1, SeqCst);
        Ok(vec![])
    });
    let builder = shaped(5, 2, 2).workers_per_node(3).resend_after(MOMENT);
    let mesh = builder.add_handler("capped", capped.max_running(2)).start().unwrap();
    let tickets = mesh.submit_batch("capped", [""; 1000]).unwrap();
    for (n, ticket) in (0..).zip(&tickets).step_by(3) {
        ticket.cancel();
        if n % 60 == 0 {
            mesh.crash(rootmesh_core::NodeId(1 + n / 60 % 5)).unwrap();
        }
    }
    assert!(tickets.into_iter().map(outcome).filter(Result::is_ok).count() >= 666);
    assert!(most.load(SeqCst) <= 2);
}
