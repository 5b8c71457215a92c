//! What can stop a search undecided.

use std::fmt;
use std::time::{Duration, Instant};

/// The default of [`Checker::max_states`](super::Checker::max_states).
pub const DEFAULT_MAX_STATES: u64 = 100_000_000;
/// The default of [`Checker::max_memory`](super::Checker::max_memory).
pub const DEFAULT_MAX_MEMORY: u64 = 2 << 30;
/// The default of [`Checker::max_term`](super::Checker::max_term).
pub const DEFAULT_MAX_TERM: u64 = 32;

/// Up to this many states, starting threads would cost more than it saves.
pub(super) const STATES_ALONE: u64 = 2048;

/// How often a search on one thread says how far it has come.
const STATES_PER_NEWS: u64 = 1024;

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
    /// Some runs go past this term, and were followed no further.
    Term(u64),
    /// The coins of one step can fall in more ways than this.
    Coins(u64),
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Limit::States(states) => write!(f, "the limit of {states} states"),
            Limit::Memory(bytes) => write!(f, "the limit of {} MiB of memory", *bytes as f64 / f64::from(1 << 20)),
            Limit::Time(time) => write!(f, "the time limit of {time:?}"),
            Limit::Term(term) => write!(f, "the limit of term {term}, which some runs go past"),
            Limit::Coins(ways) => write!(f, "the limit of {ways} ways for the coins of one step to fall"),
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

/// All that one case may use.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub states: u64,
    pub memory: u64,
    pub deadline: Deadline,
}

impl Limits {
    /// Whether a search may hold this many states and bytes.
    #[inline]
    pub fn check(&self, states: u64, memory: usize) -> Result<(), Limit> {
        if states > self.states {
            return Err(Limit::States(self.states));
        }
        if memory as u64 > self.memory {
            return Err(Limit::Memory(self.memory));
        }
        self.deadline.check()
    }
}

/// Is told the states and the bytes now and then, and may stop the search.
pub(super) type Watch<'a> = &'a mut dyn FnMut(u64, usize) -> Result<(), Limit>;

/// Counts the states of one case, on the thread that began it.
pub(super) struct Meter<'a> {
    pub states: u64,
    /// The bytes that its search last held.
    pub memory: usize,
    pub limits: Limits,
    pub watch: Watch<'a>,
}

impl Meter<'_> {
    /// Counts one more state, unless a limit forbids it.
    #[inline]
    pub fn admit(&mut self, memory: usize) -> Result<(), Limit> {
        self.limits.check(self.states + 1, memory)?;
        (self.states, self.memory) = (self.states + 1, memory);
        if self.states.is_multiple_of(STATES_PER_NEWS) { (self.watch)(self.states, memory) } else { Ok(()) }
    }
}
