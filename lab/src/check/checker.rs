//! The settings of a check.

use std::time::Duration;

use rootmesh_core::election::{Algorithm, Network, Options};

use super::budget::Budgets;
use super::limit::{DEFAULT_MAX_MEMORY, DEFAULT_MAX_STATES, DEFAULT_MAX_TERM, Deadline, Limit};
use super::pass::{Check, Progress};
use super::report::{Report, Verdict};
use super::timed::MAX_TIMED_NODES;
use super::totals::Totals;
use super::violation::CheckError;
use crate::crew::cores;
use crate::other_ids::SPREADS;

/// Within this, each table's entries can be numbered in 32 bits.
const MOST_MEMORY: u64 = 32 << 30;
/// More threads than this only cost memory.
const MOST_THREADS: usize = 1024;
/// The states that are explored with each set of other ids, beside those of one whole run.
const OTHER_IDS_STATES: u64 = 20_000;

/// How to check an algorithm. By default every processor starts, the ids stay where they are, nothing fails, and links
/// are FIFO only if the algorithm declares that it needs that.
#[derive(Clone, Debug)]
pub struct Checker {
    options: Options,
    every_order: bool,
    every_initiator_set: bool,
    other_ids: Option<bool>,
    unordered: Option<bool>,
    reduction: bool,
    max_states: u64,
    max_memory: u64,
    max_time: Option<Duration>,
    max_term: u64,
    budgets: Budgets,
    threads: Option<usize>,
}

impl Default for Checker {
    fn default() -> Checker {
        Checker {
            options: Options::new(),
            every_order: false,
            every_initiator_set: false,
            other_ids: None,
            unordered: None,
            reduction: true,
            max_states: DEFAULT_MAX_STATES,
            max_memory: DEFAULT_MAX_MEMORY,
            max_time: None,
            max_term: DEFAULT_MAX_TERM,
            budgets: Budgets::default(),
            threads: None,
        }
    }
}

impl Checker {
    /// The defaults.
    pub fn new() -> Checker {
        Checker::default()
    }

    /// Only the processors with these ids start.
    pub fn initiators(self, ids: impl IntoIterator<Item = u64>) -> Checker {
        Checker { options: self.options.initiators(ids), ..self }
    }

    /// Tries every non-empty set of initiators, in place of [`initiators`](Self::initiators).
    pub fn every_initiator_set(self, every_initiator_set: bool) -> Checker {
        Checker { every_initiator_set, ..self }
    }

    /// Tries the network's ids in every order.
    pub fn every_order(self, every_order: bool) -> Checker {
        Checker { every_order, ..self }
    }

    /// Whether to search again, briefly, with ids of other values in the same order, 0 and `u64::MAX` among them. That
    /// finds an algorithm which counts on the ids being 1 to N. By default it comes with
    /// [`every_order`](Self::every_order). The report's figures leave it out.
    pub fn other_ids(self, other_ids: bool) -> Checker {
        Checker { other_ids: Some(other_ids), ..self }
    }

    /// Says whether messages may overtake each other on a link, whatever the algorithm declares.
    pub fn unordered(self, unordered: bool) -> Checker {
        Checker { unordered: Some(unordered), ..self }
    }

    /// Lets up to this many crashes happen in a run, at any node and any moment.
    pub fn crashes(self, crashes: u8) -> Checker {
        Checker { budgets: Budgets { crashes, ..self.budgets }, ..self }
    }

    /// Lets up to this many of the [`crashes`](Self::crashes) be followed by a restart.
    pub fn restarts(self, restarts: u8) -> Checker {
        Checker { budgets: Budgets { restarts, ..self.budgets }, ..self }
    }

    /// Lets the links lose up to this many messages in a run.
    pub fn losses(self, losses: u8) -> Checker {
        Checker { budgets: Budgets { losses, ..self.budgets }, ..self }
    }

    /// Lets up to this many timers in a run end early: while a message is on its way, or before one that ends sooner.
    pub fn timeouts(self, timeouts: u8) -> Checker {
        Checker { budgets: Budgets { timeouts, ..self.budgets }, ..self }
    }

