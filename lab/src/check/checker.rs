//! The settings of a check, and the loop over its cases.

use std::time::Duration;

use rootmesh_core::election::{Algorithm, Network, Options, Profile};

use super::audit::{Finding, audit};
use super::cases::{Case, count_initiator_sets, count_orders, initiator_sets, orders, renumbered};
use super::counterexample::Counterexample;
use super::limit::{Deadline, Limit};
use super::report::{Report, Verdict};
use super::search::{Stop, search};
use super::violation::CheckError;
use crate::other_ids::{SPREADS, Spread, other_ids};

/// The default of [`Checker::max_states`].
pub const DEFAULT_MAX_STATES: u64 = 100_000_000;
/// The default of [`Checker::max_memory`].
pub const DEFAULT_MAX_MEMORY: u64 = 2 << 30;

/// Within this, each table's entries can be numbered in 32 bits.
const MOST_MEMORY: u64 = 32 << 30;
const STATES_PER_PROGRESS: u64 = 4096;
/// The steps that the audit of the first case may take, beside one for every eight states. Case n gets 1/n of them.
const AUDIT_STEPS: u64 = 8192;
/// The states that are explored with each set of other ids, beside those of one whole run.
const OTHER_IDS_STATES: u64 = 20_000;

/// How to check an algorithm. By default every processor starts, the ids stay where they are, and links are FIFO only
/// if the algorithm declares that it needs that.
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
}

/// How far a check has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The states so far.
    pub states: u64,
    /// The cases begun so far.
    pub cases: u64,
    /// The bytes that the search holds now.
    pub memory: u64,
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

    /// Whether to skip schedules that only reorder independent steps. It is on by default, and changes neither the
    /// verdict nor the message counts.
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
        let deadline = Deadline::after(self.max_time);
        let fifo = self.unordered.map_or(profile.fifo, |unordered| !unordered);
        let check = Check { checker: self, algorithm, profile: &profile, network, fifo, deadline };
        let mut totals = Totals::within(self.max_states);
        let mut verdict = check.pass(None, &mut totals, &mut progress)?;
        for spread in SPREADS.into_iter().filter(|_| self.other_ids.unwrap_or(self.every_order)) {
            if let Verdict::Ok = verdict {
                let mut brief = Totals::within(OTHER_IDS_STATES + totals.most + 2 * network.links() as u64);
                verdict = match check.pass(Some(spread), &mut brief, &mut |_| {})? {
                    Verdict::Limit(Limit::States(_) | Limit::Memory(_)) => Verdict::Ok,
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
            messages: is_ok.then_some(totals.fewest..=totals.most),
            largest_message_bytes: is_ok.then_some(totals.largest_message as u64),
            may_lose: profile.may_lose,
        })
    }
}

/// A check under way.
struct Check<'a> {
    checker: &'a Checker,
    algorithm: &'a dyn Algorithm,
    profile: &'a Profile,
    network: &'a Network,
    fifo: bool,
    deadline: Deadline,
}

/// The figures of one pass over the cases.
struct Totals {
    max_states: u64,
    states: u64,
    cases: u64,
    fewest: u64,
    most: u64,
    largest_message: usize,
}

impl Totals {
    fn within(max_states: u64) -> Totals {
        Totals { max_states, states: 0, cases: 0, fewest: u64::MAX, most: 0, largest_message: 0 }
    }
}

impl Check<'_> {
    fn count_cases(&self) -> Option<u64> {
        let Checker { every_order, every_initiator_set, .. } = *self.checker;
        let orders = if every_order { count_orders(self.network)? } else { 1 };
        let sets =
            if every_initiator_set { count_initiator_sets(self.network.nodes(), self.profile.centralized)? } else { 1 };
        orders.checked_mul(sets)
    }

    /// Searches the cases up to the first that is not ok, with the network's own ids or with those of `spread`.
    fn pass(
        &self,
        spread: Option<Spread>,
        totals: &mut Totals,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Verdict, CheckError> {
        for network in orders(self.network, self.checker.every_order) {
            let mut network = network?;
            let sets: Box<dyn Iterator<Item = _>> = match self.checker.every_initiator_set {
                true => Box::new(initiator_sets(network.nodes(), self.profile.centralized)),
                false => Box::new([self.checker.options.initiators_of(self.profile, &network)?].into_iter()),
            };
            if let Some(spread) = spread {
                network = renumbered(&network, other_ids(network.ids(), spread))?;
            }
            for initiators in sets {
                totals.cases += 1;
                let case = Case {
                    deadline: self.deadline,
                    ..Case::new(self.algorithm, self.profile, &network, initiators, self.fifo)
                };
                let audit_steps = if spread.is_none() { AUDIT_STEPS / totals.cases } else { 0 };
                match self.decide(&case, audit_steps, totals, progress)? {
                    Verdict::Ok => {}
                    verdict => return Ok(verdict),
                }
            }
        }
        Ok(Verdict::Ok)
    }

    fn decide(
        &self,
        case: &Case,
        audit_steps: u64,
        totals: &mut Totals,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Verdict, CheckError> {
        let Checker { reduction, max_memory, .. } = *self.checker;
        let states_before = totals.states;
        let mut admit = |memory: u64| {
            if totals.states >= totals.max_states {
                return Err(Limit::States(totals.max_states));
            }
            if memory > max_memory {
                return Err(Limit::Memory(max_memory));
            }
            self.deadline.check()?;
            totals.states += 1;
            if totals.states.is_multiple_of(STATES_PER_PROGRESS) {
                progress(Progress { states: totals.states, cases: totals.cases, memory });
            }
            Ok(())
        };
        let (messages, locals) = match search(case, reduction, &mut admit) {
            Ok(found) => found,
            Err(Stop::Limit(limit)) => return Ok(Verdict::Limit(limit)),
            Err(Stop::Wrong(events)) => return Ok(Verdict::Violation(Box::new(Counterexample::of(case, &events)?))),
        };
        (totals.fewest, totals.most) = (totals.fewest.min(*messages.start()), totals.most.max(*messages.end()));
        totals.largest_message = totals.largest_message.max(locals.largest_message);
        match audit(case, &locals, audit_steps + (totals.states - states_before) / 8) {
            Ok(()) => Ok(Verdict::Ok),
            Err(Finding::Limit(limit)) => Ok(Verdict::Limit(limit)),
            Err(Finding::Impure(error)) => Err(error),
        }
    }
}
