//! What a check found.

use std::fmt;
use std::ops::RangeInclusive;

use super::counterexample::Counterexample;

/// What a check found. It displays as a few lines for people.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use = "a check that finds a violation still returns a report"]
pub struct Report {
    /// Whether the algorithm is right.
    pub verdict: Verdict,
    /// The distinct states that were reached, summed over the cases.
    pub states: u64,
    /// The cases that were begun. Each is one order of the ids with one set of initiators.
    pub cases: u64,
    /// The fewest and the most messages of its own over all runs, if the verdict is ok.
    pub messages: Option<RangeInclusive<u64>>,
}

/// Whether an algorithm is right.
#[derive(Clone, Debug)]
pub enum Verdict {
    /// Every run is right.
    Ok,
    /// This run is wrong.
    Violation(Box<Counterexample>),
    /// The search stopped undecided.
    Limit(Limit),
}

/// The limit that stopped a search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// This many states.
    States(u64),
    /// This many bytes.
    Memory(u64),
}

impl Report {
    /// Whether every run is right. A search that stopped at a limit is not ok.
    pub fn is_ok(&self) -> bool {
        matches!(self.verdict, Verdict::Ok)
    }

    /// The wrong run, if one was found.
    pub fn counterexample(&self) -> Option<&Counterexample> {
        match &self.verdict {
            Verdict::Violation(counterexample) => Some(counterexample),
            _ => None,
        }
    }
}

impl Verdict {
    /// `ok`, `violation` or `limit`.
    pub fn name(&self) -> &'static str {
        match self {
            Verdict::Ok => "ok",
            Verdict::Violation(_) => "violation",
            Verdict::Limit(_) => "limit",
        }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Limit::States(states) => write!(f, "the limit of {states} states"),
            Limit::Memory(bytes) => write!(f, "the limit of {} MiB of memory", *bytes as f64 / f64::from(1 << 20)),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.verdict.name())?;
        match &self.verdict {
            Verdict::Ok => writeln!(f, "every run ends with one leader, whom every node names")?,
            Verdict::Violation(counterexample) => writeln!(f, "{counterexample}\n")?,
            Verdict::Limit(limit) => writeln!(f, "undecided at {limit}, with no violation so far")?,
        }
        match self.messages.clone().map(RangeInclusive::into_inner) {
            Some((fewest, most)) if fewest == most => writeln!(f, "messages  {most} in every run")?,
            Some((fewest, most)) => writeln!(f, "messages  {fewest} to {most}")?,
            None => {}
        }
        write!(f, "states    {}", self.states)?;
        if self.cases > 1 { write!(f, "\ncases     {}", self.cases) } else { Ok(()) }
    }
}
