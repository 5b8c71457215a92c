use rootmesh_core::election::{Algorithm, Network, Trace};
use rootmesh_lab::check::{Checker, Report, Violation, replay};

use crate::elections::ascending;

pub fn thorough() -> Checker {
    Checker::new().every_order(true).every_initiator_set(true)
}

/// Checks with and without the reduction, which must agree. Each counterexample must replay from its file.
#[track_caller]
pub fn check(checker: Checker, algorithm: &dyn Algorithm, network: &Network) -> Report {
    let [reduced, full] = [true, false].map(|on| checker.clone().reduction(on).run(algorithm, network).unwrap());
    assert_eq!(reduced.verdict.name(), full.verdict.name(), "{algorithm:?}\n{reduced}\n{full}");
    assert_eq!((&reduced.messages, reduced.cases), (&full.messages, full.cases), "{algorithm:?}");
    [&reduced, &full].into_iter().for_each(|report| assert_replays(algorithm, report));
    reduced
}

/// As [`check`], where there is no reduction.
#[track_caller]
pub fn check_timed(checker: Checker, algorithm: &dyn Algorithm, network: &str) -> Report {
    let report = checker.run(algorithm, &ascending(network)).unwrap();
    assert_replays(algorithm, &report);
    report
}

#[track_caller]
fn assert_replays(algorithm: &dyn Algorithm, report: &Report) {
    let Some(counterexample) = report.counterexample() else { return };
    let mut file = Vec::new();
    counterexample.trace.write(&mut file).unwrap();
    let trace = Trace::read(&file[..]).unwrap();
    assert_eq!(replay(algorithm, &trace).unwrap().as_ref(), Some(&counterexample.violation));
    assert_eq!(trace.end.violation, Some(counterexample.violation.to_string()));
}

#[track_caller]
pub fn violation(report: &Report) -> &Violation {
    &report.counterexample().unwrap_or_else(|| panic!("nothing was found:\n{report}")).violation
}
