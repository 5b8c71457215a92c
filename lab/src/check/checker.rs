//! The settings of a check, and the loop over its cases.

use rootmesh_core::election::{Algorithm, Network, Options};

use super::cases::{Case, initiator_sets, orders};
use super::counterexample::Counterexample;
use super::report::{Limit, Report, Verdict};
use super::search::{Stop, search};
use super::violation::CheckError;

/// The default of [`Checker::max_states`].
pub const DEFAULT_MAX_STATES: u64 = 100_000_000;
/// The default of [`Checker::max_memory`].
pub const DEFAULT_MAX_MEMORY: u64 = 2 << 30;

/// Within this, each table's entries can be numbered in 32 bits.
const MOST_MEMORY: u64 = 32 << 30;
const STATES_PER_PROGRESS: u64 = 4096;

/// How to check an algorithm. By default every processor starts, links are FIFO, and the ids stay where they are.
#[derive(Clone, Debug)]
pub struct Checker {
    options: Options,
    every_order: bool,
    every_initiator_set: bool,
    unordered: bool,
    reduction: bool,
    max_states: u64,
    max_memory: u64,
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
            unordered: false,
            reduction: true,
            max_states: DEFAULT_MAX_STATES,
            max_memory: DEFAULT_MAX_MEMORY,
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

    /// Lets messages overtake each other on a link, even if the algorithm needs FIFO links.
    pub fn unordered(self, unordered: bool) -> Checker {
        Checker { unordered, ..self }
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
        let (mut states, mut cases, mut fewest, mut most) = (0, 0, u64::MAX, 0);
        for network in orders(network, self.every_order) {
            let network = network?;
            let sets: Box<dyn Iterator<Item = _>> = match self.every_initiator_set {
                true => Box::new(initiator_sets(network.nodes(), profile.centralized)),
                false => Box::new([self.options.initiators_of(&profile, &network)?].into_iter()),
            };
            for initiators in sets {
                cases += 1;
                let case = Case::new(algorithm, &profile, &network, initiators, !self.unordered);
                let mut admit = |memory: u64| {
                    self.limit_at(states, memory).map_or(Ok(()), Err)?;
                    states += 1;
                    if states % STATES_PER_PROGRESS == 0 {
                        progress(Progress { states, cases, memory });
                    }
                    Ok(())
                };
                let verdict = match search(&case, self.reduction, &mut admit) {
                    Ok(messages) => {
                        (fewest, most) = (fewest.min(*messages.start()), most.max(*messages.end()));
                        continue;
                    }
                    Err(Stop::Limit(limit)) => Verdict::Limit(limit),
                    Err(Stop::Wrong(events)) => Verdict::Violation(Box::new(Counterexample::of(&case, &events)?)),
                };
                return Ok(Report { verdict, states, cases, messages: None });
            }
        }
        Ok(Report { verdict: Verdict::Ok, states, cases, messages: Some(fewest..=most) })
    }

    /// The limit that one more state would pass.
    fn limit_at(&self, states: u64, memory: u64) -> Option<Limit> {
        let too_many = (states >= self.max_states).then_some(Limit::States(self.max_states));
        too_many.or((memory > self.max_memory).then_some(Limit::Memory(self.max_memory)))
    }
}
