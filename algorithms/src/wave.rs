//! Centralized waves, which [`Extinction`](crate::Extinction) turns into elections.

use std::ops::Deref;

use rootmesh_core::election::{Port, Profile, Scale, Site};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// One processor's part in a centralized wave. A wave has one initiator, and ends with a decision there that comes
/// after every processor has taken part.
pub trait Wave: Clone + Serialize + Send + 'static {
    /// What processors send each other. Extinction counts them all as the kind `wave`.
    type Message: Serialize + DeserializeOwned + Send + 'static;

    /// The wave's name, the network that it needs, and whether it needs FIFO links. Its formula is for
    /// [`Wave::messages`].
    fn profile() -> Profile;

    /// M, the most messages that one wave sends.
    fn messages(_scale: Scale) -> Option<u64> {
        None
    }

    /// The state of a processor that the wave has not reached. Extinction calls it each time that a better wave
    /// arrives, so keep it cheap.
    fn fresh(site: &Site) -> Self;

    /// Called on the initiator, in its fresh state.
    fn start(&mut self, node: &mut WaveContext<Self::Message>);

    /// Called for each message of this wave, with the port that it came in on.
    fn receive(&mut self, from: Port, message: Self::Message, node: &mut WaveContext<Self::Message>);
}

/// What a processor can do during one step of a wave. It derefs to the [`Site`].
pub struct WaveContext<'a, M> {
    site: Site<'a>,
    send: &'a mut dyn FnMut(Port, M),
    decided: bool,
}

impl<M> WaveContext<'_, M> {
    /// Takes one `step` of a wave at `site`, and returns whether it decided. This is how a host runs a wave.
    #[inline]
    pub fn run(site: Site<'_>, mut send: impl FnMut(Port, M), step: impl FnOnce(&mut WaveContext<M>)) -> bool {
        let mut node = WaveContext { site, send: &mut send, decided: false };
        step(&mut node);
        node.decided
    }

    /// Sends `message` on `port`.
    #[inline]
    pub fn send(&mut self, port: Port, message: M) {
        (self.send)(port, message);
    }

    /// Ends the wave. Only its initiator may.
    #[inline]
    pub fn decide(&mut self) {
        self.decided = true;
    }
}

impl<'a, M> Deref for WaveContext<'a, M> {
    type Target = Site<'a>;

    #[inline]
    fn deref(&self) -> &Site<'a> {
        &self.site
    }
}
