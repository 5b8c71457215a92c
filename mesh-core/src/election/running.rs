//! One step of a processor, held to the rules of the model. Every host takes its steps through this.

use serde::Serialize;

use super::context::{Context, MAX_MESSAGE_BYTES};
use super::error::Fault;
use super::profile::Needs;
use super::protocol::Processor;
use super::site::{Port, Site};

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
        let mut node = Context::new(site, &mut self.leader, outbox);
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
