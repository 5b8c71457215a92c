//! The registry: every live node, `root_group`, `hungry_group`, and who monitors whom.
//!
//! It sits under one lock that is global to the mesh, and no manager owns it. A leaf and its root monitor each other
//! from the moment that they are linked here. When either goes, the other gets [`Message::Down`]; nothing polls.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::mesh::error::Error;
use crate::mesh::ids::{Holder, NodeId};
use crate::mesh::leadership::Office;
use crate::mesh::node::{Message, Node};
use crate::mesh::observe::{NodeSnapshot, Role};
use crate::mesh::settings::{Layout, MAX_NODES};

#[derive(Clone)]
pub(crate) enum Place {
    /// New, restarted or orphaned. Its manager is about to join.
    Joining,
    /// Restarted, but the system refuses it threads for now. The mesh does not wait for it.
    Stalled,
    Root,
    LeafOf(Arc<Node>),
    /// Out of the groups. If it was a leaf, that root still monitors it.
    Leaving(Option<Arc<Node>>),
}

#[derive(Clone)]
pub(crate) struct Root {
    pub node: Arc<Node>,
    pub leaves: Vec<Arc<Node>>,
}

/// What the mesh needs in order to have the right number of roots.
pub(crate) enum Move {
    Promote(Arc<Node>),
    Demote { node: Arc<Node>, to: NodeId },
}

pub(crate) struct Registry {
    layout: Layout,
    members: BTreeMap<NodeId, (Arc<Node>, Place)>,
    pub root_group: Vec<Root>,
    /// The roots below `max_children`, fewest leaves first.
    pub hungry_group: BTreeSet<(usize, NodeId)>,
    joining: usize,
    last_id: NodeId,
    /// Set while a new mesh starts its nodes, so that its first election is among all its roots.
    pub starting: bool,
    /// Set by shutdown, after which no node is admitted.
    pub closed: bool,
    pub office: Office,
}

impl Registry {
    pub fn new(layout: Layout, office: Office) -> Registry {
        let (members, root_group, hungry_group) = Default::default();
        let (joining, last_id) = (0, NodeId(0));
        Registry { layout, members, root_group, hungry_group, joining, last_id, starting: false, closed: false, office }
    }

    pub fn nodes(&self) -> impl ExactSizeIterator<Item = &Arc<Node>> {
        self.members.values().map(|(node, _)| node)
    }

    pub fn node(&self, id: NodeId) -> Result<&Arc<Node>, Error> {
        self.members.get(&id).map(|(node, _)| node).ok_or(Error::UnknownNode { id })
    }

    pub fn place(&self, id: NodeId) -> Option<&Place> {
        self.members.get(&id).map(|(_, place)| place)
    }

    pub fn living(&self, holder: Holder) -> Option<&Arc<Node>> {
        self.node(holder.id()).ok().filter(|node| node.holder() == holder)
    }

    pub fn new_id(&mut self) -> Result<NodeId, Error> {
        if self.closed {
            return Err(Error::ShutDown);
        } else if self.members.len() == MAX_NODES {
            return Err(Error::TooManyNodes { limit: MAX_NODES as u64 });
        } else if self.last_id == Holder::LAST_ID {
            return Err(Error::TooManyNodes { limit: Holder::LAST_ID.0 });
        }
        self.last_id.0 += 1;
        Ok(self.last_id)
    }

    pub fn admit(&mut self, node: Arc<Node>) {
        self.joining += 1;
        self.members.insert(node.id, (node, Place::Joining));
    }

    /// The root that a newcomer should become a leaf of, or `None` if it should become a root.
    pub fn root_to_join(&self) -> Option<NodeId> {
        self.hungry_group.first().filter(|_| self.root_group.len() >= self.layout.min_roots).map(|&(_, root)| root)
    }

    /// Takes a node out of the place that it has, with all that follows from that, and puts it in `place`.
    pub fn move_to(&mut self, node: &Arc<Node>, place: Place) {
        match self.set_place(node.id, place.clone()) {
            Place::Root => self.disband(node),
            Place::LeafOf(root) => self.change_leaves(root.id, |leaves| leaves.retain(|leaf| leaf.id != node.id)),
            _ => {}
        }
        match place {
            Place::Root => {
                self.root_group.push(Root { node: Arc::clone(node), leaves: Vec::new() });
                self.hungry_group.insert((0, node.id));
                self.office.handle_root_joined();
            }
            Place::LeafOf(root) => {
                self.change_leaves(root.id, |leaves| leaves.push(Arc::clone(node)));
                root.send(Message::Adopt(Arc::clone(&node.page)));
            }
            _ => {}
        }
    }

