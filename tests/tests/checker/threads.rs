//! The number of threads changes nothing but the time. Each search here is large enough to be shared out.

use rootmesh_algorithms::ChangRoberts;
use rootmesh_core::election::Algorithm;
use rootmesh_lab::check::{Checker, Report};

use crate::elections::{algorithm, ascending};
use crate::timed_planted::RaftBug;

#[track_caller]
fn assert_same(checker: Checker, algorithm: &dyn Algorithm, network: &str, verdict: &str) {
    let figures = |threads: usize| {
        let report: Report = checker.clone().threads(threads).run(algorithm, &ascending(network)).unwrap();
        let length = report.counterexample().map(|wrong| wrong.trace.steps.len());
        (report.verdict.name(), report.states, length, report.cases, report.messages, report.largest_message_bytes)
    };
    let alone = figures(1);
    assert_eq!(alone.0, verdict);
    assert!(alone.1 > 3000, "{} states are too few to share out", alone.1);
    for threads in [2, 5] {
        assert_eq!(figures(threads), alone, "{threads} threads");
    }
}

#[test]
fn one_classic_case_has_the_same_figures() {
    assert_same(Checker::new().unordered(false).reduction(false), &ChangRoberts, "ring:8", "ok");
    assert_same(Checker::new(), &algorithm("ghs"), "ring:9", "ok");
    assert_same(Checker::new(), &algorithm("echo-extinction"), "complete:4", "ok");
}

#[test]
fn a_classic_violation_deep_in_one_case_is_the_same() {
    assert_same(Checker::new().unordered(true).reduction(false), &algorithm("lelann"), "ring:5", "violation");
}

#[test]
fn many_cases_have_the_same_figures() {
    let orders = Checker::new().every_order(true).other_ids(false);
    assert_same(orders.clone().every_initiator_set(true), &algorithm("peterson"), "ring:5", "ok");
    assert_same(orders.clone().max_states(5000), &ChangRoberts, "ring:7", "limit");
    assert_same(orders.crashes(1).restarts(1), &algorithm("bully"), "complete:3", "ok");
}

#[test]
fn a_timed_case_has_the_same_figures() {
    assert_same(Checker::new().crashes(1).restarts(1), &algorithm("raft"), "complete:3", "ok");
    assert_same(Checker::new().unordered(true), &algorithm("itai-rodeh"), "ring:3", "violation");
    assert_same(Checker::new().timeouts(2), &RaftBug::CountsOlderVotes, "complete:3", "violation");
}
