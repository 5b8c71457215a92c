//! Raft's election, claim by claim.

use rootmesh_algorithms::{Catalogue, CatalogueError, Raft};
use rootmesh_core::election::{Algorithm, Delays, ElectionError, Faults, Options, Runner, Trace};
use rootmesh_lab::sweep::{Family, Sweep};

use crate::support::{ascending, simulated, suffer, traced};

#[test]
fn with_two_of_five_crashed_a_new_leader_follows_in_a_later_term() {
    for seed in 0..20 {
        let (result, history) = suffer("raft", "complete:5", seed, Faults::new().crash_leader(2000).crash_leader(2000));
        let (first, last) = (history.terms[0], *history.terms.last().unwrap());
        assert_eq!(result.unwrap().leader, last.leader);
        assert_eq!(history.down.len(), 2);
        assert!(!history.down.contains(&last.leader));
        assert!(last.term > first.term);
    }
}

#[test]
fn with_three_of_five_crashed_none_follows_and_the_error_says_why() {
    let faults = Faults::new().crash_leader(2000).crash_leader(4000).crash_leader(6000);
    let (result, history) = suffer("raft", "complete:5", 0, faults);
    let why = "no live node leads; with 3 of 5 nodes down, no majority is up".to_owned();
    assert_eq!(result, Err(ElectionError::Unsettled { ticks: 26_000, why }));
    assert_eq!((history.leader, history.vacancies.last().unwrap().to), (None, None));
}

#[test]
fn half_of_the_nodes_are_no_majority() {
    let (_, history) = suffer("raft", "complete:4", 0, Faults::new().partition([1, 2], 0..u64::MAX));
    assert_eq!(history.terms, []);
}

#[test]
fn a_leader_that_is_cut_off_is_replaced_and_steps_down_once_it_hears_of_that() {
    let old = suffer("raft", "complete:5", 1, Faults::new()).0.unwrap().leader;
    let (result, history) = suffer("raft", "complete:5", 1, Faults::new().partition([old], 2000..6000));
    let [first, second] = history.terms[..] else { panic!("{history:?}") };
    assert!((2000..6000).contains(&second.at));
    assert!(first.until.unwrap() >= 6000);
    assert_eq!(result.unwrap().leader, second.leader);
}

#[test]
fn a_restart_keeps_the_term() {
    let (_, history) = suffer("raft", "complete:1", 0, Faults::new().crash(1, 1000).restart(1, 2000));
    assert_eq!(Vec::from_iter(history.terms.iter().map(|reign| (reign.term, reign.at))), [(1, 300), (2, 2300)]);
}

#[test]
fn without_chance_in_time_outs_or_delays_the_vote_splits_for_ever() {
    let run = |raft: Option<Raft>| raft.unwrap().elect(&ascending("complete:5"), &Options::new().delays(Delays::Unit));
    let why = "no live node leads; the terms from 1 to 66 have had no leader".to_owned();
    assert_eq!(run(Raft::timeouts(300..=300, 1)), Err(ElectionError::Unsettled { ticks: 20_000, why }));
    run(Raft::timeouts(300..=600, 301)).unwrap();
}

#[test]
fn a_name_gives_the_time_outs_that_are_drawn() {
    let drawn = |name: &str| {
        let raft = Catalogue::built_in().get(name).unwrap();
        assert_eq!(raft.declaration().name, name);
        let text = traced(&raft, &ascending("complete:3"), simulated(0).until(10_000)).1;
        let timers = Trace::read(text.as_bytes()).unwrap().steps.into_iter().flat_map(|step| step.timers);
        let ticks = timers.filter(|timer| timer.name == "election").filter_map(|timer| timer.ticks);
        Vec::from_iter(std::collections::BTreeSet::from_iter(ticks))
    };
    assert_eq!(drawn("raft"), [300, 450, 600]);
    assert_eq!(drawn("raft:400-403"), [400, 401, 402, 403]);
    assert_eq!(drawn("raft:400-800/3"), [400, 600, 800]);
    for name in ["raft:", "raft:300", "raft:600-300", "raft:1-5", "raft:300-600/0", "raft:2-1000000001"] {
        assert_eq!(Catalogue::built_in().get(name).unwrap_err(), CatalogueError::BadTimeouts { name: name.into() });
    }
}

#[test]
fn on_threads_a_crashed_leader_is_replaced() {
    let options = Options::new().runner(Runner::Threads).faults(Faults::new().crash_leader(0));
    let outcome = Raft::new().run(&ascending("complete:3"), &options);
    let history = outcome.history.unwrap();
    assert_eq!(history.down, [history.terms[0].leader]);
    assert_ne!(outcome.result.unwrap().leader, history.terms[0].leader);
}

fn survives_random_faults(schedules: u64) {
    let sweep = Sweep::new(Family::Complete, [5]).trials(schedules);
    let row = sweep.failovers(&[&Raft::new()], &Faults::new().random()).unwrap().rows.remove(0);
    assert_eq!(row.failures, []);
    assert_eq!(row.unreplaced, 0);
    assert!(row.failovers > schedules, "only {} leaders were lost", row.failovers);
}

#[test]
fn a_thousand_schedules_of_faults_give_no_term_two_leaders_and_end_with_one() {
    survives_random_faults(1000);
}

#[test]
#[ignore = "takes minutes without optimization"]
fn so_do_a_hundred_thousand() {
    survives_random_faults(100_000);
}
