//! Runs a trace again.

use rootmesh_core::election::{Algorithm, Trace, TraceStep};

use super::cases::Case;
use super::run::{Halt, Run};
use super::violation::{CheckError, Violation};

/// Takes the steps of `trace` with fresh processors of `algorithm`, and returns what is wrong with that run.
///
/// The trace may come from the checker or from either runner. Only its network and its schedule are used: what it says
/// of its own ending is not. It is an error if the algorithm sends other messages than the trace shows.
pub fn replay(algorithm: &dyn Algorithm, trace: &Trace) -> Result<Option<Violation>, CheckError> {
    let (profile, network) = (algorithm.declaration(), trace.header.network()?);
    if !profile.checkable {
        return Err(CheckError::Uncheckable { algorithm: profile.name.into() });
    }
    profile.fits(&network)?;
    let initiators = trace.header.nodes.iter().map(|node| node.initiator).collect();
    let case = Case::new(algorithm, &profile, &network, initiators, trace.header.fifo);
    let mut run = match Run::new(&case) {
        Ok(run) => run,
        Err(violation) => return Ok(Some(violation)),
    };
    for (index, step) in trace.steps.iter().enumerate() {
        match run.step(step.node, step.received) {
            Ok(()) if sends(&run.steps[index]).eq(sends(step)) => {}
            Err(Halt::Wrong(violation)) => return Ok(Some(violation)),
            _ => return Err(CheckError::Diverged { algorithm: profile.name.to_string(), step: index + 1 }),
        }
    }
    Ok(run.judge())
}

/// The fields are left out: a number need not come back from a file's text exactly as it was.
fn sends(step: &TraceStep) -> impl Iterator<Item = impl PartialEq> {
    step.sent.iter().map(|send| (send.port, &send.kind))
}
