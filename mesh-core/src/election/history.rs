//! Who led when, in a run with timers, chance or faults.

use serde::Serialize;

use super::error::ElectionError;
use super::judge::Election;

/// A run's verdict, and its history whether it was right or wrong.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// What [`Algorithm::elect`](super::Algorithm::elect) returns.
    pub result: Result<Election, ElectionError>,
    /// `None` if the run was refused, or is [classic](super::Profile::is_classic) and has no faults and no time limit.
    pub history: Option<History>,
}

impl From<Result<Election, ElectionError>> for Outcome {
    fn from(result: Result<Election, ElectionError>) -> Outcome {
        Outcome { result, history: None }
    }
}

/// What happened in a run. Times are in ticks.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct History {
    /// The id that leads at the end, if the ending is good. Safety may still have been broken on the way.
    pub leader: Option<u64>,
    /// Each time that a processor took the lead, in order.
    pub terms: Vec<Reign>,
    /// The spans in which no live processor led. The first begins at 0.
    pub vacancies: Vec<Vacancy>,
    /// Their sum.
    pub leaderless: u64,
    /// When the run ended.
    pub ended_at: u64,
    /// The faults that struck, such as `crash 3@100`.
    pub faults: Vec<String>,
    /// The ids of the processors that are down at the end, rising.
    pub down: Vec<u64>,
    /// The messages that were sent.
    pub sent: u64,
    /// Those of them that were lost.
    pub lost: u64,
}

/// The time for which one processor held itself leader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Reign {
    /// Its term. For an algorithm without terms, the reigns are numbered from 1.
    pub term: u64,
    /// The leader's id.
    pub leader: u64,
    /// When it took the lead.
    pub at: u64,
    /// When it crashed or stopped leading, if it did.
    pub until: Option<u64>,
}

/// A span in which no live processor held itself leader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Vacancy {
    /// When it began.
    pub from: u64,
    /// When a processor took the lead, if one did.
    pub to: Option<u64>,
}

impl History {
    /// For each time that the last leader was lost and another followed, the ticks between the two.
    pub fn failovers(&self) -> impl Iterator<Item = u64> {
        self.vacancies.iter().skip(1).filter_map(|vacancy| Some(vacancy.to? - vacancy.from))
    }
}
