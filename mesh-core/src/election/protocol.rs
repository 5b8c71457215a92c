//! The two traits that an algorithm's author implements.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::context::Context;
use super::network::Network;
use super::profile::{Profile, Scale};
use super::site::{Port, Site};

/// An algorithm as its author writes it. Every `Protocol` is an [`Algorithm`](super::Algorithm).
pub trait Protocol: Send + Sync + 'static {
    /// The state machine that each processor runs.
    type Processor: Processor;

    /// Its name, needs and promises.
    fn profile(&self) -> Profile;

    /// The state of the processor at `site` before anything has happened.
    fn processor(&self, site: &Site) -> Self::Processor;

    /// The most messages of its own that it sends, announcements aside.
    fn bound(&self, _scale: Scale) -> Option<u64> {
        None
    }

    /// The latest that its last message arrives on `network`, in units of the longest link delay. Sweeps show it.
    fn time_bound(&self, _network: &Network) -> Option<u64> {
        None
    }
}

/// One processor's state and rules. It is pure: the same state and event always give the same step.
///
/// Hosts compare states by their serde form, so equal states must serialize alike: use `BTreeMap`, not `HashMap`.
pub trait Processor: Clone + Serialize + Send + 'static {
    /// What processors send each other; usually an enum with named fields.
    type Message: Serialize + DeserializeOwned + Send + 'static;

    /// Called once on each initiator, before it receives anything.
    fn start(&mut self, node: &mut Context<Self::Message>);

    /// Called for each message, with the port that it came in on.
    fn receive(&mut self, from: Port, message: Self::Message, node: &mut Context<Self::Message>);

    /// What a message is counted as: by default, the name of its variant. Hosts show it in lower case, and count the
    /// kind `announce` apart from the algorithm's own messages.
    #[inline]
    fn kind(message: &Self::Message) -> &'static str {
        serde_variant::to_variant_name(message).unwrap_or("message")
    }

    /// How many messages it has put aside for later. A correct run ends with none.
    fn put_aside(&self) -> usize {
        0
    }

    /// Its ports on the spanning tree, if the algorithm builds one.
    fn tree_ports(&self) -> Option<Vec<Port>> {
        None
    }

    /// Where a plugin keeps the real state, for the simulator to prefetch. It is never read through.
    #[doc(hidden)]
    #[inline]
    fn remote_state(&self) -> Option<*const u8> {
        None
    }
}
