//! A wrong run, cut down to the steps that matter.

use std::fmt;

use rootmesh_core::election::{ElectionError, Trace, TraceEnd, TraceHeader, TraceStep, is_announcement};
use rootmesh_core::internal::Milestones;

use super::cases::Case;
use super::post::Stuck;
use super::run::{Event, Run};
use super::shortest::shorter_than;
use super::violation::{CheckError, Violation};
use super::words;

/// A longer run displays only this many steps at each end.
const STEPS_AT_EACH_END: usize = 30;

/// A wrong run. It displays as its violation and a numbered list of steps.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Counterexample {
    /// What is wrong.
    pub violation: Violation,
    /// The run, for the viewer and for [`replay`](super::replay()).
    pub trace: Trace,
}

impl Counterexample {
    /// The shortest that is quickly found, given events that a search found wrong.
    pub(super) fn of(case: &Case, events: &[Event]) -> Result<Counterexample, CheckError> {
        let impure = || CheckError::Impure { algorithm: case.profile.name.to_string() };
        let (mut violation, mut steps) = trimmed(case, events).ok_or_else(impure)?;
        if let Some(events) = shorter_than(case, steps.len()) {
            (violation, steps) = trimmed(case, &events).ok_or_else(impure)?;
        }
        let header = header(case);
        let mut milestones = Milestones::new(&header, case.bound);
        steps.iter().for_each(|step| milestones.note(step));
        let end = TraceEnd::violated(violation.in_names(case.network)).at(match &violation {
            Violation::Election(ElectionError::Fault { .. })
            | Violation::Cycle { .. }
            | Violation::NoGoodEnding { .. } => milestones.last(),
            Violation::Election(error) => milestones.step_of(error),
            Violation::Bound { .. } => milestones.past_bound(),
        });
        Ok(Counterexample { violation, trace: Trace::new(header, steps, end) })
    }

    /// A run whose last step makes the violation.
    pub(super) fn ending_in(case: &Case, violation: Violation, steps: Vec<TraceStep>) -> Counterexample {
        let end = TraceEnd::violated(violation.in_names(case.network)).at(Some(steps.len()).filter(|&last| last > 0));
        Counterexample { violation, trace: Trace::new(header(case), steps, end) }
    }

    /// Each step in plain words.
    pub fn steps(&self) -> Vec<String> {
        let mut steps =
            words::steps(&self.trace, matches!(self.violation, Violation::Election(ElectionError::Fault { .. })));
        if let (Violation::Election(ElectionError::Fault { fault, .. }), Some(last)) =
            (&self.violation, steps.last_mut())
        {
            *last += &format!("; goes wrong ({fault})");
        }
        steps
    }
}

fn header(case: &Case) -> TraceHeader {
    let mut header = TraceHeader::new(&case.profile.name, "check", case.network, &case.initiators);
    header.declare(case.profile);
    header.fifo = case.fifo;
    header
}

/// Runs `events`, and then again without those that play no part.
fn trimmed(case: &Case, events: &[Event]) -> Option<(Violation, Vec<TraceStep>)> {
    let (violation, steps) = attempt(case, events)?;
    let needed = needed(case, &violation, &steps);
    if !needed.contains(&false) {
        return Some((violation, steps));
    }
    attempt(case, events.iter().zip(needed).filter_map(|(event, needed)| needed.then_some(event)))
}

/// The violation that `events` lead to, and the steps up to it.
fn attempt<'a>(case: &Case, events: impl IntoIterator<Item = &'a Event>) -> Option<(Violation, Vec<TraceStep>)> {
    let mut run = match Run::new(case) {
        Ok(run) => run,
        Err(violation) => return Some((violation, Vec::new())),
    };
    let violation = match events.into_iter().try_for_each(|event| run.happen(event)) {
        Ok(()) => run.judge()?,
        Err(Stuck::Wrong(violation)) => violation,
        Err(Stuck::Impossible) => return None,
    };
    Some((violation, run.steps))
}

/// For each step, whether the violation depends on it. A fault or a second leader needs only the steps that caused it.
/// A run that is cut off past its bound needs only the steps up to the first message too many.
fn needed(case: &Case, violation: &Violation, steps: &[TraceStep]) -> Vec<bool> {
    let last = steps.len().checked_sub(1);
    match violation {
        Violation::Election(ElectionError::Fault { .. }) => causes(case, steps, last),
        Violation::Election(ElectionError::TwoLeaders { .. }) => {
            let first_lead = steps.iter().position(|step| step.leader == Some(case.network.ids()[step.node]));
            causes(case, steps, first_lead.into_iter().chain(last))
        }
        Violation::Bound { bound, .. } if !falls_silent(steps) => {
            let within = |own: &mut u64, step: &TraceStep| {
                let before = *own;
                *own += step.sent.iter().filter(|send| !is_announcement(&send.kind)).count() as u64;
                Some(before <= *bound)
            };
            steps.iter().scan(0, within).collect()
        }
        _ => vec![true; steps.len()],
    }
}

fn falls_silent(steps: &[TraceStep]) -> bool {
    steps.iter().map(|step| step.sent.len()).sum::<usize>() == steps.iter().filter_map(|step| step.received).count()
}

/// For each step, whether it is one of `effects` or can have influenced one.
fn causes(case: &Case, steps: &[TraceStep], effects: impl IntoIterator<Item = usize>) -> Vec<bool> {
    let senders: Vec<usize> =
        steps.iter().enumerate().flat_map(|(at, step)| step.sent.iter().map(move |_| at)).collect();
    let mut needed = vec![false; steps.len()];
    effects.into_iter().for_each(|at| needed[at] = true);
    let mut needed_later = vec![false; case.network.nodes()];
    for (at, step) in steps.iter().enumerate().rev() {
        if needed[at] || needed_later[step.node] {
            (needed[at], needed_later[step.node]) = (true, true);
            step.received.into_iter().for_each(|message| needed[senders[message as usize]] = true);
        }
    }
    needed
}

impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}\n{}",
            self.trace.end.violation.as_deref().unwrap_or_default(),
            words::setting(&self.trace.header)
        )?;
        let steps = self.steps();
        let hidden = STEPS_AT_EACH_END..steps.len().saturating_sub(STEPS_AT_EACH_END);
        for (index, step) in steps.iter().enumerate() {
            if !hidden.contains(&index) || hidden.len() == 1 {
                write!(f, "\n{:>4}. {step}", index + 1)?;
            } else if index == hidden.start {
                write!(f, "\n      … {} more steps, which the trace holds …", hidden.len())?;
            }
        }
        Ok(())
    }
}
