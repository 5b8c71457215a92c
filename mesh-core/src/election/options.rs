//! How an election is to be run.

use std::collections::BTreeSet;
use std::fmt;
use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::error::{ElectionError, Fault};
use super::faults::{Agenda, Faults};
use super::network::Network;
use super::profile::{Profile, Scale};
use super::protocol::Protocol;
use super::running::Rules;

/// The most processors that run on threads.
pub const MAX_THREADS: usize = 10_000;

/// What runs an election.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Runner {
    /// One OS thread for each processor, linked by FIFO channels. The system picks the schedule.
    Threads,
    /// One thread, in virtual time. The seed picks the schedule.
    Simulator,
}

impl Runner {
    /// `threads` or `sim`.
    pub fn name(self) -> &'static str {
        match self {
            Runner::Threads => "threads",
            Runner::Simulator => "sim",
        }
    }
}

/// How long messages take in the simulator.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Delays {
    /// Each takes one unit of time.
    Unit,
    /// Each takes from 1/64 to 1 unit, drawn from the seed. On a FIFO link it also waits for the one before it.
    #[default]
    Random,
}

#[derive(Clone)]
pub(super) struct TraceSink(Arc<Mutex<dyn Write + Send>>);

impl Write for TraceSink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.lock().flush()
    }
}

impl fmt::Debug for TraceSink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("TraceSink")
    }
}

/// How to run an election. By default every processor starts, and nothing goes wrong.
#[derive(Clone, Debug, Default)]
pub struct Options {
    initiators: Option<BTreeSet<u64>>,
    max_messages: Option<u64>,
    runner: Option<Runner>,
    delays: Option<Delays>,
    seed: u64,
    unordered: bool,
    faults: Faults,
    until: Option<u64>,
    tick: Option<Duration>,
    pub(super) trace: Option<TraceSink>,
}

impl Options {
    /// The defaults.
    pub fn new() -> Options {
        Options::default()
    }

    /// Picks the runner. The default is threads, but the simulator for a run with timers, [`faults`](Self::faults),
    /// [`until`](Self::until), [`delays`](Self::delays) or [`unordered`](Self::unordered). On threads the last two have
    /// no effect.
    pub fn runner(mut self, runner: Runner) -> Options {
        self.runner = Some(runner);
        self
    }

    /// Sets the simulator's delays, which are random by default.
    pub fn delays(mut self, delays: Delays) -> Options {
        self.delays = Some(delays);
        self
    }

    /// Seeds the simulator's random delays, and the coins and faults of either runner. The default is 0.
    pub fn seed(mut self, seed: u64) -> Options {
        self.seed = seed;
        self
    }

    /// Lets the simulator's messages overtake each other on a link, even if the algorithm needs FIFO links.
    pub fn unordered(mut self, unordered: bool) -> Options {
        self.unordered = unordered;
        self
    }

    /// Writes the run's [`Trace`](super::Trace) to `out`, whether the run is right or wrong. A refused run writes
    /// nothing. Clones of these options share `out`, so give each run its own.
    pub fn trace(mut self, out: impl Write + Send + 'static) -> Options {
        self.trace = Some(TraceSink(Arc::new(Mutex::new(out))));
        self
    }

    /// Lets these faults strike, whether or not the algorithm claims to survive them.
    pub fn faults(self, faults: Faults) -> Options {
        Options { faults, ..self }
    }

    /// Runs until this tick, unless the run falls silent, and judges it there. Otherwise a run with timers ends once it
    /// has settled, and has at least 20,000 ticks after its last fault to do so.
    pub fn until(self, tick: u64) -> Options {
        Options { until: Some(tick), ..self }
    }

    /// Sets the length of a tick on threads, of at least a nanosecond. The default is a millisecond.
    pub fn tick(self, length: Duration) -> Options {
        Options { tick: Some(length.max(Duration::from_nanos(1))), ..self }
    }

    /// Only the processors with these ids start.
    pub fn initiators(mut self, ids: impl IntoIterator<Item = u64>) -> Options {
        self.initiators = Some(ids.into_iter().collect());
        self
    }

    /// Takes a run to be endless after this many messages. The default is 100,000 + 4(B + 2E + N), where B is the
    /// declared bound, or else 2NE. An algorithm with timers gets the default afresh for each span as long as
    /// that which it has to [settle](Self::until).
    pub fn max_messages(mut self, messages: u64) -> Options {
        self.max_messages = Some(messages);
        self
    }

