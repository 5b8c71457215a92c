//! What a check found.

use std::fmt;
use std::ops::RangeInclusive;

use super::budget::Budgets;
use super::counterexample::Counterexample;
use super::limit::Limit;

/// What a check found. It displays as a few lines for people.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use = "a check that finds a violation still returns a report"]
pub struct Report {
    /// Whether the algorithm is right.
    pub verdict: Verdict,
    /// Whether the links that were checked keep the order of messages.
    pub fifo: bool,
    /// The faults that each run could have. It is `None` for an algorithm without timers or chance that got none, all of
    /// whose runs must end.
    pub budgets: Option<Budgets>,
    /// The distinct states that were reached, summed over the cases.
    pub states: u64,
    /// The cases that were begun. Each is one order of the ids with one set of initiators.
    pub cases: u64,
    /// The cases of the whole check, if 64 bits hold their number.
    pub all_cases: Option<u64>,
    /// The fewest and the most messages of its own over all runs, if the verdict is ok and there are no `budgets`.
    pub messages: Option<RangeInclusive<u64>>,
    /// The size of the largest message in any run, if the verdict is ok.
    pub largest_message_bytes: Option<u64>,
    pub(super) may_lose: bool,
    pub(super) has_terms: bool,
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

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.verdict.name())?;
        let links = if self.fifo { "FIFO" } else { "unordered" };
        let others = if self.may_lose { "and every other node names it or has lost" } else { "whom every node names" };
        let safe = if self.has_terms { "no term has two leaders" } else { "no two nodes lead at once" };
        let model = match self.budgets {
            None => format!("{links} links"),
            Some(budgets) => format!("{links} links with {}{budgets}", if budgets.is_empty() { "" } else { "up to " }),
        };
        match &self.verdict {
            Verdict::Ok if self.budgets.is_some() => {
                writeln!(f, "{safe}, and a good ending can always be reached, on {model}")?
            }
            Verdict::Ok => writeln!(f, "every run on {model} ends with one leader, {others}")?,
            Verdict::Violation(counterexample) if self.budgets.is_some() => {
                writeln!(f, "{counterexample}\n\nmodel     {model}")?
            }
            Verdict::Violation(counterexample) => writeln!(f, "{counterexample}\n")?,
            Verdict::Limit(limit) => writeln!(f, "undecided at {limit}, with no violation so far on {model}")?,
        }
        match self.messages.clone().map(RangeInclusive::into_inner) {
            Some((fewest, most)) if fewest == most => writeln!(f, "messages  {most} in every run")?,
            Some((fewest, most)) => writeln!(f, "messages  {fewest} to {most}")?,
            None => {}
        }
        if let Some(bytes) = self.largest_message_bytes {
            writeln!(f, "largest   {bytes} byte{}", if bytes == 1 { "" } else { "s" })?;
        }
        write!(f, "states    {}", self.states)?;
        match (&self.verdict, self.all_cases) {
            (_, Some(1)) => Ok(()),
            (Verdict::Limit(_), Some(all)) => write!(f, "\ncases     {} begun, of {all}", self.cases),
            (Verdict::Limit(_), None) => write!(f, "\ncases     {} begun, of more than 10^19", self.cases),
            _ => write!(f, "\ncases     {}", self.cases),
        }
    }
}
