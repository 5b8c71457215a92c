//! The node manager: a state machine that handles one message at a time, and never blocks or starts a thread.
//!
//! # The protocol
//! - **Join.** With fewer than `min_roots` roots, or no hungry one, the node becomes a root. Otherwise it becomes a leaf
//!   of the hungry root with the fewest leaves, which gets its page of the ledger.
//! - **A leaf dies.** Its root reassigns the jobs on its page.
//! - **A root dies.** Its leaves join again and keep their work. One that becomes a root reassigns its pending jobs.
//! - **Rebalance.** After any change the registry names one node to be promoted or demoted. That node looks again, since
//!   the need may have passed, and makes the move itself.
//!
//! A manager changes its role only under the registry's lock, together with its place there. A message may arrive after
//! the role that it was meant for has gone, so every message is handled in every role.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::campaign::Campaign;
use super::membership;
use crate::mesh::dispatch::routing;
use crate::mesh::ids::{Holder, NodeId};
use crate::mesh::job::{JobRef, Stage};
use crate::mesh::leadership::Term;
use crate::mesh::node::{LedgerPage, Message, Node};
use crate::mesh::observe::{self, Event};
use crate::mesh::state::{Move, Place, Registry, Shared};

enum Role {
    Newcomer,
    Root,
    Leaf { root: Arc<Node> },
    Leaving,
}

pub(crate) struct Manager {
    node: Arc<Node>,
    role: Role,
    /// A page for each leaf that it monitors. It outlasts the role: a demoted root may yet hear of a leaf's death.
    ledger: BTreeMap<Holder, Arc<LedgerPage>>,
    campaign: Campaign,
}

impl Manager {
    pub fn new(node: Arc<Node>) -> Manager {
        Manager { campaign: Campaign::new(node.id), node, role: Role::Newcomer, ledger: BTreeMap::new() }
    }

    /// Returns the term that this message has begun, for the caller to start its leader tasks.
    pub fn handle(&mut self, shared: &Shared, message: Message) -> Option<Term> {
        match message {
            _ if self.node.life.is_dead() => {}
            Message::Join => self.transition(shared, Manager::join),
            Message::Adopt(page) => drop(self.ledger.insert(page.leaf, page)),
            Message::Release(leaf) => drop(self.ledger.remove(&leaf)),
            Message::Down(dead) => self.handle_down(shared, dead),
            Message::Rebalance => self.transition(shared, Manager::rebalance),
            Message::Leave => self.transition(shared, Manager::leave),
            Message::Campaign(ballot) => return self.campaign.handle(shared, &ballot, None),
            Message::Vote { ballot, port, bytes } => {
                return self.campaign.handle(shared, &ballot, Some((port, &bytes)));
            }
            Message::Stop => {}
        }
        None
    }

    fn handle_down(&mut self, shared: &Shared, dead: Holder) {
        if let Some(page) = self.ledger.remove(&dead) {
            routing::recover(shared, dead, shared.intake.held_among(page.take(), dead).into_iter(), false);
        }
        if matches!(&self.role, Role::Leaf { root } if root.holder() == dead) {
            self.transition(shared, Manager::join);
        }
    }

    /// Takes `step` under the registry's lock, and then moves the jobs that it has set free: those that the node no
    /// longer serves, and those that were parked for want of a leaf.
    fn transition(&mut self, shared: &Shared, step: fn(&mut Manager, &Shared, &mut Registry) -> Vec<JobRef>) {
        let before = self.node.life.stage();
        let given_up = membership::change(shared, |registry| {
            if self.node.life.is_dead() { Vec::new() } else { step(self, shared, registry) }
        });
        routing::reassign_pending(shared, self.node.holder(), given_up);
        if self.node.life.stage() != before {
            self.node.nudge_workers();
        }
        routing::route_parked_if_possible(shared);
    }

    fn join(&mut self, shared: &Shared, registry: &mut Registry) -> Vec<JobRef> {
        if matches!(self.role, Role::Newcomer) { &shared.tallies.joins } else { &shared.tallies.rejoins }.add(1);
        let root = registry.root_to_join();
        self.take_place(shared, registry, root)
    }

    fn rebalance(&mut self, shared: &Shared, registry: &mut Registry) -> Vec<JobRef> {
        match (registry.next_move(), &self.role) {
            (Some(Move::Promote(node)), Role::Leaf { root }) if node.id == self.node.id => {
                shared.tallies.promotions.add(1);
                root.send(Message::Release(self.node.holder()));
                self.take_place(shared, registry, None)
            }
            // It goes straight to a hungry root: a join could make it a root again.
            (Some(Move::Demote { node, to }), Role::Root) if node.id == self.node.id => {
                shared.tallies.demotions.add(1);
                self.take_place(shared, registry, Some(to))
            }
            _ => Vec::new(),
        }
    }

    /// Becomes a leaf of `root`, or with `None` a root.
    fn take_place(&mut self, shared: &Shared, registry: &mut Registry, root: Option<NodeId>) -> Vec<JobRef> {
        let (node, role) = (self.node.id, if root.is_some() { observe::Role::Leaf } else { observe::Role::Root });
        shared.listeners.emit(match self.role {
            Role::Newcomer => Event::Joined { node, role, root },
            _ => Event::RoleChanged { node, role, root },
        });
        match root.and_then(|root| registry.node(root).ok().cloned()) {
            Some(root) => {
                registry.move_to(&self.node, Place::LeafOf(Arc::clone(&root)));
                self.role = Role::Leaf { root };
                self.node.serve();
                Vec::new()
            }
            None => {
                registry.move_to(&self.node, Place::Root);
                self.role = Role::Root;
                self.node.stop_serving(Stage::Standby)
            }
        }
    }

    /// The node dies when its last worker has gone.
    fn leave(&mut self, shared: &Shared, registry: &mut Registry) -> Vec<JobRef> {
        let root = match std::mem::replace(&mut self.role, Role::Leaving) {
            Role::Leaving => return Vec::new(),
            Role::Leaf { root } => Some(root),
            Role::Newcomer | Role::Root => None,
        };
        shared.listeners.emit(Event::RoleChanged { node: self.node.id, role: observe::Role::Leaving, root: None });
        registry.move_to(&self.node, Place::Leaving(root));
        self.node.stop_serving(Stage::Leaving)
    }
}
