//! Runs a trace again.

use rootmesh_core::election::{Algorithm, Trace, TraceStep};

use super::cases::Case;
use super::post::Stuck;
use super::run::Run;
use super::timed::{self, TimedRun};
use super::violation::{CheckError, Violation};

/// Takes the steps of `trace` with fresh processors of `algorithm`, and returns what is wrong with that run.
///
/// The trace may come from the checker or from either runner. Only its network, schedule, faults and coins are used:
/// what it says of its own ending is not. It is an error if the algorithm sends other messages than the trace shows.
pub fn replay(algorithm: &dyn Algorithm, trace: &Trace) -> Result<Option<Violation>, CheckError> {
    let (profile, network) = (algorithm.declaration(), trace.header.network()?);
    if !profile.checkable {
        return Err(CheckError::Uncheckable { algorithm: profile.name.into() });
    }
    profile.fits(&network)?;
    let initiators = trace.header.nodes.iter().map(|node| node.initiator).collect();
    let case = Case::new(algorithm, &profile, &network, initiators, trace.header.fifo);
    let is_classic = profile.is_classic() && trace.steps.iter().all(|step| step.event.is_none());
    match if is_classic { classic(&case, trace) } else { timed(&case, trace) } {
        Ok(verdict) => Ok(verdict),
        Err((_, Stuck::Wrong(violation))) => Ok(Some(violation)),
        Err((index, Stuck::Impossible)) => {
            Err(CheckError::Diverged { algorithm: profile.name.to_string(), step: index + 1 })
        }
    }
}

/// The verdict on the whole run, or the index of the step that it got no further than.
type Replayed = Result<Option<Violation>, (usize, Stuck)>;

fn classic(case: &Case, trace: &Trace) -> Replayed {
    let mut run = Run::new(case).map_err(|violation| (0, Stuck::Wrong(violation)))?;
    for (index, step) in trace.steps.iter().enumerate() {
        run.step(step.node, step.received)
            .and_then(|()| compare(&run.steps[index], step))
            .map_err(|why| (index, why))?;
    }
    Ok(run.judge())
}

fn timed(case: &Case, trace: &Trace) -> Replayed {
    let mut run = TimedRun::new(case).map_err(|violation| (0, Stuck::Wrong(violation)))?;
    for (index, step) in trace.steps.iter().enumerate() {
        run.follow(step).and_then(|()| compare(&run.steps[index], step)).map_err(|why| (index, why))?;
    }
    // A runner's messages take time, so its run need not be one that a search can go on from.
    let is_trap = |_: &Violation| trace.header.runner == "check" && timed::ends_in_trap(case, &run) == Some(true);
    Ok(run.judge().or_else(|| run.judge_as_trap().filter(is_trap)))
}

/// The fields are left out: a number need not come back from a file's text exactly as it was.
fn compare(taken: &TraceStep, shown: &TraceStep) -> Result<(), Stuck> {
    let is_same =
        taken.sent.iter().map(|send| (send.port, &send.kind)).eq(shown.sent.iter().map(|send| (send.port, &send.kind)));
    if is_same { Ok(()) } else { Err(Stuck::Impossible) }
}
