//! The trait object that users hold, derived from what an author writes.

use std::fmt;
use std::sync::Arc;

use super::error::{ElectionError, Fault};
use super::history::Outcome;
use super::judge::Election;
use super::network::Network;
use super::options::{Options, Plan, Runner};
use super::profile::{Profile, Scale};
use super::protocol::Protocol;
use super::recorder::Recorder;
use super::site::Site;
use super::stepper::Stepper;
use super::{delegate, eventful, simulator, threads};

/// An election algorithm, usually held as `Arc<dyn Algorithm>`. To write one, implement [`Protocol`].
pub trait Algorithm: sealed::Sealed + Send + Sync + 'static {
    /// Its name, needs and promises.
    fn declaration(&self) -> Profile;

    /// The most messages of its own that it sends at this scale, if it declares a bound.
    fn bound_at(&self, scale: Scale) -> Option<u64>;

    /// The longest that it takes on `network`, in units of the longest link delay, if it declares that.
    fn time_bound_on(&self, network: &Network) -> Option<u64>;

    /// `network`, with its ids placed so that a run with the initiators of `options` costs the most messages.
    fn worst_case(&self, network: Network, options: &Options) -> Result<Network, ElectionError> {
        _ = (network, options);
        Err(ElectionError::NoWorstOrder { algorithm: self.declaration().name.into() })
    }

    /// Runs one whole election and judges it.
    fn elect(&self, network: &Network, options: &Options) -> Result<Election, ElectionError>;

    /// As [`elect`](Self::elect), and tells who led when, even in a run that went wrong.
    fn run(&self, network: &Network, options: &Options) -> Outcome {
        self.elect(network, options).into()
    }

    /// A fresh processor for `site`, for a host that delivers the messages itself.
    fn stepper(&self, site: Site<'_>) -> Result<Stepper, Fault>;
}

mod sealed {
    pub trait Sealed {}
}

impl<P: Protocol> sealed::Sealed for P {}

impl<P: Protocol> Algorithm for P {
    fn declaration(&self) -> Profile {
        self.profile()
    }

    fn bound_at(&self, scale: Scale) -> Option<u64> {
        self.bound(scale)
    }

    fn time_bound_on(&self, network: &Network) -> Option<u64> {
        self.time_bound(network)
    }

    fn worst_case(&self, network: Network, options: &Options) -> Result<Network, ElectionError> {
        let profile = self.profile();
        profile.fits(&network)?;
        let initiators = options.initiators_of(&profile, &network)?;
        let ids_where = |wanted: bool| {
            let all = network.ids().iter().zip(&initiators);
            Vec::from_iter(all.filter(|&(_, &starts)| starts == wanted).map(|(&id, _)| id))
        };
        let (mut starting, others) = (ids_where(true), ids_where(false));
        starting.sort_unstable();
        // Ranks that are not 1 to k, each once, make no network, and so are no order.
        let id_of = |rank: u64| starting.get(usize::try_from(rank).ok()?.checked_sub(1)?).copied();
        let ranks = self.worst_order(profile.scale(&network, &initiators));
        let first: Option<Vec<u64>> = ranks.and_then(|ranks| ranks.into_iter().map(id_of).collect());
        let placed = first.and_then(|first| network.with_ids(first.into_iter().chain(others)).ok());
        placed.ok_or_else(|| ElectionError::NoWorstOrder { algorithm: profile.name.into() })
    }

    fn elect(&self, network: &Network, options: &Options) -> Result<Election, ElectionError> {
        self.run(network, options).result
    }

    fn run(&self, network: &Network, options: &Options) -> Outcome {
        let begun = || {
            let plan = Plan::new(self, network, options)?;
            let run = |recorder: Option<&Recorder<'_>>| match (plan.runner, plan.is_eventful()) {
                (Runner::Threads, false) => threads::run(self, &plan, recorder).into(),
                (Runner::Simulator, false) if recorder.is_none() => delegate::run(self, &plan).into(),
                (Runner::Simulator, false) => simulator::run(self, &plan, recorder).into(),
                (Runner::Threads, true) => eventful::threads::run(self, &plan, recorder),
                (Runner::Simulator, true) => eventful::simulator::run(self, &plan, recorder),
            };
            let Some(out) = options.trace.clone() else { return Ok(run(None)) };
            let recorder = Recorder::begin(&plan, out)?;
            let Outcome { result, history } = run(Some(&recorder));
            Ok(Outcome { result: recorder.end(result), history })
        };
        begun().unwrap_or_else(|refusal| Err(refusal).into())
    }

    fn stepper(&self, site: Site<'_>) -> Result<Stepper, Fault> {
        Stepper::new(&self.profile(), site, |site| self.processor(site))
    }
}

impl sealed::Sealed for Arc<dyn Algorithm> {}

impl Algorithm for Arc<dyn Algorithm> {
    fn declaration(&self) -> Profile {
        (**self).declaration()
    }

    fn bound_at(&self, scale: Scale) -> Option<u64> {
        (**self).bound_at(scale)
    }

    fn time_bound_on(&self, network: &Network) -> Option<u64> {
        (**self).time_bound_on(network)
    }

    fn worst_case(&self, network: Network, options: &Options) -> Result<Network, ElectionError> {
        (**self).worst_case(network, options)
    }

    fn elect(&self, network: &Network, options: &Options) -> Result<Election, ElectionError> {
        (**self).elect(network, options)
    }

    fn run(&self, network: &Network, options: &Options) -> Outcome {
        (**self).run(network, options)
    }

    fn stepper(&self, site: Site<'_>) -> Result<Stepper, Fault> {
        (**self).stepper(site)
    }
}

impl fmt::Debug for dyn Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.declaration().name)
    }
}
