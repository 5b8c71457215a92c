//! The two traits that an algorithm's author implements.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::context::Context;
use super::network::Network;
use super::profile::{Profile, Scale};
use super::site::{Port, Site};
use super::size::size_of_encoding;
use super::sketch::Sketch;

/// An algorithm as its author writes it. Every `Protocol` is an [`Algorithm`](super::Algorithm).
pub trait Protocol: Send + Sync + 'static {
    /// The state machine that each processor runs.
    type Processor: Processor;

    /// Its name, needs and promises.
    fn profile(&self) -> Profile;

    /// The state of the processor at `site` before anything has happened.
    fn processor(&self, site: &Site) -> Self::Processor;

    /// The most messages of its own that it sends, announcements aside. A processor's announcements beyond one for each
    /// port do count, under the kind `extra-announce`.
    fn bound(&self, _scale: Scale) -> Option<u64> {
        None
    }

    /// The latest that its last message arrives on `network`, in units of the longest link delay. Sweeps show it.
    fn time_bound(&self, _network: &Network) -> Option<u64> {
        None
    }

    /// The order of ids that costs it the most messages, if one is known: the numbers 1 to k, for the initiators from
    /// the smallest id to the largest. They take the first k positions in that order.
    fn worst_order(&self, _scale: Scale) -> Option<Vec<u64>> {
        None
    }

    /// Hands a whole run to a plugin, and gives its answer if it takes the run.
    #[doc(hidden)]
    fn simulate(&self, _request: &dyn Fn() -> Vec<u8>) -> Option<Vec<u8>> {
        None
    }
}

/// One processor's state and rules. It is pure: the same state, event and coins always give the same step.
///
/// Hosts compare states by their serde form, so equal states must serialize alike: use `BTreeMap`, not `HashMap`.
pub trait Processor: Clone + Serialize + Send + 'static {
    /// What processors send each other; usually an enum with named fields.
    type Message: Serialize + DeserializeOwned + Send + 'static;

    /// Called once on each initiator, before it receives anything.
    fn start(&mut self, node: &mut Context<Self::Message>);

    /// Called for each message, with the port that it came in on.
    fn receive(&mut self, from: Port, message: Self::Message, node: &mut Context<Self::Message>);

    /// Called when a timer that it [set](Context::set_timer) ends.
    fn timeout(&mut self, timer: &'static str, node: &mut Context<Self::Message>) {
        node.fail(format!("set the timer {timer:?}, but has no `timeout` to handle it"));
    }

    /// Called when it restarts after a crash, on a fresh state: only what it [saved](Context::save) is left. By default
    /// it starts.
    fn recover(&mut self, node: &mut Context<Self::Message>) {
        self.start(node);
    }

    /// What a message is counted as: by default, the name of its variant. Hosts show it in lower case, and count the
    /// kind `announce` apart from the algorithm's own messages, up to one for each of the sender's ports.
    #[inline]
    fn kind(message: &Self::Message) -> &'static str {
        serde_variant::to_variant_name(message).unwrap_or("message")
    }

    /// How many messages it has put aside for later. A correct run ends with none.
    fn put_aside(&self) -> usize {
        0
    }

    /// Its ports on the spanning tree, if the algorithm builds one: that towards the leader, and if it likes those
    /// towards its children. Hosts hold a run to it.
    fn tree_ports(&self) -> Option<Vec<Port>> {
        None
    }

    /// Labels its state and marks its links, for the viewer. It is called after each step, and only in a traced run.
    fn sketch(&self, _site: &Site, _sketch: &mut Sketch) {}

    /// The size of a message, for reports. A plugin leaves out what its host adds.
    #[doc(hidden)]
    #[inline(always)]
    fn size(message: &Self::Message) -> usize {
        size_of_encoding(message).unwrap_or(0)
    }

    /// Where a plugin keeps the real state, for the simulator to prefetch. It is never read through.
    #[doc(hidden)]
    #[inline]
    fn remote_state(&self) -> Option<*const u8> {
        None
    }
}
