//! Limits, progress and refusals.

use std::time::Duration;

use rootmesh_algorithms::ChangRoberts;
use rootmesh_lab::check::{Checker, Limit, Verdict};

use crate::elections::ascending;
use crate::planted::Bug;

#[test]
fn one_state_too_few_is_a_limit_and_never_ok() {
    let (checker, ring) = (Checker::new().every_order(true), ascending("ring:4"));
    let needed = checker.run(&ChangRoberts, &ring).unwrap().states;
    assert!(checker.clone().max_states(needed).run(&ChangRoberts, &ring).unwrap().is_ok());
    let report = checker.max_states(needed - 1).run(&ChangRoberts, &ring).unwrap();
    assert!(matches!(report.verdict, Verdict::Limit(Limit::States(limit)) if limit == needed - 1));
    assert_eq!((report.is_ok(), report.states, report.messages), (false, needed - 1, None));
}

#[test]
fn endless_states_with_no_bound_stop_at_the_limit_of_memory() {
    let report = Checker::new().max_memory(1 << 20).run(&Bug::CountingToken, &ascending("ring:2")).unwrap();
    assert!(matches!(report.verdict, Verdict::Limit(Limit::Memory(_))));
    assert!(report.to_string().starts_with("limit: undecided at the limit of 1 MiB of memory"), "{report}");
}

#[test]
fn more_cases_than_could_be_listed_still_stop_at_the_limit() {
    let checker = Checker::new().every_order(true).every_initiator_set(true).max_states(2000);
    assert_eq!(checker.run(&ChangRoberts, &ascending("ring:100")).unwrap().verdict.name(), "limit");
}

#[test]
fn a_long_check_reports_its_progress() {
    let mut seen = Vec::new();
    // Only the calling thread reports, and another could do all the work while that one has no core.
    let checker = Checker::new().threads(1);
    let report = checker.run_with_progress(&ChangRoberts, &ascending("ring:150"), |now| seen.push(now)).unwrap();
    assert!(seen.len() >= 2);
    assert!(seen.is_sorted_by(|a, b| a.states < b.states));
    assert!(seen.is_sorted_by(|a, b| a.memory < b.memory));
    assert!(seen.iter().all(|now| now.states <= report.states));
    assert!(seen.iter().all(|now| now.cases == 1));
}

#[test]
fn a_wrong_network_or_initiator_is_refused() {
    let refusal = |checker: Checker, network| checker.run(&ChangRoberts, &ascending(network)).unwrap_err().to_string();
    assert!(refusal(Checker::new(), "star:4").starts_with("chang-roberts needs a one-way ring"));
    assert!(refusal(Checker::new().initiators([9]), "ring:3").starts_with("the initiator 9 is not in the network"));
}

#[test]
fn a_check_that_runs_out_of_time_says_how_far_it_came() {
    let (checker, ring) = (Checker::new().every_order(true), ascending("ring:4"));
    let report = checker.clone().max_time(Duration::ZERO).run(&ChangRoberts, &ring).unwrap();
    assert!(matches!(report.verdict, Verdict::Limit(Limit::Time(Duration::ZERO))));
    assert!(report.to_string().ends_with("states    0\ncases     1 begun, of 6"), "{report}");
    assert!(checker.max_time(Duration::MAX).run(&ChangRoberts, &ring).unwrap().is_ok());
}
