//! The known results for elections with timers, chance and faults.

use rootmesh_algorithms::Raft;
use rootmesh_core::election::{ElectionError, TraceEvent};
use rootmesh_lab::check::{Checker, Limit, Verdict, Violation};

use crate::elections::{algorithm, ascending};
use crate::support::{check, check_timed, violation};
use crate::timed_planted::{ItaiRodehBug, RaftBug, ShortFlood};

#[test]
fn itai_rodeh_is_right_on_rings_of_two_to_four() {
    for ring in ["ring:2", "ring:3", "ring:4"] {
        let report = check_timed(Checker::new(), &algorithm("itai-rodeh"), ring);
        assert!(report.is_ok(), "{ring}: {report}");
    }
}

#[test]
fn itai_rodeh_can_end_with_no_leader_on_unordered_links() {
    let report = check_timed(Checker::new().unordered(true), &algorithm("itai-rodeh"), "ring:3");
    assert_eq!(violation(&report), &Violation::Election(ElectionError::NoLeader));
}

#[test]
fn itai_rodeh_that_ignores_alone_elects_two() {
    assert!(check_timed(Checker::new(), &ItaiRodehBug::None, "ring:3").is_ok());
    let report = check_timed(Checker::new(), &ItaiRodehBug::IgnoresAlone, "ring:3");
    assert!(matches!(violation(&report), Violation::Election(ElectionError::TwoLeaders { .. })), "{report}");
}

#[test]
fn itai_rodeh_that_draws_from_one_value_has_no_good_ending() {
    let report = check_timed(Checker::new(), &ItaiRodehBug::DrawsFromOneValue, "ring:3");
    assert_eq!(violation(&report), &Violation::NoGoodEnding { why: "no node leads".into() });
}

#[test]
fn floodmax_sends_exactly_its_bound_in_every_run() {
    assert_eq!(check(Checker::new(), &algorithm("floodmax"), &ascending("ring:4")).messages, Some(16..=16));
}

#[test]
fn floodmax_with_one_round_too_few_disagrees_on_a_path() {
    assert!(check(Checker::new(), &ShortFlood(0), &ascending("path:4")).is_ok());
    let report = check(Checker::new(), &ShortFlood(1), &ascending("path:4"));
    let disagreement = ElectionError::Disagreement { node: "1".into(), named: 3, leader: 4 };
    assert_eq!(violation(&report), &Violation::Election(disagreement));
}

#[test]
fn bully_survives_a_crash_and_a_restart() {
    for restarts in [0, 1] {
        let report = check_timed(Checker::new().crashes(1).restarts(restarts), &algorithm("bully"), "complete:3");
        assert!(report.is_ok(), "{report}");
    }
}

#[test]
fn one_false_suspicion_gives_bully_two_leaders_in_four_steps() {
    let report = check_timed(Checker::new().crashes(1).timeouts(1), &algorithm("bully"), "complete:3");
    assert!(matches!(violation(&report), Violation::Election(ElectionError::TwoLeaders { .. })), "{report}");
    let steps = report.counterexample().unwrap().steps();
    assert_eq!(steps.len(), 4);
    assert!(steps[3].starts_with("node 2 times out early on \"answer\"; becomes the leader"), "{report}");
}

#[test]
fn raft_with_two_time_outs_survives_one_fault_of_each_kind() {
    let checker = Checker::new().crashes(1).restarts(1).losses(1).timeouts(1);
    let report = check_timed(checker, &Raft::timeouts(300..=450, 2).unwrap(), "complete:3");
    assert!(report.is_ok(), "{report}");
}

/// The benchmark's model for stateright, which shares no code with ours, counts the same states.
#[test]
#[ignore = "takes half a minute unless it is optimised"]
fn raft_survives_one_fault_of_each_kind() {
    let checker = Checker::new().crashes(1).restarts(1).losses(1).timeouts(1);
    let report = checker.run(&algorithm("raft"), &ascending("complete:3")).unwrap();
    assert!(report.is_ok(), "{report}");
    assert_eq!(report.states, 2_810_518);
}

#[test]
fn raft_with_no_majority_is_undecided() {
    let report = check_timed(Checker::new().crashes(2).max_term(5), &algorithm("raft"), "complete:3");
    assert!(matches!(report.verdict, Verdict::Limit(Limit::Term(5))), "{report}");
}

#[test]
fn each_bug_in_raft_gives_a_term_two_leaders_given_the_budget() {
    for (bug, network, too_little, enough) in [
        (
            RaftBug::VoteIsNotStable,
            "complete:3",
            Checker::new().crashes(1).timeouts(1),
            Checker::new().crashes(1).restarts(1).timeouts(1),
        ),
        (RaftBug::CountsOlderVotes, "complete:3", Checker::new().timeouts(1), Checker::new().timeouts(2)),
        (RaftBug::HalfIsAMajority, "complete:4", Checker::new(), Checker::new().timeouts(1)),
    ] {
        assert!(check_timed(too_little, &bug, network).is_ok(), "{bug:?}");
        assert!(enough.run(&RaftBug::None, &ascending(network)).unwrap().is_ok(), "{bug:?}");
        let report = check_timed(enough, &bug, network);
        assert!(matches!(violation(&report), Violation::Election(ElectionError::TwoLeadersInTerm { .. })), "{report}");
    }
}

#[test]
fn a_classic_algorithm_is_shown_the_fault_that_breaks_it() {
    let faults = |checker: Checker| {
        let report = check_timed(checker, &algorithm("chang-roberts"), "ring:3");
        Vec::from_iter(report.counterexample().unwrap().trace.steps.iter().filter_map(|step| step.event.clone()))
    };
    assert!(matches!(faults(Checker::new().losses(1))[..], [TraceEvent::Loss { .. }]));
    assert!(faults(Checker::new().crashes(1)).contains(&TraceEvent::Crash));
}
