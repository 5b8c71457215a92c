//! A picture of a mesh at one moment.

use std::collections::BTreeMap;
use std::time::Duration;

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

/// One handler in a [`Snapshot`]. In JSON its times are in seconds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HandlerSnapshot {
    /// Its unfinished jobs, as in [`Snapshot::backlog`].
    pub backlog: u64,
    /// The age of the first of its jobs that waits for a worker, without that job's delay. A job that is in no store has
    /// an age only while the mesh measures latency.
    #[serde(with = "seconds")]
    pub oldest_age: Option<Duration>,
    /// Whether it is [paused](crate::Mesh::pause).
    pub paused: bool,
    /// Its jobs that have ended with a result in this process.
    pub succeeded: u64,
    /// Its jobs that have failed, crashed or timed out in this process.
    pub failed: u64,
    /// From acceptance to outcome, for the jobs that this process has timed.
    #[serde(with = "seconds")]
    pub mean_latency: Option<Duration>,
}

mod seconds {
    use std::time::Duration;

    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(time: &Option<Duration>, serializer: S) -> Result<S::Ok, S::Error> {
        time.map(|time| time.as_secs_f64()).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
        Option::deserialize(deserializer)?.map(Duration::try_from_secs_f64).transpose().map_err(D::Error::custom)
    }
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
    /// How each named handler stands. With a store, also those of other processes that have jobs or are paused.
    #[serde(default)]
    pub by_handler: BTreeMap<String, HandlerSnapshot>,
    /// Why no job could run now: the store's trouble, or that every worker is stuck and none may be abandoned.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    /// The other members, if the store is a cluster.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cluster: Option<ClusterStatus>,
    /// What the mesh has done so far.
    pub counters: Counters,
}
