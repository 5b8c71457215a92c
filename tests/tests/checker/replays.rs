//! A replay judges the steps for itself.

use rootmesh_core::election::{Options, Runner, Trace};
use rootmesh_lab::check::{CheckError, Checker, replay};

use crate::elections::{algorithm, ascending, traced};
use crate::planted::Bug;

#[test]
fn the_traces_of_both_runners_replay() {
    for runner in [Runner::Threads, Runner::Simulator] {
        for bug in [Bug::None, Bug::DroppedAnnouncement, Bug::PanicsWhenBeaten] {
            let (result, text) = traced(&bug, &ascending("ring:3"), Options::new().runner(runner));
            let replayed = replay(&bug, &Trace::read(text.as_bytes()).unwrap());
            assert_eq!(replayed, Ok(result.err().map(Into::into)), "{bug:?} on {runner:?}");
        }
    }
}

#[test]
fn a_mended_algorithm_does_not_follow_the_old_counterexample() {
    let report = Checker::new().initiators([1]).run(&Bug::LessOrEqual, &ascending("ring:2")).unwrap();
    let replayed = replay(&Bug::None, &report.counterexample().unwrap().trace);
    assert_eq!(replayed, Err(CheckError::Diverged { algorithm: "planted".into(), step: 3 }));
}

#[test]
fn overtaking_does_not_replay_on_fifo_links_and_half_a_run_proves_nothing() {
    let lelann = algorithm("lelann");
    let report = Checker::new().unordered(true).run(&lelann, &ascending("ring:2")).unwrap();
    let mut trace = report.counterexample().unwrap().trace.clone();
    trace.steps.pop();
    assert_eq!(replay(&lelann, &trace), Ok(None));
    trace.header.fifo = true;
    assert!(matches!(replay(&lelann, &trace), Err(CheckError::Diverged { .. })));
}
