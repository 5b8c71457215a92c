//! The face of an algorithm that takes single steps, with state and messages as canonical bytes.

use std::fmt::Display;

use serde_json::Value;

use super::error::Fault;
use super::judge::Ending;
use super::protocol::Processor;
use super::recorder::shown;
use super::running::{Rules, Running};
use super::site::{Port, Site};
use super::sketch::Sketch;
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
    /// Its size in reports, which leaves out what the host adds to a plugin's message.
    pub size: usize,
}

/// One processor of any algorithm. A panic in the algorithm comes back as a [`Fault`].
pub struct Stepper(Box<dyn Erased>);

impl Stepper {
    pub(super) fn new<P: Processor>(rules: Rules, make: impl FnOnce() -> P) -> Result<Stepper, Fault> {
        guarded(|| Ok(Stepper(Box::new(Typed { running: Running::new(make()), rules }))))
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

    /// How to draw it now.
    pub fn sketch(&self, site: Site<'_>) -> Result<Sketch, Fault> {
        guarded(|| Ok(self.0.sketch(site)))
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
    fn sketch(&self, site: Site<'_>) -> Sketch;
    fn duplicate(&self) -> Box<dyn Erased>;
    fn state_bytes(&self) -> Result<Vec<u8>, Fault>;
    fn describe_state(&self) -> Result<Value, Fault>;
    fn describe_message(&self, message: &[u8]) -> Result<Value, Fault>;
}

#[derive(Clone)]
struct Typed<P> {
    running: Running<P>,
    rules: Rules,
}

impl<P: Processor> Erased for Typed<P> {
    fn step(&mut self, site: Site<'_>, arrival: Option<(Port, &[u8])>) -> Result<Vec<Sent>, Fault> {
        let arrival = arrival.map(|(from, bytes)| postcard::from_bytes(bytes).map(|message| (from, message)));
        let mut outbox = Vec::new();
        self.running.step(site, self.rules, arrival.transpose().map_err(encoding)?, &mut outbox).map_err(|e| *e)?;
        let encode = |(port, message): (Port, P::Message)| {
            let kind = self.running.standing.count(P::kind(&message), site.degree());
            Ok(Sent { port, kind, bytes: postcard::to_stdvec(&message).map_err(encoding)?, size: P::size(&message) })
        };
        outbox.into_iter().map(encode).collect()
    }

    fn leader(&self) -> Option<u64> {
        self.running.standing.leader()
    }

    fn ending(&self) -> Ending {
        Ending::of(&self.running)
    }

    fn sketch(&self, site: Site<'_>) -> Sketch {
        self.running.sketch(site)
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
