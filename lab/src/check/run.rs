//! One run on fresh processors, with nothing numbered or remembered. It is recorded, and judged after every step.

use std::collections::BTreeSet;

use rootmesh_core::election::{ElectionError, Ending, Fault, Port, Site, Stepper, TraceStep};

use super::cases::Case;
use super::post::{Post, Stuck, shown};
use super::violation::Violation;

/// A processor's start, or the arrival of a message's bytes on one of its ports.
#[derive(Clone)]
pub(super) struct Event {
    pub node: usize,
    pub arrival: Option<(Port, Vec<u8>)>,
}

struct Node {
    stepper: Stepper,
    state: Vec<u8>,
    ending: Ending,
    must_start: bool,
}

/// All that the future of one processor and the channels into it depends on.
type Snapshot<'a> = (bool, &'a [u8], Vec<(Port, &'a [u8])>);

pub(super) struct Run<'a> {
    case: &'a Case<'a>,
    pub steps: Vec<TraceStep>,
    events: Vec<Event>,
    nodes: Vec<Node>,
    leader: Option<usize>,
    post: Post<'a>,
}

impl<'a> Run<'a> {
    pub fn new(case: &'a Case<'a>) -> Result<Self, Violation> {
        let create = |node: usize| {
            let stepper = case.algorithm.stepper(case.network.site(node))?;
            let (state, ending) = (stepper.state_bytes()?, stepper.ending()?);
            Ok(Node { stepper, state, ending, must_start: case.initiators[node] })
        };
        let nodes = (0..case.network.nodes()).map(|node| create(node).map_err(|fault| blame(case, node, fault)));
        let nodes = nodes.collect::<Result<_, _>>()?;
        Ok(Run { case, steps: Vec::new(), events: Vec::new(), nodes, leader: None, post: Post::new(case) })
    }

    /// Lets `event` happen. Of equal messages on one channel, it delivers the oldest.
    pub fn happen(&mut self, Event { node, arrival }: &Event) -> Result<(), Stuck> {
        let Some((port, bytes)) = arrival else { return self.step(*node, None) };
        self.step(*node, Some(self.post.find(*node, *port, bytes)?))
    }

    /// Starts the processor at `node`, or hands it the message with the number `received`.
    pub fn step(&mut self, node: usize, received: Option<u64>) -> Result<(), Stuck> {
        let event = Event { node, arrival: self.take(node, received)? };
        let mut step = TraceStep::new(node, received);
        let outcome = self.act(&event, &mut step);
        self.steps.push(step);
        self.events.push(event);
        outcome.map_err(|fault| Stuck::Wrong(blame(self.case, node, fault)))?;

        let network = self.case.network;
        if self.nodes[node].ending.leader == Some(network.ids()[node]) {
            let other = *self.leader.get_or_insert(node);
            if other != node {
                let (first, second) = (network.name(other.min(node)), network.name(other.max(node)));
                return Err(Stuck::Wrong(ElectionError::TwoLeaders { first, second }.into()));
            }
        }
        Ok(())
    }

    /// What is wrong with the run as a whole, now that its steps are over.
    pub fn judge(&self) -> Option<Violation> {
        let Case { network, profile, initiators, bound, .. } = self.case;
        let wrong = if self.post.is_empty() && self.nodes.iter().all(|node| !node.must_start) {
            let endings: Vec<Ending> = self.nodes.iter().map(|node| node.ending.clone()).collect();
            profile.judge(network, initiators, *bound, &endings).err().map(Violation::from)
        } else {
            self.cycle()
        };
        wrong.or(self.post.past_bound())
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
        (self.nodes[node].must_start, &self.nodes[node].state, self.post.bound_for(node))
    }

    /// Takes a message off its channel, if the rules let it arrive now.
    fn take(&mut self, node: usize, received: Option<u64>) -> Result<Option<(Port, Vec<u8>)>, Stuck> {
        let Node { must_start, .. } = self.nodes.get_mut(node).ok_or(Stuck::Impossible)?;
        if std::mem::take(must_start) != received.is_none() {
            return Err(Stuck::Impossible);
        }
        received.map(|number| self.post.take(node, number)).transpose()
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
        describe(step, &stepper, site, &ending);
        self.post.send(step, &stepper, sent);
        let node = &mut self.nodes[*node];
        (node.stepper, node.state, node.ending) = (stepper, state, ending);
        Ok(())
    }
}

pub(super) fn blame(case: &Case, node: usize, fault: Fault) -> Violation {
    ElectionError::Fault { node: case.network.name(node), fault }.into()
}

/// Writes into `step` how its processor stands afterwards.
pub(super) fn describe(step: &mut TraceStep, stepper: &Stepper, site: Site<'_>, ending: &Ending) {
    (step.state, step.leader) = (shown(stepper.describe_state()), ending.leader);
    (step.lost, step.sketch) = (ending.lost, stepper.sketch(site).unwrap_or_default());
}
