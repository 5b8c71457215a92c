use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::SeqCst};

use crossbeam_channel::unbounded;
use rootmesh_algorithms::ChangRoberts;
use rootmesh_core::{Mesh, Role};

use crate::support::*;

const MIN_ROOTS: usize = 3;
const MAX_CHILDREN: usize = 2;

fn assert_quiet(mesh: &Mesh, live: usize) {
    let (groups, snapshot) = (groups(mesh), mesh.snapshot());
    assert_eq!(snapshot.nodes.len(), live);
    assert_eq!(groups.iter().map(|(_, leaves)| 1 + leaves.len()).sum::<usize>(), live);
    assert!(groups.len() >= MIN_ROOTS.min(live - 1).max(1), "{groups:?}");
    assert!(groups.len() < live, "{groups:?}");
    for (root, leaves) in &groups {
        let hungry = |id: u64| snapshot.nodes.iter().any(|node| node.id.0 == id && node.hungry);
        assert!(leaves.len() <= MAX_CHILDREN, "{groups:?}");
        assert_eq!(hungry(*root), leaves.len() < MAX_CHILDREN, "{groups:?}");
        let another_is_hungry = groups.iter().any(|(other, _)| other != root && hungry(*other));
        assert!(!(leaves.is_empty() && groups.len() > MIN_ROOTS && another_is_hungry), "{groups:?}");
    }
    assert!(snapshot.nodes.iter().any(|node| Some(node.id) == snapshot.leader && node.role == Role::Root));
}

#[test]
fn a_hundred_thousand_jobs_each_get_one_right_outcome_through_crashes_kills_and_joins() {
    const ROUNDS: usize = 100;
    const JOBS: usize = 1000;
    let mut random = fastrand::Rng::with_seed(7);
    let builder = shaped(9, MIN_ROOTS, MAX_CHILDREN).workers_per_node(2).resend_after(MOMENT).max_restarts(usize::MAX);
    let mesh = builder.elect_with(ChangRoberts).start().unwrap();
    let heard: Arc<Vec<AtomicU8>> = Arc::new((0..ROUNDS * JOBS).map(|_| AtomicU8::new(0)).collect());
    let mut live: Vec<_> = mesh.snapshot().nodes.iter().map(|node| node.id).collect();
    for round in 0..ROUNDS {
        // Some jobs hold their workers, so that deaths always meet running and pending jobs.
        let (gate, (done, outcomes)) = (Gate::new(), unbounded());
        for n in round * JOBS..(round + 1) * JOBS {
            let (heard, done, post) = (Arc::clone(&heard), done.clone(), (n % 97 == 0).then(|| gate.post()));
            let ticket = mesh.submit_fn(move |job| (post.as_ref().map(|post| post.wait(job)), n * n).1).unwrap();
            ticket.on_done(move |outcome| done.send((n, outcome, heard[n].fetch_add(1, SeqCst))).unwrap());
            if random.usize(..200) == 0 {
                random.shuffle(&mut live);
                let several = random.usize(1..=3).min(live.len());
                match random.u8(..3) {
                    0 => mesh.crash_many(&live[..several]).unwrap(),
                    1 if live.len() >= several + 2 => mesh.kill_many(live.drain(..several).as_slice()).unwrap(),
                    _ => (0..several.min(14 - live.len())).for_each(|_| live.push(mesh.add_node().unwrap())),
                }
            }
        }
        gate.open();
        for _ in 0..JOBS {
            let (n, outcome, heard_before) = next(&outcomes);
            assert_eq!((outcome, heard_before), (Ok(n * n), 0));
        }
        assert_quiet(&mesh, live.len());
    }
    let counters = mesh.snapshot().counters;
    assert_eq!((counters.submitted, counters.succeeded), (100_000, 100_000));
    let paths = [counters.reassigned, counters.resent, counters.stolen, counters.rejoins, counters.demotions];
    assert!(paths.iter().all(|&count| count > 0), "{counters:?}");
}
