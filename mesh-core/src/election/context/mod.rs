//! What a processor can do during one step.

mod declared;

use std::ops::Deref;

pub use declared::MAX_COINS;

use super::error::Fault;
use super::powers::Powers;
use super::services::Services;
use super::site::{Port, Site};
use super::standing::Standing;

/// The largest message, in its canonical bytes.
pub const MAX_MESSAGE_BYTES: usize = 4096;

/// A step that sends this many messages more than it has ports is taken to be an endless loop.
const MAX_SENDS_PER_STEP: usize = 1 << 24;

/// A processor's view of the world during one step. It derefs to the [`Site`], for `id`, `ports` and the like.
pub struct Context<'a, M> {
    site: Site<'a>,
    standing: &'a mut Standing,
    outbox: &'a mut Vec<(Port, M)>,
    services: Option<&'a mut (dyn Services + 'static)>,
    coins: u16,
    pub(super) fault: Option<Box<Fault>>,
}

impl<'a, M> Context<'a, M> {
    #[inline(always)]
    pub(super) fn new(
        site: Site<'a>,
        standing: &'a mut Standing,
        outbox: &'a mut Vec<(Port, M)>,
        services: Option<&'a mut (dyn Services + 'static)>,
    ) -> Self {
        Context { site, standing, outbox, services, coins: 0, fault: None }
    }

    /// Sends `message` on `port`.
    #[inline]
    pub fn send(&mut self, port: Port, message: M) {
        let endless = self.outbox.len() > MAX_SENDS_PER_STEP + self.site.degree() as usize;
        assert!(!endless, "one step sent more than {MAX_SENDS_PER_STEP} messages");
        self.outbox.push((port, message));
    }

    /// Records who leads, and returns whether that is news here. Naming another leader later is a fault,
    /// unless it has [withdrawn](Self::withdraw) or [entered a term](Self::enter_term) since.
    #[inline(never)] // It is rare, and its errors would make each `receive` too large to inline.
    pub fn decide(&mut self, leader: u64) -> bool {
        self.standing.decide(self.site.true_id(), leader).unwrap_or_else(|fault| self.record(fault))
    }

    /// Decides for itself, which even an anonymous processor can.
    pub fn lead(&mut self) -> bool {
        self.decide(self.site.true_id())
    }

    /// Records that this processor does not lead, and returns whether that is news here. It may still learn who does,
    /// and must unless its algorithm declares [`may_lose`](super::Profile::may_lose()). To lead as well is a fault.
    pub fn lose(&mut self) -> bool {
        self.standing.lose(self.site.true_id()).unwrap_or_else(|fault| self.record(fault))
    }

    /// The leader that this processor has decided for. An anonymous one is never told.
    #[inline]
    pub fn leader(&self) -> Option<u64> {
        self.standing.leader().filter(|_| self.site.may(Powers::ID))
    }

    /// Ends the run with an error that names this processor and gives `reason`.
    pub fn fail(&mut self, reason: impl Into<String>) {
        self.record(Fault::Failed { reason: reason.into() });
    }

    #[cold]
    fn record(&mut self, fault: Fault) -> bool {
        self.fault.get_or_insert_with(|| Box::new(fault));
        false
    }
}

impl<'a, M> Deref for Context<'a, M> {
    type Target = Site<'a>;

    #[inline]
    fn deref(&self) -> &Site<'a> {
        &self.site
    }
}