    /// Whether to skip schedules that only reorder independent steps. It is on by default, and changes neither the
    /// verdict nor the message counts. With timers, chance or faults, nothing is skipped.
    pub fn reduction(self, reduction: bool) -> Checker {
        Checker { reduction, ..self }
    }

    /// Stops undecided rather than go past this many states, summed over the cases.
    pub fn max_states(self, max_states: u64) -> Checker {
        Checker { max_states, ..self }
    }

    /// Stops undecided once the search's tables pass this many bytes, or 32 GiB if that is less.
    pub fn max_memory(self, bytes: u64) -> Checker {
        Checker { max_memory: bytes.min(MOST_MEMORY), ..self }
    }

    /// Stops undecided after this long. By default there is no such limit.
    pub fn max_time(self, time: Duration) -> Checker {
        Checker { max_time: Some(time), ..self }
    }

    /// Follows no run past this term. If one goes further and none is wrong, the check is undecided.
    pub fn max_term(self, max_term: u64) -> Checker {
        Checker { max_term, ..self }
    }

    /// Searches on this many threads, from 1 to 1,024. The default is one for each core. Unless a limit stops the search,
    /// the verdict, the figures and the length of a counterexample are the same with any number.
    pub fn threads(self, threads: usize) -> Checker {
        Checker { threads: Some(threads.clamp(1, MOST_THREADS)), ..self }
    }

    /// Explores every schedule of `algorithm` on `network`, up to the first violation.
    pub fn run(&self, algorithm: &dyn Algorithm, network: &Network) -> Result<Report, CheckError> {
        self.run_with_progress(algorithm, network, |_| {})
    }

    /// As [`run`](Self::run), and calls `progress` every few thousand states.
    pub fn run_with_progress(
        &self,
        algorithm: &dyn Algorithm,
        network: &Network,
        mut progress: impl FnMut(Progress),
    ) -> Result<Report, CheckError> {
        let profile = algorithm.declaration();
        if !profile.checkable {
            return Err(CheckError::Uncheckable { algorithm: profile.name.into() });
        }
        profile.fits(network)?;
        let budgets = Budgets { timeouts: if profile.timers { self.budgets.timeouts } else { 0 }, ..self.budgets };
        let Budgets { crashes, restarts, .. } = budgets;
        if restarts > crashes {
            return Err(CheckError::RestartsWithoutCrashes { restarts, crashes });
        }
        let budgets = (!profile.is_classic() || !budgets.is_empty()).then_some(budgets);
        if budgets.is_some() && network.nodes() > MAX_TIMED_NODES {
            return Err(CheckError::TooManyNodes { nodes: network.nodes(), most: MAX_TIMED_NODES });
        }
        let fifo = self.unordered.map_or(profile.fifo, |unordered| !unordered);
        let check = Check {
            algorithm,
            profile: &profile,
            network,
            options: &self.options,
            every_order: self.every_order,
            every_initiator_set: self.every_initiator_set,
            reduction: self.reduction,
            fifo,
            budgets,
            max_term: self.max_term,
            max_memory: self.max_memory,
            deadline: Deadline::after(self.max_time),
            threads: self.threads.unwrap_or_else(cores),
        };
        let mut totals = Totals::within(self.max_states);
        let mut verdict = check.pass(None, &mut totals, &mut progress)?;
        for spread in SPREADS.into_iter().filter(|_| self.other_ids.unwrap_or(self.every_order)) {
            if let Verdict::Ok = verdict {
                let mut brief = Totals::within(OTHER_IDS_STATES + totals.most + 2 * network.links() as u64);
                // How far several threads get within the limit would be left to chance.
                verdict = match (Check { threads: 1, ..check }).pass(Some(spread), &mut brief, &mut |_| {})? {
                    Verdict::Limit(limit) if !matches!(limit, Limit::Time(_)) => Verdict::Ok,
                    other => other,
                };
            }
        }
        let is_ok = matches!(verdict, Verdict::Ok);
        Ok(Report {
            verdict,
            fifo,
            states: totals.states,
            cases: totals.cases,
            all_cases: check.count_cases(),
            budgets,
            messages: (is_ok && budgets.is_none()).then_some(totals.fewest..=totals.most),
            largest_message_bytes: is_ok.then_some(totals.largest_message as u64),
            may_lose: profile.may_lose,
            has_terms: profile.terms,
        })
    }
}
