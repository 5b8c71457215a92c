//! A picture of a mesh at one moment.

use serde::{Deserialize, Serialize};

use super::counters::Counters;
use crate::mesh::ids::{Epoch, NodeId};

/// What a node is doing for the mesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// It takes jobs and accepts joins, and runs no jobs.
    Root,
    /// It runs jobs.
    Leaf,
    /// It is new, restarted or has lost its root, and is about to take a place.
    Joining,
    /// It is finishing its running jobs before it goes.
    Leaving,
}

/// One node in a [`Snapshot`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NodeSnapshot {
    /// Its id.
    pub id: NodeId,
    /// Its role.
    pub role: Role,
    /// The root of a leaf.
    pub root: Option<NodeId>,
    /// Whether it is a root with room for another leaf.
    pub hungry: bool,
    /// How often it has crashed and been restarted.
    pub incarnation: u64,
    /// Its worker threads. Those of a root sleep.
    pub workers: usize,
    /// Jobs that it is running.
    pub running: usize,
    /// Jobs in its pending list.
    pub pending: usize,
}

/// A mesh at one moment. The nodes, leader and epoch are read together; loads and counters move while they are read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Snapshot {
    /// The live nodes, by rising id.
    pub nodes: Vec<NodeSnapshot>,
    /// The root that leads.
    pub leader: Option<NodeId>,
    /// The epoch of the current term or election; 0 in a mesh that elects no leader.
    pub epoch: Epoch,
    /// Accepted jobs that have no outcome yet.
    pub unfinished: u64,
    /// What the mesh has done so far.
    pub counters: Counters,
}