    /// What runs an algorithm with that profile.
    #[doc(hidden)]
    pub fn runner_for(&self, profile: &Profile) -> Runner {
        let simulated = self.delays.is_some() || self.unordered || self.is_timed(profile);
        self.runner.unwrap_or(if simulated { Runner::Simulator } else { Runner::Threads })
    }

    /// Says why a run with these options would be refused, if it would.
    #[doc(hidden)]
    pub fn fit(&self, profile: &Profile, network: &Network) -> Result<(), ElectionError> {
        self.fitted(profile, network).map(drop)
    }

    /// The initiators and the faults of a run that is fit to begin.
    fn fitted(&self, profile: &Profile, network: &Network) -> Result<(Vec<bool>, Agenda), ElectionError> {
        profile.fits(network)?;
        let initiators = self.initiators_of(profile, network)?;
        if self.runner_for(profile) == Runner::Threads && network.nodes() > MAX_THREADS {
            return Err(ElectionError::TooManyThreads { nodes: network.nodes() });
        }
        Ok((initiators, Agenda::new(&self.faults, network, self.seed, self.until)?))
    }

    fn is_timed(&self, profile: &Profile) -> bool {
        profile.timers || !self.faults.is_empty() || self.until.is_some()
    }

    /// For each position of `network`, whether its processor starts.
    pub fn initiators_on(&self, network: &Network) -> Result<Vec<bool>, ElectionError> {
        let Some(mut missing) = self.initiators.clone() else { return Ok(vec![true; network.nodes()]) };
        if missing.is_empty() {
            return Err(ElectionError::NoInitiator);
        }
        let starts = network.ids().iter().map(|id| missing.remove(id)).collect();
        missing.first().map_or(Ok(starts), |&id| Err(ElectionError::UnknownInitiator { id }))
    }

    /// As [`initiators_on`](Self::initiators_on), for an algorithm that may be [centralized](Profile::centralized()).
    #[doc(hidden)]
    pub fn initiators_of(&self, profile: &Profile, network: &Network) -> Result<Vec<bool>, ElectionError> {
        match self.initiators.as_ref().map(BTreeSet::len) {
            None if profile.centralized => {
                Options::new().initiators(network.ids().iter().copied().min()).initiators_on(network)
            }
            Some(initiators @ 2..) if profile.centralized => {
                Err(ElectionError::SeveralInitiators { algorithm: profile.name.to_string(), initiators })
            }
            _ => self.initiators_on(network),
        }
    }
}

/// A run that has been found fit to begin.
pub(super) struct Plan<'a> {
    pub network: &'a Network,
    pub profile: Profile,
    pub rules: Rules,
    pub initiators: Vec<bool>,
    pub bound: Option<u64>,
    pub max_messages: u64,
    pub runner: Runner,
    pub delays: Delays,
    pub seed: u64,
    pub fifo: bool,
    pub max_messages_given: bool,
    pub agenda: Agenda,
    pub until: Option<u64>,
    pub tick: Duration,
    /// Whether anything in it happens at a set time.
    pub is_timed: bool,
}

impl<'a> Plan<'a> {
    pub fn new(protocol: &impl Protocol, network: &'a Network, options: &Options) -> Result<Self, ElectionError> {
        let profile = protocol.profile();
        let (initiators, agenda) = options.fitted(&profile, network)?;
        let scale = profile.scale(network, &initiators);
        let bound = protocol.bound(scale);
        let max_messages = options.max_messages.unwrap_or_else(|| message_budget(scale, bound));
        let (runner, bound) = (options.runner_for(&profile), bound.filter(|_| options.faults.is_empty()));
        let (delays, seed, fifo) = (options.delays.unwrap_or_default(), options.seed, !options.unordered);
        Ok(Plan {
            network,
            rules: Rules::of(&profile),
            is_timed: options.is_timed(&profile),
            max_messages_given: options.max_messages.is_some(),
            agenda,
            until: options.until,
            tick: options.tick.unwrap_or(Duration::from_millis(1)),
            profile,
            initiators,
            bound,
            max_messages,
            runner,
            delays,
            seed,
            fifo,
        })
    }

    /// Whether it needs more than messages.
    pub fn is_eventful(&self) -> bool {
        self.is_timed || !self.profile.is_classic()
    }

    #[cold]
    pub fn blame(&self, position: usize, fault: Fault) -> ElectionError {
        ElectionError::Fault { node: self.network.name(position), fault }
    }
}

/// The number of messages after which a run is taken to be endless.
pub(crate) fn message_budget(scale: Scale, bound: Option<u64>) -> u64 {
    let own = bound.unwrap_or(2 * scale.nodes * scale.links);
    own.saturating_add(2 * scale.links + scale.nodes).saturating_mul(4).saturating_add(100_000)
}
