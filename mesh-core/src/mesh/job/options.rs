//! How a job is to be run.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::advice::{Advice, Sequel};
use super::heritage::Heritage;
use crate::mesh::error::{Error, JobError};
use crate::mesh::ids::{Epoch, JobId, JobUid};
use crate::mesh::settings::{UNLIMITED, in_range};

const DEFAULT_ATTEMPTS: u32 = 3;
const MAX_ATTEMPTS: usize = 65_535;
const MAX_KEY_BYTES: usize = 1024;
/// Begins the key of a retry. No header or command line can hold it.
const RETRY_KEY: &str = "\0retry of ";
/// The longest pause that jitter makes of one, as a factor.
const JITTER: f64 = 1.25;
const DEFAULT_MAX_BACKOFF: Duration = Duration::from_secs(60);

/// Which jobs start first. Priorities are strict: low jobs wait for as long as there are others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Priority {
    /// Bulk work.
    Low,
    /// The default.
    #[default]
    Normal,
    /// Urgent work.
    High,
}

impl Priority {
    pub(crate) const HIGHEST_FIRST: [Priority; 3] = [Priority::High, Priority::Normal, Priority::Low];
}

/// What a periodic job stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TimeSlot {
    pub time: SystemTime,
    pub epoch: Epoch,
}

/// Who a job is, if this record is only one attempt of a store's job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Label {
    pub id: JobId,
    pub uid: JobUid,
    /// How long it had been in the store.
    pub waited: Duration,
    /// Set when the attempt fails.
    pub sequel: OnceLock<Sequel>,
}

