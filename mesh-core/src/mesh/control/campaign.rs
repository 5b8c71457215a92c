//! One root's part in the elections.

use std::sync::Arc;

use super::membership;
use crate::election::{Port, Turn};
use crate::mesh::ids::{Epoch, NodeId};
use crate::mesh::leadership::Term;
use crate::mesh::node::{Ballot, Message};
use crate::mesh::state::Shared;

pub(super) struct Campaign {
    node: NodeId,
    /// The latest election that it has started in.
    epoch: Epoch,
    /// Its position in that election's network, or `None` once it has seen the election fail.
    position: Option<usize>,
}

impl Campaign {
    pub fn new(node: NodeId) -> Campaign {
        Campaign { node, epoch: Epoch(0), position: None }
    }

    /// Handles the news of an election, or one of its messages. Every root is an initiator, so it starts at whichever
    /// comes first. What belongs to an older election is dropped.
    pub fn handle(&mut self, shared: &Shared, ballot: &Arc<Ballot>, arrival: Option<(Port, &[u8])>) -> Option<Term> {
        if ballot.epoch < shared.election_epoch() {
            return None;
        }
        let mut won = None;
        if ballot.epoch > self.epoch {
            self.epoch = ballot.epoch;
            self.position = ballot.poll.network.ids().iter().position(|&id| id == self.node.0);
            won = self.step(shared, ballot, None);
        }
        if arrival.is_some() { self.step(shared, ballot, arrival) } else { won }
    }

    fn step(&mut self, shared: &Shared, ballot: &Arc<Ballot>, arrival: Option<(Port, &[u8])>) -> Option<Term> {
        match ballot.poll.step(self.position?, arrival) {
            Ok(Turn::Carry(messages)) => {
                shared.tallies.election_messages.add(messages.len());
                for (to, port, bytes) in messages {
                    // A participant that has died has ended this election with it.
                    let _ = ballot.mailboxes[to].send(Message::Vote { ballot: Arc::clone(ballot), port, bytes });
                }
                None
            }
            Ok(Turn::Won(id)) => {
                let term = membership::change(shared, |registry| {
                    registry.office.publish(ballot.epoch, NodeId(id), &shared.changed)
                });
                // Otherwise the timer would wake an idle mesh for the election's time limit.
                shared.timer.poke();
                term
            }
            Err(cause) => {
                self.position = None;
                membership::change(shared, |registry| registry.office.fail(ballot.epoch, cause.to_string()));
                None
            }
        }
    }
}
