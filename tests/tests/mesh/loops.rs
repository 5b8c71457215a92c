//! `map`, `for_each` and `reduce`.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier};

use crossbeam_channel::unbounded;
use rootmesh_core::{JobError, Mesh, Role};

use crate::support::*;

fn counters(count: usize) -> Arc<[AtomicUsize]> {
    (0..count).map(|_| AtomicUsize::new(0)).collect()
}

fn values(counters: &[AtomicUsize]) -> Vec<usize> {
    counters.iter().map(|counter| counter.load(SeqCst)).collect()
}

fn kill_the_busy_leaf(mesh: &Mesh) {
    let is_alone = || mesh.snapshot().nodes.iter().filter(|node| node.running > 0).count() == 1;
    eventually("one leaf is busy", || is_alone() && mesh.snapshot().unfinished == 1);
    let nodes = mesh.snapshot().nodes;
    mesh.kill(nodes.iter().find(|node| node.role == Role::Leaf && node.running > 0).unwrap().id).unwrap();
}

#[test]
fn map_keeps_the_order_reads_lazily_and_gives_each_item_its_own_outcome() {
    let mesh = shaped(4, 2, 1).start().unwrap();
    let read = Arc::new(AtomicUsize::new(0));
    let items = (0u64..).inspect(|_| _ = read.fetch_add(1, SeqCst));
    let outcomes: Vec<_> = mesh.map(items, |&n| if n == 7 { blow_up("seven") } else { n * n }).take(2000).collect();
    assert!((0..).zip(outcomes).all(|(n, outcome)| outcome.ok() == (n != 7).then_some(n * n)));
    assert!(read.load(SeqCst) <= 2256);
}

#[test]
fn an_item_that_panics_has_its_three_attempts_and_the_others_run_once() {
    let (mesh, runs) = (shaped(4, 2, 1).start().unwrap(), counters(200));
    let counted = Arc::clone(&runs);
    let fail_at_70 = move |&n: &usize| {
        counted[n].fetch_add(1, SeqCst);
        if n == 70 { blow_up("seventy") } else { n }
    };
    let outcomes: Vec<_> = mesh.map(0..200, fail_at_70).collect();
    assert!(matches!(outcomes[70], Err(JobError::Crashed { attempts: 3, .. })), "{:?}", outcomes[70]);
    assert_eq!(values(&runs), Vec::from_iter((0..200).map(|n| if n == 70 { 3 } else { 1 })));
}

#[test]
fn the_items_of_a_map_that_wait_for_each_other_run_at_once() {
    let (mesh, all_run) = (Mesh::builder().workers(4).start().unwrap(), Barrier::new(4));
    let meet = move |&n: &usize| (1000..1004).contains(&n) && all_run.wait().is_leader();
    assert_eq!(mesh.map(0..2000, meet).filter(|led| *led == Ok(true)).count(), 1);
}

#[test]
fn a_map_yields_the_items_before_one_that_hangs() {
    let (mesh, gate) = (one_worker().start().unwrap(), Gate::new());
    let post = gate.post();
    let mut outcomes = mesh.map(0..10, move |&n| ((n == 5).then(|| post.block()), n).1);
    assert_eq!(Vec::from_iter(outcomes.by_ref().take(5)), [0, 1, 2, 3, 4].map(Ok));
    gate.open();
    assert_eq!(Vec::from_iter(outcomes), [5, 6, 7, 8, 9].map(Ok));
}

#[test]
fn an_item_whose_node_dies_runs_again_without_waiting_for_it() {
    let (mesh, gate, runs) = (shaped(3, 1, 2).start().unwrap(), Gate::new(), counters(10));
    let (post, counted) = (gate.post(), Arc::clone(&runs));
    let hang_once = move |&n: &usize| ((counted[n].fetch_add(1, SeqCst) == 0 && n == 5).then(|| post.block()), n).1;
    let outcomes = std::thread::scope(|scope| {
        let reader = scope.spawn(|| mesh.map(0..10, hang_once).collect::<Result<Vec<_>, _>>());
        gate.arrival();
        eventually("the last item has run", || runs[9].load(SeqCst) == 1);
        kill_the_busy_leaf(&mesh);
        reader.join().unwrap()
    });
    assert_eq!(outcomes, Ok(Vec::from_iter(0..10)));
    assert_eq!(values(&runs), [1, 1, 1, 1, 1, 2, 1, 1, 1, 1]);
}

