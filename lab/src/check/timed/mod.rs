//! The search for elections with timers, chance or faults.
//!
//! Steps and messages take no time. A timer ends freely once no message is on its way and no other timer ends sooner;
//! ending earlier is a fault, as are a loss, a crash and a restart. Each fault spends its budget, which is part of the
//! state, and every outcome of every coin is a move of its own.
//!
//! Heartbeats and coins make cycles, so none is a violation, and no reduction is proven here. The search is
//! breadth-first and judges safety at each move, so a counterexample is a shortest one. `traps.rs` then sees that a good
//! ending can be reached from every state.

mod event;
mod explore;
mod memo;
mod moves;
mod parts;
mod run;
mod steps;
mod traps;

use parking_lot::Mutex;

use self::event::Event;
use self::explore::{End, explore};
use self::moves::Mover;
use self::parts::Parts;
pub(super) use self::run::TimedRun;
use super::audit::audit;
use super::budget::Budgets;
use super::cases::Case;
use super::counterexample::Counterexample;
use super::limit::{DEFAULT_MAX_MEMORY, DEFAULT_MAX_STATES, Limits, Meter};
use super::post::Stuck;
use super::report::Verdict;
use super::totals::{Halt, Right};
use super::violation::CheckError;

/// The most processors in a search with timers, chance or faults.
pub const MAX_TIMED_NODES: usize = 256;

/// The audit runs on one thread, so beside its own allowance it gets only one step for this many states.
const STATES_PER_AUDIT_STEP: u64 = 64;

/// Searches one case.
pub(super) fn decide(case: &Case, audit_steps: u64, threads: usize, meter: &mut Meter) -> Result<Right, Halt> {
    let Ok(parts) = Parts::new(case).map(Mutex::new) else { return Err(wrong(case, &[], false)) };
    let first = Mover::new(case, &parts).first_state(case.budgets);
    let end = explore(case, &parts, &first, threads, meter)?;
    let steps = parts.into_inner().steps;
    if let End::Right | End::Trapped(_) = end {
        audit(case, &steps, audit_steps + meter.states / STATES_PER_AUDIT_STEP)?;
    }
    match end {
        End::Right => Ok(Right { messages: None, largest_message: steps.largest_message }),
        End::Wrong(events) => Err(wrong(case, &events, false)),
        End::Trapped(events) => Err(wrong(case, &events, true)),
    }
}

/// Runs `events` again on fresh processors, so that what is reported has really happened.
fn wrong(case: &Case, events: &[Event], is_trapped: bool) -> Halt {
    let (violation, steps) = match TimedRun::new(case) {
        Err(violation) => (Some(violation), Vec::new()),
        Ok(mut run) => match events.iter().try_for_each(|event| run.happen(event)) {
            Ok(()) if is_trapped => (run.judge_as_trap(), run.steps),
            Ok(()) => (run.judge(), run.steps),
            Err(Stuck::Wrong(violation)) => (Some(violation), run.steps),
            Err(Stuck::Impossible) => (None, run.steps),
        },
    };
    match violation {
        Some(violation) => Halt::Verdict(Verdict::Violation(Counterexample::ending_in(case, violation, steps).into())),
        None => CheckError::Impure { algorithm: case.profile.name.to_string() }.into(),
    }
}

/// Whether a search finds that `run` ends in a trap, if it can tell.
pub(super) fn ends_in_trap(case: &Case, run: &TimedRun) -> Option<bool> {
    if case.network.nodes() > MAX_TIMED_NODES {
        return None;
    }
    let parts = Mutex::new(Parts::new(case).ok()?);
    let mut mover = Mover::new(case, &parts);
    let first = mover.first_state(Budgets { crashes: u8::MAX, restarts: u8::MAX, losses: u8::MAX, timeouts: u8::MAX });
    let mut last = run.events.iter().try_fold(first, |state, event| mover.after(&state, event))?;
    moves::end_faults(&mut last);
    let limits = Limits { states: DEFAULT_MAX_STATES, memory: DEFAULT_MAX_MEMORY, deadline: case.deadline };
    let mut meter = Meter { states: 0, memory: 0, limits, watch: &mut |_, _| Ok(()) };
    Some(matches!(explore(case, &parts, &last, 1, &mut meter).ok()?, End::Trapped(events) if events.is_empty()))
}