    /// Takes out a dead node. It is the death itself that does so, since nobody monitors a root with no leaves.
    pub fn remove(&mut self, node: &Arc<Node>) {
        if let Some(Place::LeafOf(root) | Place::Leaving(Some(root))) = self.place(node.id) {
            root.send(Message::Down(node.holder()));
        }
        self.move_to(node, Place::Leaving(None));
        self.members.remove(&node.id);
    }

    fn set_place(&mut self, id: NodeId, place: Place) -> Place {
        self.joining += usize::from(matches!(place, Place::Joining));
        let before = std::mem::replace(&mut self.members.get_mut(&id).expect("only members move").1, place);
        self.joining -= usize::from(matches!(before, Place::Joining));
        before
    }

    fn root_position(&self, id: NodeId) -> usize {
        self.root_group.iter().position(|root| root.node.id == id).expect("a leaf's root is in `root_group`")
    }

    fn disband(&mut self, root: &Node) {
        let Root { leaves, .. } = self.root_group.remove(self.root_position(root.id));
        self.hungry_group.remove(&(leaves.len(), root.id));
        for leaf in leaves {
            self.set_place(leaf.id, Place::Joining);
            leaf.send(Message::Down(root.holder()));
        }
        self.office.handle_root_left(root.id);
    }

    fn change_leaves(&mut self, root: NodeId, change: impl FnOnce(&mut Vec<Arc<Node>>)) {
        let position = self.root_position(root);
        let leaves = &mut self.root_group[position].leaves;
        self.hungry_group.remove(&(leaves.len(), root));
        change(leaves);
        assert!(leaves.len() <= self.layout.max_children, "only a hungry root takes a leaf");
        if leaves.len() < self.layout.max_children {
            self.hungry_group.insert((leaves.len(), root));
        }
    }

    pub fn leaves(&self) -> usize {
        self.root_group.iter().map(|root| root.leaves.len()).sum()
    }

    /// With n nodes the mesh keeps max(1, min(`min_roots`, n - 1)) roots or more, and no idle root beyond `min_roots`.
    pub fn next_move(&self) -> Option<Move> {
        let (roots, leaves) = (self.root_group.len(), self.leaves());
        if self.joining > 0 {
            return None;
        }
        if roots < self.layout.min_roots && leaves > 1 {
            let fullest = self.root_group.iter().max_by_key(|root| root.leaves.len())?;
            return fullest.leaves.last().cloned().map(Move::Promote);
        }
        if leaves > 0 && roots <= self.layout.min_roots {
            return None;
        }
        let leader = self.office.leader().map(|leader| leader.node);
        let leafless = self.root_group.iter().filter(|root| root.leaves.is_empty());
        let node = Arc::clone(&leafless.max_by_key(|root| Some(root.node.id) != leader)?.node);
        let to = self.hungry_group.iter().map(|&(_, root)| root).find(|&root| root != node.id)?;
        Some(Move::Demote { node, to })
    }

    /// For each node, the workers that it must run on top of its own, so that the leaves together have as many as the
    /// mesh was given. While nodes are still moving there is no answer.
    pub fn share_out_lost_workers(&self) -> Vec<(&Arc<Node>, usize)> {
        let Some(workers) = self.layout.workers.filter(|_| self.joining == 0 && self.next_move().is_none()) else {
            return Vec::new();
        };
        let leaves = self.leaves();
        let lost = workers.saturating_sub(leaves * self.layout.workers_per_node);
        let shares = self.root_group.iter().flat_map(|root| &root.leaves).enumerate();
        let shares = shares.map(|(at, leaf)| (leaf, lost / leaves + usize::from(at < lost % leaves)));
        shares.chain(self.root_group.iter().map(|root| (&root.node, 0))).collect()
    }

    /// Whether every node has its place, and none needs another.
    pub fn is_settled(&self) -> bool {
        self.members.len() == self.root_group.len() + self.leaves() && self.next_move().is_none()
    }

    /// Each node, with a description that lacks its load. Reading that takes other locks.
    pub fn describe(&self) -> Vec<(Arc<Node>, NodeSnapshot)> {
        let hungry: BTreeSet<NodeId> = self.hungry_group.iter().map(|&(_, root)| root).collect();
        let describe = |(node, place): &(Arc<Node>, Place)| {
            let (role, root) = match place {
                Place::Joining | Place::Stalled => (Role::Joining, None),
                Place::Root => (Role::Root, None),
                Place::LeafOf(root) => (Role::Leaf, Some(root.id)),
                Place::Leaving(_) => (Role::Leaving, None),
            };
            let (id, incarnation, hungry) = (node.id, node.incarnation, hungry.contains(&node.id));
            (Arc::clone(node), NodeSnapshot { id, role, root, hungry, incarnation, workers: 0, running: 0, pending: 0 })
        };
        self.members.values().map(describe).collect()
    }
}
