//! What faults do to a run, and which are refused.

use rootmesh_core::election::{Algorithm, ElectionError, Faults, MAX_TICKS, Options};

use crate::support::{RUNNERS, algorithm, ascending, simulated, suffer, traced};

#[test]
fn faults_that_cannot_strike_are_refused_with_the_cause_and_the_fix() {
    let none = Faults::new;
    for (faults, expected) in [
        (none().crash(9, 1), r#"crash 9@1 names the node "9", which is not in the network; give a node's id or name"#),
        (none().partition([1, 9], 1..2), r#"partition 1,9@1..2 names the node "9""#),
        (none().restart(1, 5), "restart 1@5 has no crash before it; crash 1 first"),
        (none().crash(1, 6).restart(1, 5), "restart 1@5 has no crash before it"),
        (none().crash(2, 1).restart(1, 5), "restart 1@5 has no crash before it"),
        (none().crash(1, 1).restart(1, 2).restart(1, 3), "restart 1@3 has no crash before it"),
        (none().crash(1, 1).crash(1, 2), "crash 1@2 hits a node that is down; restart it first"),
        (none().loss(1.5), "the loss 1.5 is no chance; give one from 0 to 1"),
        (none().loss(-0.1), "the loss -0.1 is no chance"),
        (none().loss(f64::NAN), "the loss NaN is no chance"),
        (none().partition([1], 5..5), "partition 1@5..5 does not end after it begins"),
        (none().partition([1, 2, 3], 1..2), "partition 1,2,3@1..2 cuts nothing off"),
        (none().partition([1], 1..MAX_TICKS + 1), "partition 1@1..1000000001 is past the limit"),
        (none().crash(1, u64::MAX), "crash 1@18446744073709551615 is past the limit"),
        (none().crash(1, 5001), "crash 1@5001 comes after the end at 5000; run for longer"),
    ] {
        let (result, trace) =
            traced(&algorithm("raft"), &ascending("complete:3"), simulated(0).faults(faults).until(5000));
        let Err(ElectionError::BadFaults { cause }) = result else { panic!("{expected}: {result:?}") };
        assert!(cause.starts_with(expected), "{cause}");
        assert_eq!(trace, "");
    }
}

#[test]
fn text_gives_the_faults_that_calls_do() {
    let read = |kind, text| Faults::new().read(kind, text);
    assert_eq!(read("crash", " 3 @ 100 "), Ok(Faults::new().crash(3, 100)));
    assert_eq!(read("crash", "leader@0"), Ok(Faults::new().crash_leader(0)));
    assert_eq!(read("partition", "1, 2@5..9"), Ok(Faults::new().partition([1, 2], 5..9)));
    assert_eq!(read("partition", "1@5.."), Ok(Faults::new().partition([1], 5..u64::MAX)));
    for (kind, text) in [("crash", "3"), ("crash", "@1"), ("restart", "3@1s"), ("partition", "1,@1..2"), ("loss", "5%")]
    {
        let message = read(kind, text).unwrap_err().to_string();
        assert!(message.starts_with(&format!("cannot read the {kind} {text:?}; write ")), "{message}");
    }
}

#[test]
fn a_classic_algorithm_may_be_given_faults_and_the_error_says_what_broke() {
    for runner in RUNNERS {
        let run = |faults| {
            algorithm("chang-roberts").elect(&ascending("ring:4"), &Options::new().runner(runner).faults(faults))
        };
        assert_eq!(run(Faults::new().crash(3, 0)), Err(ElectionError::NoLiveLeader));
        assert_eq!(run(Faults::new().loss(1.0)), Err(ElectionError::NoLeader));
        assert_eq!(run(Faults::new().partition([2], 0..u64::MAX)), Err(ElectionError::NoLeader));
    }
}

#[test]
fn a_crash_after_a_classic_election_matters_only_if_it_hits_the_leader() {
    let crash = |id| suffer("chang-roberts", "ring:4", 0, Faults::new().crash(id, 5000)).0.map(|won| won.leader);
    assert_eq!((crash(2), crash(1)), (Ok(1), Err(ElectionError::NoLiveLeader)));
}

#[test]
fn messages_are_lost_as_often_as_asked() {
    let options = simulated(0).faults(Faults::new().loss(0.25)).until(200_000);
    let history = algorithm("raft").run(&ascending("complete:5"), &options).history.unwrap();
    assert!((history.lost as f64 / history.sent as f64 - 0.25).abs() < 0.02, "{} of {}", history.lost, history.sent);
}

#[test]
fn the_time_without_a_leader_is_that_between_the_terms() {
    let (_, history) = suffer("raft", "complete:5", 0, Faults::new().crash_leader(2000));
    let [first, second] = history.terms[..] else { panic!("{history:?}") };
    assert_eq!(first.until, Some(2000));
    assert_eq!(Vec::from_iter(history.failovers()), [second.at - 2000]);
    assert_eq!(history.leaderless, first.at + second.at - 2000);
}

#[test]
fn one_seed_gives_one_schedule_of_random_faults_and_the_seeds_give_every_kind() {
    let run = |seed| suffer("raft", "complete:5", seed, Faults::new().random());
    assert_eq!(run(3), run(3));
    let struck = Vec::from_iter((0..20).flat_map(|seed| run(seed).1.faults));
    for kind in ["crash", "restart", "partition", "loss"] {
        assert!(struck.iter().any(|fault| fault.starts_with(kind)), "{kind}");
    }
}
