//! The messages on their way in one recorded run.

use rootmesh_core::election::{Fault, Port, Sent, Stepper, TraceSend, TraceStep, is_announcement};
use serde_json::Value;

use super::cases::Case;
use super::violation::Violation;

/// Why a run goes no further.
pub(super) enum Stuck {
    Wrong(Violation),
    /// The event cannot happen now.
    Impossible,
}

struct Flight {
    number: u64,
    port: Port,
    bytes: Vec<u8>,
}

pub(super) struct Post<'a> {
    case: &'a Case<'a>,
    /// By receiver, in the order of sending.
    inboxes: Vec<Vec<Flight>>,
    messages: u64,
    own: u64,
}

impl<'a> Post<'a> {
    pub fn new(case: &'a Case<'a>) -> Self {
        Post { case, inboxes: (0..case.network.nodes()).map(|_| Vec::new()).collect(), messages: 0, own: 0 }
    }

    /// Puts the messages that `stepper` has sent on their way, and writes them into its step.
    pub fn send(&mut self, step: &mut TraceStep, stepper: &Stepper, sent: Vec<Sent>) {
        for Sent { port, kind, bytes, .. } in sent {
            let (to, arrival) = self.case.network.far_end(step.node, port);
            let mut send = TraceSend::new(port, to, kind, shown(stepper.describe_message(&bytes)));
            send.message = self.messages;
            step.sent.push(send);
            self.inboxes[to].push(Flight { number: self.messages, port: arrival, bytes });
            self.messages += 1;
            self.own += u64::from(!is_announcement(kind));
        }
    }

    /// The number of the oldest such message on its way to `node`.
    pub fn find(&self, node: usize, port: Port, bytes: &[u8]) -> Result<u64, Stuck> {
        let flight = self.inboxes[node].iter().find(|flight| flight.port == port && flight.bytes == bytes);
        flight.map(|flight| flight.number).ok_or(Stuck::Impossible)
    }

    /// Takes a message off its channel, if the links let it arrive now.
    pub fn take(&mut self, node: usize, number: u64) -> Result<(Port, Vec<u8>), Stuck> {
        let inbox = &mut self.inboxes[node];
        let place = inbox.iter().position(|flight| flight.number == number).ok_or(Stuck::Impossible)?;
        let Flight { port, bytes, .. } = inbox.remove(place);
        let overtakes = inbox[..place].iter().any(|earlier| earlier.port == port);
        if overtakes && self.case.fifo { Err(Stuck::Impossible) } else { Ok((port, bytes)) }
    }

    /// What is on its way to `node`, in no order but that which the links keep.
    pub fn bound_for(&self, node: usize) -> Vec<(Port, &[u8])> {
        let mut flights = Vec::from_iter(self.inboxes[node].iter().map(|flight| (flight.port, &*flight.bytes)));
        flights.sort_by_key(|&(port, bytes)| (port, (!self.case.fifo).then_some(bytes)));
        flights
    }

    pub fn is_empty(&self) -> bool {
        self.inboxes.iter().all(Vec::is_empty)
    }

    pub fn past_bound(&self) -> Option<Violation> {
        self.case.bound.filter(|&bound| self.own > bound).map(|bound| Violation::Bound { messages: self.own, bound })
    }
}

/// A value that JSON cannot hold is no fault of the algorithm.
pub(super) fn shown(value: Result<Value, Fault>) -> Value {
    value.unwrap_or_else(|fault| format!("not shown: {fault}").into())
}
