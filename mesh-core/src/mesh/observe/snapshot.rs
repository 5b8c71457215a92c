//! A picture of a mesh at one moment.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::cluster::ClusterStatus;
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
    /// The jobs in this process that have no outcome yet.
    pub unfinished: u64,
    /// The unfinished jobs of each named handler. With a store they are the store's, as last heard.
    #[serde(default)]
    pub backlog: BTreeMap<String, u64>,
    /// Why no job could run now: the store's trouble, or that every worker is stuck and none may be abandoned.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    /// The other members, if the store is a cluster.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cluster: Option<ClusterStatus>,
    /// What the mesh has done so far.
    pub counters: Counters,
}
