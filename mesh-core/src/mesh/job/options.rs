//! How a job is to be run.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::mesh::error::{Error, JobError};
use crate::mesh::ids::{Epoch, JobId, JobUid};
use crate::mesh::settings::in_range;

const DEFAULT_ATTEMPTS: u32 = 3;
const MAX_ATTEMPTS: usize = 65_535;
const MAX_KEY_BYTES: usize = 1024;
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
    /// Set when the attempt fails: the pause before the next, if one is to follow.
    pub pause: OnceLock<Option<Duration>>,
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
    /// Whether the handler's own error is followed by another attempt, as a crash is. Default: false. A closure has no
    /// such error: an `Err` that it returns is its result.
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

    /// Without what the mesh has added.
    pub(crate) fn as_submitted(&self) -> JobOptions {
        JobOptions { slot: None, label: None, retry_of: None, ..self.clone() }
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

    /// The pause before the next attempt, or `None` if `error` on attempt number `attempt` is the job's outcome.
    pub(crate) fn pause_after(&self, attempt: u32, error: &JobError) -> Option<Duration> {
        let retries = match error {
            JobError::Crashed { .. } => true,
            JobError::Failed { .. } => self.retry_on_error.unwrap_or(false),
            JobError::TimedOut => self.retry_on_timeout.unwrap_or(true),
            _ => false,
        };
        let first = self.backoff.unwrap_or_default();
        let longest = self.max_backoff.unwrap_or(DEFAULT_MAX_BACKOFF.max(first));
        let pause = first.saturating_mul(2u32.saturating_pow(attempt - 1)).min(longest);
        (retries && attempt < self.attempts.unwrap_or(DEFAULT_ATTEMPTS)).then_some(pause)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backoff_doubles_up_to_its_limit_and_ends_with_the_attempts() {
        let ms = Duration::from_millis;
        let options = JobOptions::new().attempts(5).backoff(ms(10)).max_backoff(ms(50));
        let pauses: Vec<_> = (1..=5).map(|attempt| options.pause_after(attempt, &JobError::crashed(1, ""))).collect();
        assert_eq!(pauses, [Some(ms(10)), Some(ms(20)), Some(ms(40)), Some(ms(50)), None]);
    }
}
