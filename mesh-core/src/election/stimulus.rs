//! What makes a processor take a step, and what a step asks of its host beside sending.

use serde::{Deserialize, Serialize};

use super::site::Port;

/// The longest that a link takes, in ticks.
pub const TICKS_PER_DELAY: u64 = 64;

/// The longest timer, and the latest time for a fault or the end of a run.
pub const MAX_TICKS: u64 = 1_000_000_000;

/// The cause of a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stimulus<M> {
    /// It starts as an initiator.
    Start,
    /// A message comes in on a port.
    Message(Port, M),
    /// The timer of this name ends.
    Timer(&'static str),
    /// It restarts after a crash.
    Recover,
}

/// What a step did to one timer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct TimerChange {
    /// The timer's name.
    pub name: &'static str,
    /// In how many ticks it ends, or `None` if it is cancelled.
    pub ticks: Option<u64>,
}

/// One random choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Coin {
    /// What was drawn, from 0.
    pub value: u32,
    /// How many values there were.
    pub of: u32,
}
