//! What a mesh has done since it started.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::mesh::error::JobError;
use crate::mesh::sync::CachePadded;

/// One counter. Nothing is ordered by it, so a model checker need not see it.
#[derive(Debug, Default)]
pub(crate) struct Count(AtomicU64);

impl Count {
    #[inline]
    pub fn add(&self, amount: usize) {
        self.0.fetch_add(amount as u64, Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

macro_rules! counters {
    ($($name:ident: $doc:literal,)*) => {
        /// What a mesh has done since it started. Every counter only rises.
        #[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(default)]
        #[non_exhaustive]
        pub struct Counters {
            /// Jobs accepted.
            pub submitted: u64,
            /// Jobs that ended with a result.
            pub succeeded: u64,
            /// Jobs that ended with their handler's own error.
            pub failed: u64,
            /// Jobs that crashed on every attempt.
            pub crashed: u64,
            /// Jobs that timed out.
            pub timed_out: u64,
            /// Jobs that were cancelled or fenced off.
            pub cancelled: u64,
            /// Jobs that shutdown cut short.
            pub shut_down: u64,
            $(#[doc = $doc] pub $name: u64,)*
        }

        /// The live form of the counters that no handler keeps.
        #[derive(Default)]
        pub(crate) struct Tallies {
            $(pub $name: CachePadded<Count>,)*
        }

        impl Tallies {
            pub fn read<'a>(&self, submitted: u64, handlers: impl Iterator<Item = &'a Outcomes> + Clone) -> Counters {
                let total = |outcome: Outcome| handlers.clone().map(|outcomes| outcomes.of(outcome)).sum();
                Counters {
                    submitted,
                    succeeded: total(Outcome::Succeeded),
                    failed: total(Outcome::Failed),
                    crashed: total(Outcome::Crashed),
                    timed_out: total(Outcome::TimedOut),
                    cancelled: total(Outcome::Cancelled),
                    shut_down: total(Outcome::ShutDown),
                    $($name: self.$name.get(),)*
                }
            }
        }

        impl Counters {
            /// The name, meaning and value of each counter that no handler keeps.
            pub(crate) fn described(&self) -> Vec<(&'static str, &'static str, u64)> {
                vec![$((stringify!($name), $doc, self.$name),)*]
            }
        }
    };
}

counters! {
    retried: "Attempts that were followed by another.",
    reassigned: "Jobs moved off a leaf that died, left or became a root.",
    resent: "Jobs sent again by the submitting side, because no root reassigned them.",
    stolen: "Jobs that an idle leaf took from a busy one.",
    refused: "Times that a root with no leaves refused a job, which then went to another.",
    parked: "Jobs that had to wait because there was no leaf anywhere.",
    joins: "Nodes that joined, or came back after a crash.",
    rejoins: "Leaves that joined again after losing their root.",
    promotions: "Leaves made roots to keep up the number of roots.",
    demotions: "Roots with no leaves that were made leaves.",
    crashes: "Nodes that crashed.",
    kills: "Nodes that were killed.",
    restarts: "Managers that a supervisor restarted.",
    given_up: "Nodes that a supervisor gave up on.",
    worker_restarts: "Workers replaced after a crash.",
    abandoned: "Workers abandoned and replaced, because their job ignored its cancellation.",
    elections: "Elections begun.",
    election_messages: "Messages that roots sent each other in elections.",
}

/// The six ways in which a job can end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Succeeded,
    Failed,
    Crashed,
    TimedOut,
    Cancelled,
    ShutDown,
}

impl Outcome {
    pub const LABELLED: [(Outcome, &str); 6] = [
        (Outcome::Succeeded, "succeeded"),
        (Outcome::Failed, "failed"),
        (Outcome::Crashed, "crashed"),
        (Outcome::TimedOut, "timed_out"),
        (Outcome::Cancelled, "cancelled"),
        (Outcome::ShutDown, "shut_down"),
    ];

    pub fn label(self) -> &'static str {
        Outcome::LABELLED[self as usize].1
    }

    pub fn of(error: &JobError) -> Outcome {
        match error {
            JobError::Failed { .. } | JobError::Taken | JobError::ResultGone => Outcome::Failed,
            JobError::Crashed { .. } => Outcome::Crashed,
            JobError::TimedOut => Outcome::TimedOut,
            JobError::Cancelled | JobError::Fenced => Outcome::Cancelled,
            JobError::ShutDown | JobError::Kept => Outcome::ShutDown,
        }
    }
}

/// How one handler's jobs have ended, and how long they took from acceptance.
#[derive(Default)]
pub(crate) struct Outcomes {
    counts: [Count; 6],
    /// One for each of [`Outcomes::BUCKETS`], and one for the rest.
    pub latencies: [Count; 16],
    pub total_nanoseconds: Count,
}

impl Outcomes {
    /// The histogram's upper bounds, in seconds.
    pub const BUCKETS: [f64; 15] =
        [0.00001, 0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 30.0, 120.0, 600.0];

    #[inline]
    pub fn count(&self, outcome: Outcome) {
        self.counts[outcome as usize].add(1);
    }

    pub fn of(&self, outcome: Outcome) -> u64 {
        self.counts[outcome as usize].get()
    }

    pub fn total(&self) -> u64 {
        self.counts.iter().map(Count::get).sum()
    }

    pub fn time(&self, latency: Duration) {
        self.latencies[Self::BUCKETS.partition_point(|&bound| bound < latency.as_secs_f64())].add(1);
        self.total_nanoseconds.add(latency.as_nanos() as usize);
    }
}
