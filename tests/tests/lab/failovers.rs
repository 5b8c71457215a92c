//! Sweeps with faults.

use std::collections::BTreeMap;

use rootmesh_algorithms::{Bully, ItaiRodeh, Raft};
use rootmesh_core::election::{Algorithm, Faults, Generator, Options, Order, Outcome};
use rootmesh_lab::sweep::{FailoverReport, Family, Sweep, SweepError};

fn on_five(trials: u64, algorithms: &[&dyn Algorithm], faults: Faults) -> FailoverReport {
    Sweep::new(Family::Complete, [5]).trials(trials).seed(100).failovers(algorithms, &faults).unwrap()
}

fn alone(algorithm: &dyn Algorithm, seed: u64) -> Outcome {
    let network = Generator::Complete(5).build(Order::Random, seed).unwrap();
    algorithm.run(&network, &Options::new().seed(seed).faults(Faults::new().random()))
}

#[test]
fn a_row_has_the_times_of_its_runs() {
    let row = on_five(30, &[&Raft::new()], Faults::new().random()).rows.remove(0);
    let mut times = Vec::from_iter(
        (100..130).flat_map(|seed| Vec::from_iter(alone(&Raft::new(), seed).history.unwrap().failovers())),
    );
    times.sort_unstable();
    let mut counts = BTreeMap::new();
    times.iter().for_each(|&ticks| *counts.entry(ticks).or_default() += 1);
    assert_eq!(row.distribution, Vec::from_iter(counts));
    assert_eq!(row.median_ticks, Some(times[(times.len() - 1) / 2]));
    assert_eq!(row.mean_ticks, Some(times.iter().sum::<u64>() as f64 / times.len() as f64));
}

#[test]
fn every_seed_that_fails_is_listed_and_the_first_with_its_cause() {
    let row = on_five(30, &[&Bully], Faults::new().random()).rows.remove(0);
    let failed = Vec::from_iter((100..130).filter(|&seed| alone(&Bully, seed).result.is_err()));
    assert!((1..30).contains(&failed.len()), "{failed:?}");
    assert_eq!(row.failed_seeds, failed);
    assert_eq!(row.failures[0].seed, failed[0]);
    assert_eq!(row.failures[0].cause, alone(&Bully, failed[0]).result.unwrap_err().to_string());
}

/// The experiment of the Raft paper.
#[test]
fn randomised_time_outs_replace_a_leader_sooner_than_equal_ones() {
    let [equal, spread] = [600..=600, 600..=900].map(|ticks| Raft::timeouts(ticks, u32::MAX).unwrap());
    let sweep = Sweep::new(Family::Complete, [5]).trials(100).initiators([1]);
    let rows = sweep.failovers(&[&equal, &spread], &Faults::new().crash_leader(3000)).unwrap().rows;
    assert!(rows[0].mean_ticks.unwrap() > 2.0 * rows[1].mean_ticks.unwrap(), "{rows:?}");
    assert!(rows[0].unreplaced > 10);
    assert_eq!(rows[1].unreplaced, 0);
}

#[test]
fn leaders_that_are_never_replaced_count_against_the_median_and_the_share() {
    let faults = Faults::new().crash_leader(2000).crash_leader(4000).crash_leader(6000);
    let report = Sweep::new(Family::Complete, [3]).trials(1).failovers(&[&Raft::new()], &faults).unwrap();
    let row = &report.rows[0];
    assert_eq!((row.failovers, row.unreplaced, row.p99_ticks), (1, 1, None));
    let mut csv = Vec::new();
    report.write_csv(&mut csv).unwrap();
    let expected =
        format!("algorithm,order,nodes,ticks,failovers,share\nraft,random,3,{},1,0.5\n", row.distribution[0].0);
    assert_eq!(String::from_utf8(csv).unwrap(), expected);
    assert!(report.svg().contains("raft on complete:3 (2 lost, 1 for good)"));
}

#[test]
fn a_plot_with_nothing_to_draw_says_so() {
    assert!(on_five(1, &[&Bully], Faults::new().crash(1, 1000)).svg().contains("no leader was lost"));
}

#[test]
fn faults_that_do_not_fit_every_size_or_every_order_are_refused() {
    let (sweep, faults) = (Sweep::new(Family::Complete, [3, 5]), Faults::new().crash(5, 0));
    let error = sweep.failovers(&[&Bully], &faults).unwrap_err().to_string();
    assert!(error.starts_with(r#"on complete:3, crash 5@0 names the node "5""#), "{error}");
    assert_eq!(sweep.every_order().failovers(&[&Bully], &faults), Err(SweepError::EveryOrderWithFaults));
}

#[test]
fn the_lower_bound_for_rings_of_unknown_size_is_not_given_to_one_that_knows_it() {
    assert_eq!(Sweep::new(Family::Ring, [8]).run(&[&ItaiRodeh]).unwrap().rows[0].lower_bound, None);
}
