//! The steps of managers and supervisors, the deaths of nodes, and who should recover each one's jobs.

use std::sync::Arc;

use crossbeam_channel::unbounded;

use super::model::{Death, Member};
use super::world::World;
use crate::mesh::control::manager::Manager;
use crate::mesh::control::membership;
use crate::mesh::ids::Holder;
use crate::mesh::job::{JobRef, Stage};
use crate::mesh::leadership::Standing;
use crate::mesh::node::{Message, Order};
use crate::mesh::state::Place;
use crate::mesh::{Departure, NodeId};

impl World {
    pub fn add_node(&mut self) {
        let (supervisor, orders) = unbounded();
        let node = membership::admit_node(&self.shared, supervisor).unwrap();
        self.members.insert(node.id, Member::new(Arc::clone(&node), Some(Manager::new(node)), orders));
    }

    pub fn restart(&mut self, id: NodeId) {
        let member = self.members.get_mut(&id).unwrap();
        let Ok(Order::Restart(node)) = member.orders.try_recv() else { panic!("nobody restarts node {id}") };
        if !node.life.is_dead() {
            member.manager = Some(Manager::new(node));
        }
    }

    pub fn leave(&mut self, id: NodeId) {
        self.members[&id].node.send(Message::Leave);
    }

    pub fn is_alive(&self, holder: Holder) -> bool {
        self.members.get(&holder.id()).is_some_and(|member| member.node.holder() == holder)
    }

    pub fn monitor_of(&self, id: NodeId) -> Option<Holder> {
        match self.shared.registry.read().place(id) {
            Some(Place::LeafOf(root) | Place::Leaving(Some(root))) => Some(root.holder()),
            _ => None,
        }
        .filter(|&root| self.is_alive(root))
    }

    pub fn held_by(&self, holder: Holder) -> Vec<JobRef> {
        self.shared.intake.unfinished_where(|job| job.claim().holder() == holder)
    }

    pub fn deliver(&mut self, id: NodeId) {
        let node = Arc::clone(&self.members[&id].node);
        let (message, was_serving) = (node.inbox.try_recv().unwrap(), node.is_serving());
        let (mut dead_leaf, mut orphaned, mut had_pending) = (None, false, false);
        match &message {
            Message::Down(dead) if self.deaths.get(dead).is_some_and(|death| death.monitor == Some(node.holder())) => {
                dead_leaf = Some(*dead);
                self.reach_if(!self.held_by(*dead).is_empty(), "a root reassigns the jobs of a dead leaf");
            }
            Message::Down(_) => (orphaned, had_pending) = (was_serving, node.pending.count() > 0),
            Message::Vote { ballot, .. } => {
                self.reach_if(ballot.epoch < self.shared.epoch(), "a vote of an older election is dropped");
            }
            _ => {}
        }
        let spared_leader = self.leader_that_must_not_be_demoted().filter(|_| matches!(message, Message::Rebalance));

        let member = self.members.get_mut(&id).unwrap();
        member.has_joined = true;
        member.has_rejoined |= orphaned;
        let term = member.manager.as_mut().unwrap().handle(&self.shared, message);
        self.terms.begun.extend(term);

        assert!(spared_leader != Some(id) || !node.is_serving(), "the leader was demoted before another idle root");
        if let Some(dead) = dead_leaf {
            self.deaths.get_mut(&dead).unwrap().heard = true;
            assert!(self.held_by(dead).is_empty(), "root {id} left jobs with its dead leaf {}", dead.id());
        }
        if was_serving && !node.is_serving() {
            let all_running = self.held_by(node.holder()).iter().all(|job| job.claim().is_running());
            assert!(all_running, "node {id} is no longer a leaf, but keeps pending jobs");
            self.reach_if(had_pending, "an orphan becomes a root and reassigns its jobs");
        }
    }

    fn leader_that_must_not_be_demoted(&self) -> Option<NodeId> {
        let registry = self.shared.registry.read();
        let leader = registry.office.leader()?.node;
        registry.root_group.iter().any(|root| root.leaves.is_empty() && root.node.id != leader).then_some(leader)
    }

    pub fn bury(&mut self, ids: &[NodeId], why: Departure) {
        let mut restarting = Vec::new();
        for &id in ids {
            self.note_death(id);
            let node = &self.members[&id].node;
            if why == Departure::Crashed && node.life.stage() != Stage::Leaving {
                restarting.push(id);
            }
        }
        self.reach_if(why == Departure::Drained, "a node leaves");
        membership::bury(&self.shared, ids, why).unwrap();

        let dead: Vec<_> = ids.iter().filter_map(|id| self.members.remove_entry(id)).collect();
        for (id, Member { node, orders, .. }) in dead {
            assert!(node.life.is_dead(), "node {id} keeps its state");
            assert_eq!(node.pending.count(), 0, "node {id} keeps its state");
            if restarting.contains(&id) {
                let next = Arc::clone(self.shared.registry.read().node(id).unwrap());
                assert_eq!(next.incarnation, node.incarnation + 1);
                self.members.insert(id, Member::new(next, None, orders));
            }
        }
    }

    fn note_death(&mut self, id: NodeId) {
        let Member { ref node, has_joined, has_rejoined, has_stolen, .. } = self.members[&id];
        let (holder, monitor) = (node.holder(), self.monitor_of(id));
        self.deaths.insert(holder, Death { monitor, heard: false });

        let registry = self.shared.registry.read();
        let joining = matches!(registry.place(id), Some(Place::Joining));
        let voting = matches!(registry.place(id), Some(Place::Root))
            && matches!(registry.office.standing, Standing::Electing(_));
        drop(registry);
        let has_jobs = !self.held_by(holder).is_empty();
        self.reach_if(!has_joined, "a node dies before it has joined");
        self.reach_if(has_joined && joining, "an orphan dies before it has rejoined");
        self.reach_if(voting, "a root dies during an election");
        self.reach_if(self.mesh.leader().is_some_and(|leader| leader.node == id), "a leader dies");
        self.reach_if(has_jobs && has_rejoined && monitor.is_some(), "a leaf that has rejoined dies with jobs");
        self.reach_if(has_jobs && has_stolen && monitor.is_some(), "a thief dies with stolen jobs");
    }

    /// With every message handled, a dead node may still hold jobs only if no root could have reassigned them.
    pub fn check_that_only_a_resend_could_help(&mut self) {
        for job in self.shared.intake.unfinished_where(|job| !job.is_done()) {
            let holder = job.claim().holder();
            match self.deaths.get(&holder) {
                None => {}
                Some(Death { monitor: None, .. }) => {
                    self.reach_if(true, "a job is resent after an orphan or a new root dies");
                }
                Some(&Death { monitor: Some(root), heard }) => {
                    let excused = !heard && !self.is_alive(root);
                    assert!(excused, "job {} needs a resend, though root {} outlived its leaf", job.id(), root.id());
                    self.reach_if(true, "a job is resent after a leaf and its root die");
                }
            }
        }
    }
}
