//! The face of an algorithm that takes single steps, with state and messages as canonical bytes.

use std::fmt::Display;

use serde_json::Value;

use super::error::Fault;
use super::judge::Ending;
use super::profile::Needs;
use super::protocol::Processor;
use super::recorder::shown;
use super::running::Running;
use super::site::{Port, Site};
use crate::panics;

/// A message that a step sent.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sent {
    /// The port that it leaves on, which the sender has.
    pub port: Port,
    /// See [`Processor::kind`].
    pub kind: &'static str,
    /// Its canonical bytes.
    pub bytes: Vec<u8>,
}

/// One processor of any algorithm. A panic in the algorithm comes back as a [`Fault`].
pub struct Stepper(Box<dyn Erased>);

impl Stepper {
    pub(super) fn new<P: Processor>(needs: Needs, make: impl FnOnce() -> P) -> Result<Stepper, Fault> {
        guarded(|| Ok(Stepper(Box::new(Typed { running: Running::new(make()), needs }))))
    }

    /// Starts the processor as an initiator.
    pub fn start(&mut self, site: Site<'_>) -> Result<Vec<Sent>, Fault> {
        guarded(|| self.0.step(site, None))
    }

    /// Hands it the message that came in on `from`.
    pub fn receive(&mut self, site: Site<'_>, from: Port, message: &[u8]) -> Result<Vec<Sent>, Fault> {
        guarded(|| self.0.step(site, Some((from, message))))
    }

    /// The leader that it has decided for.
    pub fn leader(&self) -> Option<u64> {
        self.0.leader()
    }

    /// How it would stand if the run ended now.
    pub fn ending(&self) -> Result<Ending, Fault> {
        guarded(|| Ok(self.0.ending()))
    }

    /// An independent copy.
    pub fn duplicate(&self) -> Result<Stepper, Fault> {
        guarded(|| Ok(Stepper(self.0.duplicate())))
    }

    /// Its state and its decision as canonical bytes: equal bytes at one site mean equal futures.
    pub fn state_bytes(&self) -> Result<Vec<u8>, Fault> {
        guarded(|| self.0.state_bytes())
    }

    /// Its state, for people to read.
    pub fn describe_state(&self) -> Result<Value, Fault> {
        guarded(|| self.0.describe_state())
    }

    /// A message of its algorithm, for people to read.
    pub fn describe_message(&self, message: &[u8]) -> Result<Value, Fault> {
        guarded(|| self.0.describe_message(message))
    }
}

trait Erased: Send {
    fn step(&mut self, site: Site<'_>, arrival: Option<(Port, &[u8])>) -> Result<Vec<Sent>, Fault>;
    fn leader(&self) -> Option<u64>;
    fn ending(&self) -> Ending;
    fn duplicate(&self) -> Box<dyn Erased>;
    fn state_bytes(&self) -> Result<Vec<u8>, Fault>;
    fn describe_state(&self) -> Result<Value, Fault>;
    fn describe_message(&self, message: &[u8]) -> Result<Value, Fault>;
}

#[derive(Clone)]
struct Typed<P> {
    running: Running<P>,
    needs: Needs,
}

impl<P: Processor> Erased for Typed<P> {
    fn step(&mut self, site: Site<'_>, arrival: Option<(Port, &[u8])>) -> Result<Vec<Sent>, Fault> {
        let arrival = arrival.map(|(from, bytes)| postcard::from_bytes(bytes).map(|message| (from, message)));
        let mut outbox = Vec::new();
        self.running.step(site, self.needs, arrival.transpose().map_err(encoding)?, &mut outbox).map_err(|e| *e)?;
        let encode = |(port, message): (Port, P::Message)| {
            Ok(Sent { port, kind: P::kind(&message), bytes: postcard::to_stdvec(&message).map_err(encoding)? })
        };
        outbox.into_iter().map(encode).collect()
    }

    fn leader(&self) -> Option<u64> {
        self.running.leader
    }

    fn ending(&self) -> Ending {
        Ending::of(&self.running)
    }

    fn duplicate(&self) -> Box<dyn Erased> {
        Box::new(self.clone())
    }

    fn state_bytes(&self) -> Result<Vec<u8>, Fault> {
        postcard::to_stdvec(&self.running).map_err(encoding)
    }

    fn describe_state(&self) -> Result<Value, Fault> {
        Ok(shown(&self.running.state))
    }

    fn describe_message(&self, message: &[u8]) -> Result<Value, Fault> {
        Ok(shown(&postcard::from_bytes::<P::Message>(message).map_err(encoding)?))
    }
}

fn encoding(cause: impl Display) -> Fault {
    Fault::Encoding { cause: cause.to_string() }
}

/// Runs an author's code, and turns its panic into a fault.
pub(super) fn guarded<T>(body: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    panics::catch(body).unwrap_or_else(|message| Err(Fault::Panicked { message }))
}