#[test]
fn the_options_of_a_map_hold_for_each_item() {
    let (mesh, gate) = (shaped(3, 1, 2).start().unwrap(), Gate::new());
    let post = gate.post();
    let hang_at_1 = move |&n: &usize| ((n == 1).then(|| post.block()), n).1;
    let outcomes = mesh.with(options().timeout(100 * MOMENT).attempts(1)).map(0..3, hang_at_1);
    assert_eq!(Vec::from_iter(outcomes), [Ok(0), Err(JobError::TimedOut), Ok(2)]);
}

#[test]
fn a_map_on_a_mesh_that_has_shut_down_says_so_for_each_item() {
    let mesh = one_worker().start().unwrap();
    mesh.shutdown();
    assert_eq!(Vec::from_iter(mesh.map(0..300, |&n| n)), vec![Err(JobError::ShutDown); 300]);
}

#[test]
fn a_job_can_map_and_reduce_on_its_only_worker() {
    let mesh = one_worker().start().unwrap();
    let ticket = mesh.submit_fn(|_| {
        let mesh = Mesh::current().unwrap();
        (mesh.map(0..300, |&n| n).sum::<Result<usize, _>>(), mesh.reduce(0..300, |n| n, |a, b| a + b))
    });
    assert_eq!(outcome(ticket.unwrap()), Ok((Ok(44_850), Ok(Some(44_850)))));
}

#[test]
fn for_each_visits_every_index_of_its_range_once() {
    let mesh = shaped(4, 2, 1).start().unwrap();
    for range in [0..0, 3..4, 1..64, 5..300_000] {
        let visits = counters(range.end + 1);
        let counted = Arc::clone(&visits);
        assert_eq!(mesh.for_each(range.clone(), move |n| _ = counted[n].fetch_add(1, SeqCst)), Ok(()));
        assert!(values(&visits).into_iter().eq((0..=range.end).map(|n| usize::from(range.contains(&n)))), "{range:?}");
    }
}

#[test]
fn reduce_combines_in_the_order_of_the_range() {
    let mesh = shaped(4, 2, 1).start().unwrap();
    let join = |range| mesh.reduce(range, |n| format!("{n} "), |a, b| a + &b);
    assert_eq!(join(0..0), Ok(None));
    for range in [0..1000, usize::MAX - 100..usize::MAX] {
        assert_eq!(join(range.clone()), Ok(Some(range.map(|n| format!("{n} ")).collect())));
    }
}

#[test]
fn reduce_counts_each_value_once_though_a_chunk_runs_again() {
    let (mesh, runs) = (shaped(4, 2, 1).start().unwrap(), AtomicUsize::new(0));
    let fail_once = move |n| if n == 500 && runs.fetch_add(1, SeqCst) == 0 { blow_up("once") } else { n };
    assert_eq!(mesh.reduce(0..1000, fail_once, |a, b| a + b), Ok(Some(499_500)));
}

#[test]
fn a_chunk_that_fails_for_good_ends_the_loop_and_stops_the_rest() {
    let (mesh, (alive, gone)) = (one_worker().start().unwrap(), unbounded::<()>());
    let fail_first = move |n| {
        let _held = &alive;
        (n == 0).then(|| blow_up::<()>("zero"));
    };
    let failure = mesh.with(options().attempts(1)).for_each(0..usize::MAX, fail_first);
    assert!(matches!(failure, Err(JobError::Crashed { attempts: 1, .. })), "{failure:?}");
    assert!(gone.recv_timeout(PATIENCE).unwrap_err().is_disconnected());
}