macro_rules! options {
    ($($(#[doc = $doc:literal])* $(#[serde($($serde:tt)*)])? $name:ident: $kind:ty,)*) => {
        /// Options for one job or for all jobs of a handler. What a job leaves unset, its handler's options decide.
        ///
        /// ```
        /// use std::time::Duration;
        /// use rootmesh_core::{JobOptions, Mesh, Priority};
        ///
        /// let mesh = Mesh::builder().workers(2).start()?;
        /// let urgent = mesh.with(JobOptions::new().priority(Priority::High).deadline(Duration::from_secs(5)));
        /// assert_eq!(urgent.submit_fn(|job| job.attempt())?.wait()?, 1);
        /// # Ok::<(), Box<dyn std::error::Error>>(())
        /// ```
        #[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        pub struct JobOptions {
            $(
                $(#[doc = $doc])*
                $(#[serde($($serde)*)])?
                #[serde(skip_serializing_if = "Option::is_none")]
                pub $name: Option<$kind>,
            )*
            /// While a job with this key is unfinished, and for `keep_keys` after, the same key gives the same job.
            /// Each handler has keys of its own, of at most 1,024 bytes.
            #[serde(skip_serializing_if = "Option::is_none")]
            pub key: Option<String>,
            #[serde(skip)]
            pub(crate) slot: Option<TimeSlot>,
            #[serde(skip)]
            pub(crate) label: Option<Arc<Label>>,
            #[serde(skip)]
            pub(crate) retry_of: Option<JobId>,
            #[serde(skip)]
            pub(crate) heritage: Option<Heritage>,
            /// Whether the job waits, once accepted, until those that it follows set it off.
            #[serde(skip)]
            pub(crate) is_step: bool,
        }

        impl JobOptions {
            $(
                $(#[doc = $doc])*
                pub fn $name(mut self, $name: $kind) -> JobOptions {
                    self.$name = Some($name);
                    self
                }
            )*

            /// These options, with `defaults` wherever they are unset.
            pub(crate) fn or(&self, defaults: &JobOptions) -> JobOptions {
                JobOptions {
                    $($name: self.$name.or(defaults.$name),)*
                    key: self.key.as_ref().or(defaults.key.as_ref()).cloned(),
                    slot: self.slot.or(defaults.slot),
                    label: self.label.clone(),
                    retry_of: self.retry_of,
                    heritage: self.heritage.clone().or_else(|| defaults.heritage.clone()),
                    is_step: self.is_step,
                }
            }
        }
    };
}

options! {
    /// The job times out this long after it was accepted and its delay has passed, whether it waits or runs.
    #[serde(with = "humantime_serde")]
    deadline: Duration,
    /// An attempt that has run for this long is stopped, and counts as failed. Time spent waiting does not count.
    #[serde(with = "humantime_serde")]
    timeout: Duration,
    /// How often the job is tried, from 1 to 65,535. Default: 3. Losing a node costs no attempt.
    attempts: u32,
    /// The pause before the second attempt. It doubles for each further one. Default: none.
    #[serde(with = "humantime_serde")]
    backoff: Duration,
    /// The longest pause that doubling leads to. Default: 1 minute.
    #[serde(with = "humantime_serde")]
    max_backoff: Duration,
    /// Whether each pause is made up to a quarter longer, at random, so that jobs which failed together do not come back
    /// together. No pause passes a `max_backoff` that is set. Default: true.
    jitter: bool,
    /// Whether the handler's own error is followed by another attempt, as a crash is. Default: true for a task, and
    /// otherwise false. A closure has no such error: an `Err` that it returns is its result.
    retry_on_error: bool,
    /// Whether an attempt that ran past `timeout` is followed by another. Default: true.
    retry_on_timeout: bool,
    /// Which jobs it starts before.
    priority: Priority,
    /// The job starts no sooner than this long after it was accepted.
    #[serde(with = "humantime_serde")]
    delay: Duration,
    /// Once there is a later epoch than this, the job is neither accepted nor started.
    fence: Epoch,
}

impl JobOptions {
    /// No option set.
    pub fn new() -> JobOptions {
        JobOptions::default()
    }

    /// Sets the idempotency [`key`](JobOptions#structfield.key).
    pub fn key(mut self, key: impl Into<String>) -> JobOptions {
        self.key = Some(key.into());
        self
    }

    /// For the job that repeats a failed one. Its key makes one job of the calls that come before the store has noted it.
    pub(crate) fn for_retry(self, of: JobId, uid: Option<JobUid>) -> JobOptions {
        let key = Some(format!("{RETRY_KEY}{of} {}", uid.unwrap_or(JobUid(0))));
        JobOptions { key, fence: None, delay: None, retry_of: Some(of), ..self }
    }

    /// The key, if a submitter gave it.
    pub(crate) fn own_key(&self) -> Option<&str> {
        self.key.as_deref().filter(|key| !key.starts_with(RETRY_KEY))
    }

    /// Without what the mesh has added.
    pub(crate) fn as_submitted(&self) -> JobOptions {
        JobOptions { slot: None, label: None, retry_of: None, heritage: None, is_step: false, ..self.clone() }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        in_range("attempts", self.attempts.map(|attempts| attempts as usize), 1, MAX_ATTEMPTS)?;
        match self.key.as_ref().map(String::len) {
            Some(bytes) if bytes > MAX_KEY_BYTES => {
                Err(Error::setting("key", format!("{bytes} bytes is past the limit of {MAX_KEY_BYTES}")))
            }
            _ => Ok(()),
        }
    }

    /// What follows when attempt number `attempt` ends in `error`.
    pub(crate) fn sequel_to(&self, attempt: u32, error: &JobError, advice: Advice) -> Sequel {
        let retries = match (advice, error) {
            (Advice::Snooze(pause), _) => return Sequel::Snooze(pause),
            (Advice::Never, _) => false,
            (_, JobError::Crashed { .. }) => true,
            (_, JobError::Failed { .. }) => self.retry_on_error.unwrap_or(matches!(advice, Advice::Again(_))),
            (_, JobError::TimedOut) => self.retry_on_timeout.unwrap_or(true),
            _ => false,
        };
        match advice {
            _ if !retries || attempt >= self.attempts.unwrap_or(DEFAULT_ATTEMPTS) => Sequel::End,
            Advice::Again(Some(pause)) => Sequel::Retry(pause),
            Advice::NoSooner(least) => Sequel::Retry(self.backoff_after(attempt).max(least)),
            _ => Sequel::Retry(self.backoff_after(attempt)),
        }
    }

    fn backoff_after(&self, attempt: u32) -> Duration {
        let first = self.backoff.unwrap_or_default();
        let longest = self.max_backoff.unwrap_or(DEFAULT_MAX_BACKOFF.max(first));
        let pause = first.saturating_mul(2u32.saturating_pow(attempt - 1)).min(longest).min(UNLIMITED);
        if pause.is_zero() || self.jitter == Some(false) {
            return pause;
        }
        // A `max_backoff` that was asked for is kept to, so there the range lies below it.
        let most = pause.mul_f64(JITTER).min(self.max_backoff.unwrap_or(Duration::MAX));
        most.div_f64(JITTER) + (most - most.div_f64(JITTER)).mul_f64(fastrand::f64())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ms(millis: u64) -> Duration {
        Duration::from_millis(millis)
    }

    #[test]
    fn backoff_doubles_up_to_its_limit_and_ends_with_the_attempts() {
        let options = JobOptions::new().attempts(5).backoff(ms(10)).max_backoff(ms(50)).jitter(false);
        let sequels =
            [1, 2, 3, 4, 5].map(|attempt| options.sequel_to(attempt, &JobError::crashed(1, ""), Advice::NONE));
        assert_eq!(sequels[..4], [10, 20, 40, 50].map(|pause| Sequel::Retry(ms(pause))));
        assert_eq!(sequels[4], Sequel::End);
    }

    #[test]
    fn by_default_pauses_spread_over_a_quarter_more_but_never_past_max_backoff() {
        fastrand::seed(1);
        let range_of = |options: JobOptions| {
            let pauses: Vec<_> = (0..5000).map(|_| options.backoff_after(1).as_millis()).collect();
            (pauses.iter().min().copied(), pauses.iter().max().copied())
        };
        assert_eq!(range_of(JobOptions::new().backoff(ms(100))), (Some(100), Some(124)));
        assert_eq!(range_of(JobOptions::new().backoff(ms(100)).max_backoff(ms(100))), (Some(80), Some(99)));
    }
}
