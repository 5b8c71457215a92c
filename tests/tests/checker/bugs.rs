//! Each planted bug is caught, and `check` sees that its counterexample replays.

use rootmesh_lab::check::{CheckError, Checker};

use crate::elections::ascending;
use crate::planted::{Bug, Peterson, WrappedGhs};
use crate::support::{check, thorough, violation};

#[test]
fn with_no_bug_planted_all_three_are_right() {
    assert!(check(thorough(), &Bug::None, &ascending("ring:3")).is_ok());
    assert!(check(thorough(), &Peterson::adopting(true), &ascending("ring:3")).is_ok());
    assert!(check(Checker::new(), &WrappedGhs { bare_weights: false }, &ascending("ring:3")).is_ok());
}

#[test]
fn each_bug_in_chang_roberts_is_named() {
    for (bug, words) in [
        (Bug::DroppedAnnouncement, r#"the run fell silent, but node "3" never learned the leader"#),
        (Bug::LessOrEqual, "the run fell silent with no leader"),
        (Bug::ComparesTheWrongWay, "3 won, but the algorithm declares that the winner is 1"),
        (Bug::NeverDropsAToken, "there are two leaders"),
        (Bug::EndlessToken, "the run need never end: all from step"),
        (Bug::AnnouncesItself, r#"node "3" names 2 as the leader, but the leader is 1"#),
        (Bug::KeepsBeatenTokens, r#"the run fell silent while node "1" still had 2 put aside"#),
        (Bug::StartsTwice, "the run sends 12 messages of its own, but the declared bound is 6"),
        (Bug::SendsBackwards, r#"node "1" sent on port 1, but on a one-way ring"#),
        (Bug::PanicsWhenBeaten, r#"node "1" panicked: 3 lost"#),
        (Bug::PanicsWhenCreated, r#"node "2" panicked: no room"#),
    ] {
        let report = check(Checker::new(), &bug, &ascending("ring:3"));
        assert!(violation(&report).to_string().starts_with(words), "{bug:?}: {report}");
        assert_eq!(report.messages, None);
    }
}

#[test]
fn peterson_must_adopt_its_neighbours_value() {
    let report = check(thorough(), &Peterson::adopting(false), &ascending("ring:3"));
    assert_eq!(violation(&report).to_string(), "2 won, but the algorithm declares that the winner is 1");
}

#[test]
fn ghs_must_not_compare_bare_weights() {
    let report = check(Checker::new(), &WrappedGhs { bare_weights: true }, &ascending("ring:3"));
    assert!(violation(&report).to_string().starts_with("the run fell silent"), "{report}");
}

#[test]
fn chatter_that_never_repeats_is_cut_at_the_first_message_past_the_bound() {
    let report = check(Checker::new(), &Bug::MultiplyingToken, &ascending("ring:2"));
    assert_eq!(violation(&report).to_string(), "the run sends 5 messages of its own, but the declared bound is 3");
}

#[test]
fn a_counterexample_reads_as_a_short_list_of_steps() {
    let report = check(Checker::new(), &Bug::EndlessToken, &ascending("ring:1"));
    let expected = "\
the run need never end: all from step 4 on can repeat for ever
nodes in order: 1; initiators: all; links: FIFO
   1. node 1 starts; sends token(1) to 1
   2. node 1 receives token(1) from 1; becomes the leader; sends announce(1) to 1, token(1) to 1
   3. node 1 receives announce(1) from 1
   4. node 1 receives token(1) from 1; sends token(1) to 1";
    assert_eq!(report.counterexample().unwrap().to_string(), expected);
}

#[test]
fn steps_that_play_no_part_in_a_fault_are_left_out() {
    let report = Checker::new().run(&Bug::PanicsWhenBeaten, &ascending("ring:200")).unwrap();
    let expected = [
        "node 1 starts; sends token(1) to 2",
        "node 200 starts; sends token(200) to 1",
        "node 1 receives token(200) from 200; goes wrong (panicked: 200 lost)",
    ];
    assert_eq!(report.counterexample().unwrap().steps(), expected);
}

#[test]
fn a_long_run_shows_its_two_ends() {
    let report = Checker::new().initiators([1]).run(&Bug::LessOrEqual, &ascending("ring:100")).unwrap();
    let text = report.to_string();
    assert_eq!(report.counterexample().unwrap().steps().len(), 101);
    assert!(text.contains("41 more steps"));
    assert!(text.contains(" 101. node 1 receives"));
    assert!(text.lines().count() < 70);
}

#[test]
fn a_failure_that_does_not_happen_again_is_blamed_on_hidden_state() {
    let error = Checker::new().run(&Bug::HiddenState, &ascending("ring:2")).unwrap_err();
    assert_eq!(error, CheckError::Impure { algorithm: "planted".into() });
}
