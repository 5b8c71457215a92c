//! What a mesh knows of the other processes on its store.

use serde::{Deserialize, Serialize};

use crate::mesh::ids::Epoch;

/// A process that runs a store's jobs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Member {
    /// Its id, which is new each time that it joins.
    pub id: String,
    /// The names of its handlers.
    pub handlers: Vec<String>,
    /// How many jobs it can run at once.
    pub workers: usize,
    /// The store's jobs that it holds.
    pub jobs: usize,
}

/// A cluster as one process last heard of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ClusterStatus {
    /// The cluster's name.
    pub name: String,
    /// This process's id among the members; `None` if it only submits.
    pub member: Option<String>,
    /// The live members, by id.
    pub members: Vec<Member>,
    /// The member that leads. It is for showing: only a [`Term`](crate::Term) proves leadership.
    pub leader: Option<String>,
    /// The epoch of the latest term; 0 before the first.
    pub epoch: Epoch,
    /// Whether this process can reach the store.
    pub connected: bool,
    /// Why no job could run now.
    pub problem: Option<String>,
    /// Jobs that this process could not read, and has set aside.
    pub set_aside: u64,
}
