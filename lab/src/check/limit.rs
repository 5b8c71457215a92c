//! What can stop a search undecided.

use std::fmt;
use std::time::{Duration, Instant};

/// The limit that stopped a search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// This many states.
    States(u64),
    /// This many bytes.
    Memory(u64),
    /// This much time.
    Time(Duration),
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Limit::States(states) => write!(f, "the limit of {states} states"),
            Limit::Memory(bytes) => write!(f, "the limit of {} MiB of memory", *bytes as f64 / f64::from(1 << 20)),
            Limit::Time(time) => write!(f, "the time limit of {time:?}"),
        }
    }
}

/// When a check began and how long it may take, if there is a limit. Without one, the clock is never read.
#[derive(Clone, Copy, Default)]
pub(super) struct Deadline(Option<(Instant, Duration)>);

impl Deadline {
    pub fn after(time: Option<Duration>) -> Deadline {
        Deadline(time.map(|time| (Instant::now(), time)))
    }

    #[inline]
    pub fn check(&self) -> Result<(), Limit> {
        match self.0 {
            Some((began, time)) if began.elapsed() >= time => Err(Limit::Time(time)),
            _ => Ok(()),
        }
    }
}
