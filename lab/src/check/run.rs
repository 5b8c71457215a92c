//! One run on fresh processors, with nothing numbered or remembered. It is recorded, and judged after every step.

use std::collections::BTreeSet;

use rootmesh_core::election::{
    ElectionError, Ending, Fault, Port, Sent, Stepper, TraceSend, TraceStep, is_announcement,
};
use serde_json::Value;

use super::cases::Case;
use super::violation::Violation;

/// A processor's start, or the arrival of a message's bytes on one of its ports.
#[derive(Clone)]
pub(super) struct Event {
    pub node: usize,
    pub arrival: Option<(Port, Vec<u8>)>,
}

/// Why a run goes no further.
pub(super) enum Halt {
    Wrong(Violation),
    /// The event cannot happen now.
    Impossible,
}

/// A message on its way.
struct Flight {
    number: u64,
    port: Port,
    bytes: Vec<u8>,
}

struct Node {
    stepper: Stepper,
    state: Vec<u8>,
    ending: Ending,
    must_start: bool,
    /// In the order of sending.
    inbox: Vec<Flight>,
}

/// All that the future of one processor and the channels into it depends on.
type Snapshot<'a> = (bool, &'a [u8], Vec<(Port, &'a [u8])>);

pub(super) struct Run<'a> {
    case: &'a Case<'a>,
    pub steps: Vec<TraceStep>,
    events: Vec<Event>,
    nodes: Vec<Node>,
    leader: Option<usize>,
    messages: u64,
    own: u64,
}

impl<'a> Run<'a> {
    pub fn new(case: &'a Case<'a>) -> Result<Self, Violation> {
        let create = |node: usize| {
            let stepper = case.algorithm.stepper(case.network.site(node))?;
            let (state, ending) = (stepper.state_bytes()?, stepper.ending()?);
            Ok(Node { stepper, state, ending, must_start: case.initiators[node], inbox: Vec::new() })
        };
        let nodes = (0..case.network.nodes()).map(|node| create(node).map_err(|fault| blame(case, node, fault)));
        let nodes = nodes.collect::<Result<_, _>>()?;
        Ok(Run { case, steps: Vec::new(), events: Vec::new(), nodes, leader: None, messages: 0, own: 0 })
    }

    /// Lets `event` happen. Of equal messages on one channel, it delivers the oldest.
    pub fn happen(&mut self, Event { node, arrival }: &Event) -> Result<(), Halt> {
        let Some((port, bytes)) = arrival else { return self.step(*node, None) };
        let flight = self.nodes[*node].inbox.iter().find(|flight| flight.port == *port && flight.bytes == *bytes);
        self.step(*node, Some(flight.ok_or(Halt::Impossible)?.number))
    }

    /// Starts the processor at `node`, or hands it the message with the number `received`.
    pub fn step(&mut self, node: usize, received: Option<u64>) -> Result<(), Halt> {
        let event = Event { node, arrival: self.take(node, received)? };
        let mut step = TraceStep::new(node, received);
        let outcome = self.act(&event, &mut step);
        self.steps.push(step);
        self.events.push(event);
        outcome.map_err(|fault| Halt::Wrong(blame(self.case, node, fault)))?;

        let network = self.case.network;
        if self.nodes[node].ending.leader == Some(network.ids()[node]) {
            let other = *self.leader.get_or_insert(node);
            if other != node {
                let (first, second) = (network.name(other.min(node)), network.name(other.max(node)));
                return Err(Halt::Wrong(ElectionError::TwoLeaders { first, second }.into()));
            }
        }
        Ok(())
    }

    /// What is wrong with the run as a whole, now that its steps are over.
    pub fn judge(&self) -> Option<Violation> {
        let Case { network, profile, initiators, bound, .. } = self.case;
        let wrong = if self.nodes.iter().all(|node| node.inbox.is_empty() && !node.must_start) {
            let endings: Vec<Ending> = self.nodes.iter().map(|node| node.ending.clone()).collect();
            profile.judge(network, initiators, *bound, &endings).err().map(Violation::from)
        } else {
            self.cycle()
        };
        wrong.or(bound.filter(|&bound| self.own > bound).map(|bound| Violation::Bound { messages: self.own, bound }))
    }

