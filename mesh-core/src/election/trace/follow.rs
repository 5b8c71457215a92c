//! Holds each step of a trace to those before it.

use std::collections::BTreeSet;

use super::events::TraceEvent;
use super::records::TraceStep;
use crate::election::network::Network;

pub(super) struct Follower {
    network: Network,
    /// For each message so far, where it is going if it is still on its way.
    destinations: Vec<Option<usize>>,
    down: BTreeSet<usize>,
    timers: BTreeSet<(usize, String)>,
}

impl Follower {
    pub fn new(network: Network) -> Follower {
        Follower { network, destinations: Vec::new(), down: BTreeSet::new(), timers: BTreeSet::new() }
    }

    /// Says what is wrong with the next step, if anything is.
    pub fn follow(&mut self, step: &TraceStep) -> Result<(), String> {
        self.refuse_stranger(step.node)?;
        self.follow_event(step)?;
        let (node, network, destinations) = (step.node, &self.network, &mut self.destinations);
        if let Some(message) = step.received {
            let destination = usize::try_from(message).ok().and_then(|index| destinations.get_mut(index)?.take());
            if destination != Some(node) {
                return Err(format!("message {message} is not on its way to position {node}"));
            }
        }
        if let Some(mark) = step.sketch.marks.iter().find(|mark| mark.port.0 >= network.degree(node)) {
            return Err(format!("position {node} has no port {} to mark", mark.port));
        }
        for send in &step.sent {
            if send.message != destinations.len() as u64 {
                return Err(format!("message {} should be number {}", send.message, destinations.len()));
            }
            if send.port.0 >= network.degree(node) || network.far_end(node, send.port).0 != send.to {
                return Err(format!("port {} of position {node} does not lead to position {}", send.port, send.to));
            }
            destinations.push(Some(send.to));
        }
        for timer in &step.timers {
            let key = (node, timer.name.clone());
            _ = if timer.ticks.is_some() { self.timers.insert(key) } else { self.timers.remove(&key) };
        }
        Ok(())
    }

    fn follow_event(&mut self, step: &TraceStep) -> Result<(), String> {
        let node = step.node;
        if step.event == Some(TraceEvent::Restart) && !self.down.remove(&node) {
            return Err(format!("position {node} restarts, but is not down"));
        }
        if step.acts() && self.down.contains(&node) {
            return Err(format!("position {node} takes a step, but is down"));
        }
        let Some(event) = &step.event else { return Ok(()) };
        if matches!(event, TraceEvent::Loss { .. }) != step.received.is_some() {
            return Err("a loss must name its message as `received`, and no other event may".to_owned());
        }
        let runs_code = matches!(event, TraceEvent::Timeout { .. } | TraceEvent::Restart);
        if !(runs_code || step.sent.is_empty() && step.timers.is_empty()) {
            return Err("a crash, loss or partition sends nothing and sets no timer".to_owned());
        }
        match event {
            TraceEvent::Timeout { timer } if !self.timers.remove(&(node, timer.clone())) => {
                return Err(format!("position {node} has no timer {timer:?} set"));
            }
            TraceEvent::Crash => {
                self.down.insert(node);
                self.timers.retain(|(owner, _)| *owner != node);
            }
            TraceEvent::Partition { side } | TraceEvent::Heal { side } => {
                side.iter().try_for_each(|&position| self.refuse_stranger(position))?;
            }
            _ => {}
        }
        Ok(())
    }

    fn refuse_stranger(&self, position: usize) -> Result<(), String> {
        match position < self.network.nodes() {
            true => Ok(()),
            false => Err(format!("the header has no node at position {position}")),
        }
    }
}
