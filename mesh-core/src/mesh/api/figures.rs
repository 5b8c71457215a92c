//! How each handler stands, for a snapshot.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::mesh::observe::{HandlerSnapshot, Outcome};
use crate::mesh::state::{Moment, Shared};
use crate::mesh::sync::Ordering;

/// What this process knows. The backlogs are left to the caller.
pub(super) fn of_handlers(shared: &Shared) -> BTreeMap<String, HandlerSnapshot> {
    let handlers = shared.handlers.iter().zip(oldest_ages(shared)).skip(1).map(|(entry, oldest_age)| {
        let outcomes = &entry.outcomes;
        let timed: u64 = outcomes.latencies.iter().map(|bucket| bucket.get()).sum();
        let figures = HandlerSnapshot {
            backlog: 0,
            oldest_age,
            paused: entry.pause.is_on(),
            succeeded: outcomes.of(Outcome::Succeeded),
            failed: [Outcome::Failed, Outcome::Crashed, Outcome::TimedOut].map(|it| outcomes.of(it)).iter().sum(),
            mean_latency: outcomes.total_nanoseconds.get().checked_div(timed).map(Duration::from_nanos),
        };
        (entry.name.to_string(), figures)
    });
    handlers.collect()
}

/// For each handler, how long the first of its waiting jobs here has been due. Jobs that are not timed have no age.
fn oldest_ages(shared: &Shared) -> Vec<Option<Duration>> {
    let mut ages = vec![None; shared.handlers.iter().len()];
    if shared.measures_latency.load(Ordering::Relaxed) {
        let (releases, now) = (shared.timer.release_times(), shared.timer.now());
        shared.intake.visit_unfinished(|job| {
            let (age, accepted) = (&mut ages[usize::from(job.handler)], Moment::acceptance_of(job));
            let waits = || !job.is_done() && !job.claim().is_running() && !releases.contains_key(&job.id());
            if age.is_none() && accepted != Moment(0) && waits() {
                let stored = job.label().map_or(Duration::ZERO, |label| label.waited);
                let delay = job.option(|options| options.delay).unwrap_or_default();
                *age = Some((now.since(accepted) + stored).saturating_sub(delay));
            }
        });
    }
    ages
}