    /// Runs the same events again, and looks for a moment at which all was as it is now.
    fn cycle(&self) -> Option<Violation> {
        let mut again = Run::new(self.case).ok()?;
        let mut different = BTreeSet::new();
        let mut touched: Vec<usize> = (0..self.nodes.len()).collect();
        for (before, event) in self.events.iter().enumerate() {
            for node in touched.drain(..) {
                _ = if again.snapshot(node) == self.snapshot(node) {
                    different.remove(&node)
                } else {
                    different.insert(node)
                };
            }
            if different.is_empty() {
                return Some(Violation::Cycle { from: before + 1 });
            }
            again.happen(event).ok()?;
            touched.extend(again.steps.pop()?.sent.iter().map(|send| send.to).chain([event.node]));
        }
        None
    }

    fn snapshot(&self, node: usize) -> Snapshot<'_> {
        let Node { state, must_start, inbox, .. } = &self.nodes[node];
        let mut flights: Vec<_> = inbox.iter().map(|flight| (flight.port, &*flight.bytes)).collect();
        flights.sort_by_key(|&(port, bytes)| (port, (!self.case.fifo).then_some(bytes)));
        (*must_start, state, flights)
    }

    /// Takes a message off its channel, if the rules let it arrive now.
    fn take(&mut self, node: usize, received: Option<u64>) -> Result<Option<(Port, Vec<u8>)>, Halt> {
        let Node { must_start, inbox, .. } = self.nodes.get_mut(node).ok_or(Halt::Impossible)?;
        if std::mem::take(must_start) != received.is_none() {
            return Err(Halt::Impossible);
        }
        let Some(number) = received else { return Ok(None) };
        let place = inbox.iter().position(|flight| flight.number == number).ok_or(Halt::Impossible)?;
        let Flight { port, bytes, .. } = inbox.remove(place);
        let overtakes = inbox[..place].iter().any(|earlier| earlier.port == port);
        if overtakes && self.case.fifo { Err(Halt::Impossible) } else { Ok(Some((port, bytes))) }
    }

    /// Calls the algorithm just as the search does, so that whatever failed there fails here.
    fn act(&mut self, Event { node, arrival }: &Event, step: &mut TraceStep) -> Result<(), Fault> {
        let site = self.case.network.site(*node);
        let mut stepper = self.nodes[*node].stepper.duplicate()?;
        let sent = match arrival {
            Some((from, bytes)) => stepper.receive(site, *from, bytes)?,
            None => stepper.start(site)?,
        };
        let (state, ending) = (stepper.state_bytes()?, stepper.ending()?);
        (step.state, step.leader) = (shown(stepper.describe_state()), ending.leader);
        (step.lost, step.sketch) = (ending.lost, stepper.sketch(site).unwrap_or_default());
        for Sent { port, kind, bytes, .. } in sent {
            let (to, arrival) = self.case.network.far_end(*node, port);
            let mut send = TraceSend::new(port, to, kind, shown(stepper.describe_message(&bytes)));
            send.message = self.messages;
            step.sent.push(send);
            self.nodes[to].inbox.push(Flight { number: self.messages, port: arrival, bytes });
            self.messages += 1;
            self.own += u64::from(!is_announcement(kind));
        }
        let node = &mut self.nodes[*node];
        (node.stepper, node.state, node.ending) = (stepper, state, ending);
        Ok(())
    }
}

fn blame(case: &Case, node: usize, fault: Fault) -> Violation {
    ElectionError::Fault { node: case.network.name(node), fault }.into()
}

/// A value that JSON cannot hold is no fault of the algorithm.
fn shown(value: Result<Value, Fault>) -> Value {
    value.unwrap_or_else(|fault| format!("not shown: {fault}").into())
}
