//! The parts of a step that only a run with timers or faults has.

use serde::{Deserialize, Serialize};

use crate::election::stimulus::TimerChange;

/// What a step is, if it is neither a start nor a receipt.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum TraceEvent {
    /// The processor handles the end of a timer.
    Timeout {
        /// The timer's name.
        timer: String,
    },
    /// The processor recovers from a crash.
    Restart,
    /// The processor loses its state and its timers.
    Crash,
    /// The message that the processor would have received is lost.
    Loss {
        /// Why.
        cause: LossCause,
    },
    /// Some processors are cut off from the others. Partitions may overlap.
    Partition {
        /// Their positions, of which the step's node is the first.
        side: Vec<usize>,
    },
    /// A partition ends.
    Heal {
        /// As the partition had it.
        side: Vec<usize>,
    },
}

/// Why a message is lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LossCause {
    /// The link lost it.
    Chance,
    /// Its receiver is down.
    Down,
    /// A partition lies between its sender and its receiver.
    Partition,
}

/// What a step did to one timer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TraceTimer {
    /// The timer's name.
    pub name: String,
    /// In how many ticks it ends, or `None` if it is cancelled.
    pub ticks: Option<u64>,
}

impl From<TimerChange> for TraceTimer {
    fn from(TimerChange { name, ticks }: TimerChange) -> TraceTimer {
        TraceTimer { name: name.to_owned(), ticks }
    }
}
