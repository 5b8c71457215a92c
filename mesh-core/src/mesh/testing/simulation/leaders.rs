//! What must hold of the leadership after every step.

use std::time::Duration;

use super::world::{Step, World};
use crate::mesh::state::Place;
use crate::mesh::{Event, Leader};

impl World {
    pub fn resign(&mut self) {
        let node = self.mesh.leader().unwrap().node;
        self.mesh.resign(node).unwrap();
        if self.shared.registry.read().root_group.len() > 1 {
            self.terms.resigner = Some(Leader { node, epoch: self.shared.epoch() });
        }
        self.reach_if(true, "a leader resigns");
    }

    pub fn check_leadership(&mut self, step: &Step) {
        let is_root = |node| matches!(self.shared.registry.read().place(node), Some(Place::Root));
        let (terms, roots) = (&mut self.terms, self.shared.registry.read().root_group.len());
        while let Some(event) = terms.events.next_within(Duration::ZERO) {
            match event {
                Event::LeadershipGained { node, epoch } => {
                    let leader = Leader { node, epoch };
                    assert_eq!(terms.leader.replace(leader), None, "{leader:?} gains what another has not lost");
                    assert!(epoch > terms.latest_won, "epoch {epoch} has a second leader, or follows a later one");
                    assert_ne!(terms.resigner, Some(leader), "the resigner took part in the next election");
                    terms.latest_won = epoch;
                }
                Event::LeadershipLost { node, epoch } => {
                    assert_eq!(terms.leader.take(), Some(Leader { node, epoch }), "it loses what it had not gained");
                    let has_cause = matches!(step, Step::Resign | Step::ShutDown) || !is_root(node);
                    assert!(has_cause, "node {node} was unseated for no reason");
                }
                Event::ElectionFailed { epoch, cause } => {
                    assert!(terms.timed_out.contains(&epoch), "the election of epoch {epoch} failed: {cause}");
                    terms.failed = Some((epoch, roots));
                    self.reached.insert("an election times out");
                }
                Event::Missed { .. } => panic!("one step caused thousands of events"),
                _ => {}
            }
        }

        let epoch = self.shared.epoch();
        assert!(epoch >= terms.latest_seen, "the epoch fell");
        terms.latest_seen = epoch;
        let stuck = terms.failed.is_some_and(|failed| failed.0 == epoch && failed.1 != roots);
        assert!(!stuck || *step == Step::ShutDown, "the roots have changed, but a failed election is not held again");
        assert_eq!(self.mesh.leader(), terms.leader, "the events and the mesh name different leaders");
        terms.begun.retain(|term| !term.has_ended());
        assert!(terms.begun.iter().map(|term| term.leader).eq(terms.leader), "the open terms are {:?}", terms.begun);
        if let Some(leader) = terms.leader {
            assert_eq!(leader.epoch, epoch, "the leader is of an older epoch");
            assert!(self.members.contains_key(&leader.node), "{leader:?} is no live root");
            assert!(is_root(leader.node), "{leader:?} is no live root");
        }
    }
}
