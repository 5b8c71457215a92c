//! One attempt of a store's job: the options that it runs with, and what its end means for the store.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use super::records::{End, Held, History, Outcome, later, time_left};
use crate::mesh::error::JobError;
use crate::mesh::job::{JobOptions, Label, Sequel, TimeSlot};

/// The options of one attempt. The store has seen to the job's delay and key, and counts its deadline.
pub(super) fn options_of(job: &Held, defaults: Option<&JobOptions>) -> JobOptions {
    let mut options = defaults.map_or_else(|| job.options.clone(), |defaults| job.options.or(defaults));
    let first_failure = job.history.errors.first().and_then(|attempt| attempt.at.elapsed().ok()).unwrap_or_default();
    options.deadline =
        time_left(&job.options, job.accepted).or(options.deadline.map(|time| time.saturating_sub(first_failure)));
    options.delay = options.delay.filter(|_| job.options.delay.is_none() && job.history.attempts == 0);
    options.slot = job.slot.map(|(time, epoch)| TimeSlot { time, epoch });
    let waited = job.accepted.elapsed().unwrap_or_default();
    options.label = Some(Arc::new(Label { id: job.id, uid: job.uid, waited, sequel: OnceLock::new() }));
    options
}

pub(super) fn end_of(outcome: Outcome, options: &JobOptions, mut history: History) -> End {
    let attempt = history.attempts + 1;
    // It is given out no later than its deadline, to be timed out.
    let due_after = |pause: Duration| later(SystemTime::now(), pause.min(options.deadline.unwrap_or(Duration::MAX)));
    match (outcome, options.label.as_ref().and_then(|label| label.sequel.get())) {
        (Err(JobError::ShutDown), _) => End::HandBack,
        (Ok(result), _) => End::Done(Ok(result), History { attempts: attempt, ..history }),
        (Err(_), Some(&Sequel::Snooze(pause))) => End::Retry(due_after(pause), history),
        (Err(error), Some(&sequel)) => {
            history.record(attempt, &error);
            if let Sequel::Retry(pause) = sequel {
                End::Retry(due_after(pause), history)
            } else {
                End::Done(Err(error), history)
            }
        }
        (Err(error), None) => End::Done(Err(error), history),
    }
}

/// Whether a child died of `SIGHUP`, `SIGINT` or `SIGTERM`, or exited as a shell does that has caught one.
pub(super) fn is_stop_signal(end: &End) -> bool {
    let error = match end {
        End::Done(Err(error), _) => Some(error),
        End::Retry(_, history) => history.errors.last().map(|attempt| &attempt.error),
        _ => None,
    };
    let signal = match error {
        Some(JobError::Crashed { signal: Some(signal), .. }) => *signal,
        Some(JobError::Crashed { exit_code: Some(code), .. } | JobError::Failed { exit_code: Some(code), .. }) => {
            code - 128
        }
        _ => return false,
    };
    [1, 2, 15].contains(&signal)
}
