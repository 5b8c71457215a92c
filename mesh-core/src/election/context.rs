//! What a processor can do during one step, and the rules that every host holds a step to.

use std::ops::Deref;

use serde::Serialize;

use super::error::Fault;
use super::profile::Needs;
use super::protocol::Processor;
use super::site::{Port, Site};

/// The largest message, in its canonical bytes.
pub const MAX_MESSAGE_BYTES: usize = 4096;

/// A step that sends this many messages more than it has ports is taken to be an endless loop.
const MAX_SENDS_PER_STEP: usize = 1 << 24;

/// A processor's view of the world during one step. It derefs to the [`Site`], for `id`, `ports` and the like.
pub struct Context<'a, M> {
    site: Site<'a>,
    leader: &'a mut Option<u64>,
    outbox: &'a mut Vec<(Port, M)>,
    fault: Option<Box<Fault>>,
}

impl<M> Context<'_, M> {
    /// Sends `message` on `port`.
    #[inline]
    pub fn send(&mut self, port: Port, message: M) {
        let endless = self.outbox.len() > MAX_SENDS_PER_STEP + self.site.degree() as usize;
        assert!(!endless, "one step sent more than {MAX_SENDS_PER_STEP} messages");
        self.outbox.push((port, message));
    }

    /// Records who leads, and returns whether that is news here. Naming another leader later is a fault.
    #[inline]
    pub fn decide(&mut self, leader: u64) -> bool {
        match self.leader.replace(leader) {
            Some(first) if first != leader => self.record(Fault::DecidedTwice { first, second: leader }),
            Some(_) => {}
            None => return true,
        }
        false
    }

    /// The leader that this processor has decided for.
    #[inline]
    pub fn leader(&self) -> Option<u64> {
        *self.leader
    }

    /// Ends the run with an error that names this processor and gives `reason`.
    pub fn fail(&mut self, reason: impl Into<String>) {
        self.record(Fault::Failed { reason: reason.into() });
    }

    #[cold]
    fn record(&mut self, fault: Fault) {
        self.fault.get_or_insert_with(|| Box::new(fault));
    }
}

impl<'a, M> Deref for Context<'a, M> {
    type Target = Site<'a>;

    #[inline]
    fn deref(&self) -> &Site<'a> {
        &self.site
    }
}

/// A processor with the leader that it has decided for.
#[derive(Clone, Serialize)]
pub struct Running<P> {
    /// The author's state.
    pub state: P,
    /// Whom it has decided for.
    pub leader: Option<u64>,
}

impl<P: Processor> Running<P> {
    /// A processor that has not decided.
    pub fn new(state: P) -> Self {
        Running { state, leader: None }
    }

    /// Takes one step: the start if `arrival` is `None`. Its sends go to `outbox`, which must be empty.
    /// The caller catches panics.
    #[inline(always)]
    pub fn step(
        &mut self,
        site: Site<'_>,
        needs: Needs,
        arrival: Option<(Port, P::Message)>,
        outbox: &mut Vec<(Port, P::Message)>,
    ) -> Result<(), Box<Fault>> {
        let mut node = Context { site, leader: &mut self.leader, outbox, fault: None };
        match arrival {
            Some((from, message)) => self.state.receive(from, message, &mut node),
            None => self.state.start(&mut node),
        }
        if let Some(fault) = node.fault {
            return Err(fault);
        }
        for &(port, ref message) in outbox.iter() {
            if port.0 >= site.degree() {
                return Err(Fault::BadPort { port, degree: site.degree() }.into());
            }
            if needs == Needs::OneWayRing && port != Port::NEXT {
                return Err(Fault::WrongWay { port }.into());
            }
            refuse_oversized(message)?;
        }
        Ok(())
    }
}

/// A small value that owns no heap memory cannot reach the limit, so most messages are never measured.
#[inline(always)]
fn refuse_oversized<M: Serialize>(message: &M) -> Result<(), Box<Fault>> {
    if std::mem::needs_drop::<M>() || size_of::<M>() > MAX_MESSAGE_BYTES / 2 {
        let bytes = postcard::serialize_with_flavor(message, postcard::ser_flavors::Size::default());
        let bytes = bytes.map_err(|cause| Fault::Encoding { cause: cause.to_string() })?;
        if bytes > MAX_MESSAGE_BYTES {
            return Err(Fault::MessageTooLarge { bytes }.into());
        }
    }
    Ok(())
}
