use rootmesh_algorithms::Bully;
use rootmesh_core::election::{Algorithm, ElectionError, Faults, History, Options, Runner};

use crate::support::{ascending, suffer};

fn leaders(history: &History) -> Vec<u64> {
    history.terms.iter().map(|reign| reign.leader).collect()
}

#[test]
fn the_highest_live_id_leads_through_crashes_and_restarts() {
    let faults = Faults::new().crash(5, 1000).crash(4, 3000).restart(5, 5000);
    for seed in 0..20 {
        let (result, history) = suffer("bully", "complete:5", seed, faults.clone());
        assert_eq!(result.unwrap().leader, 5);
        assert_eq!(leaders(&history), [5, 4, 3, 5]);
    }
}

#[test]
fn it_survives_crashes_and_restarts_at_any_moment() {
    for seed in 0..1000 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let faults = (2..=4).fold(Faults::new(), |faults, id| {
            let at = rng.u64(..800);
            if rng.u8(..3) == 0 { faults.crash(id, at) } else { faults.crash(id, at).restart(id, at + rng.u64(..800)) }
        });
        let (result, history) = suffer("bully", "complete:4", seed, faults);
        assert_eq!(result.err(), None, "seed {seed}: {history:?}");
    }
}

#[test]
fn in_a_partition_each_side_has_a_leader() {
    let (result, history) = suffer("bully", "complete:5", 0, Faults::new().partition([1, 2], 1000..u64::MAX));
    assert_eq!(result, Err(ElectionError::TwoLeaders { first: "2".into(), second: "5".into() }));
    assert_eq!(leaders(&history), [5, 2]);
    assert!(history.terms.iter().all(|reign| reign.until.is_none()));
}

#[test]
fn a_partition_that_has_healed_is_still_a_failure() {
    let (result, history) = suffer("bully", "complete:5", 0, Faults::new().partition([1, 2], 1000..3000));
    assert_eq!(result, Err(ElectionError::TwoLeaders { first: "2".into(), second: "5".into() }));
    assert_eq!(history.leader, Some(5));
}

/// A busy machine can make a time-out false, and so two leaders on the way.
#[test]
fn on_threads_the_next_highest_takes_over() {
    let options = Options::new().runner(Runner::Threads).faults(Faults::new().crash(3, 100));
    assert_eq!(Bully.run(&ascending("complete:3"), &options).history.unwrap().leader, Some(2));
}
