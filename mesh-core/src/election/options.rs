//! How an election is to be run.

use std::collections::BTreeSet;

use super::error::{ElectionError, Fault};
use super::network::Network;
use super::profile::{Profile, Scale};
use super::protocol::Protocol;

/// How to run an election. By default it runs on threads, and every processor starts.
#[derive(Clone, Debug, Default)]
pub struct Options {
    initiators: Option<BTreeSet<u64>>,
    max_messages: Option<u64>,
}

impl Options {
    /// The defaults.
    pub fn new() -> Options {
        Options::default()
    }

    /// Only the processors with these ids start.
    pub fn initiators(mut self, ids: impl IntoIterator<Item = u64>) -> Options {
        self.initiators = Some(ids.into_iter().collect());
        self
    }

    /// Takes a run to be endless after this many messages. The default is 100,000 + 4(B + 2E + N), where B is the
    /// declared bound, or else 2NE.
    pub fn max_messages(mut self, messages: u64) -> Options {
        self.max_messages = Some(messages);
        self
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
}

/// A run that has been found fit to begin.
pub(super) struct Plan<'a> {
    pub network: &'a Network,
    pub profile: Profile,
    pub initiators: Vec<bool>,
    pub bound: Option<u64>,
    pub max_messages: u64,
}

impl<'a> Plan<'a> {
    pub fn new(protocol: &impl Protocol, network: &'a Network, options: &Options) -> Result<Self, ElectionError> {
        let profile = protocol.profile();
        profile.fits(network)?;
        let initiators = options.initiators_on(network)?;
        let scale = Scale::of(network, &initiators);
        let bound = protocol.bound(scale);
        let max_messages = options.max_messages.unwrap_or_else(|| message_budget(scale, bound));
        Ok(Plan { network, profile, initiators, bound, max_messages })
    }

    pub fn blame(&self, position: usize, fault: Fault) -> ElectionError {
        ElectionError::Fault { node: self.network.name(position), fault }
    }
}

/// The number of messages after which a run is taken to be endless.
pub(crate) fn message_budget(scale: Scale, bound: Option<u64>) -> u64 {
    let own = bound.unwrap_or(2 * scale.nodes * scale.links);
    own.saturating_add(2 * scale.links + scale.nodes).saturating_mul(4).saturating_add(100_000)
}
