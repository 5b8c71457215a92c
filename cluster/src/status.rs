//! What one process knows of its cluster.

use std::collections::BTreeMap;

use rootmesh_core::{Epoch, Snapshot};
use serde::{Deserialize, Serialize};

/// A process that has joined its mesh to the cluster, as of its last heartbeat.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Member {
    /// Its id, which is new each time that it joins.
    pub id: String,
    /// The names of its handlers.
    pub handlers: Vec<String>,
    /// How many jobs it can run at once.
    pub workers: usize,
    /// The cluster's jobs that it holds.
    pub jobs: usize,
}

/// The cluster as this process last heard of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Status {
    /// The cluster's name.
    pub name: String,
    /// This process's id among the members; `None` if it only submits.
    pub member: Option<String>,
    /// The live members, by id.
    pub members: Vec<Member>,
    /// The member that leads. It is for showing: only a [`Term`](rootmesh_core::Term) proves leadership.
    pub leader: Option<String>,
    /// The epoch of the latest term; 0 before the first.
    pub epoch: Epoch,
    /// Whether this process is connected to a NATS server.
    pub connected: bool,
    /// Why no job could run now, as of a check every few seconds: the servers are out of reach or have no majority, a
    /// stream or consumer cannot be made, a permission is missing, or the results are full. `None` if one could.
    #[serde(default)]
    pub problem: Option<String>,
    /// Jobs that this process could not read, and has set aside.
    pub set_aside: u64,
    /// The unfinished jobs of each handler, as of the same check as `problem`.
    #[serde(default)]
    pub backlog: BTreeMap<String, u64>,
}

impl Status {
    pub(crate) fn of(snapshot: Snapshot) -> Status {
        let Some(cluster) = snapshot.cluster else { return Status::default() };
        let members = cluster.members.into_iter();
        Status {
            name: cluster.name,
            member: cluster.member,
            members: members
                .map(|it| Member { id: it.id, handlers: it.handlers, workers: it.workers, jobs: it.jobs })
                .collect(),
            leader: cluster.leader,
            epoch: cluster.epoch,
            connected: cluster.connected,
            problem: cluster.problem,
            set_aside: cluster.set_aside,
            backlog: snapshot.backlog,
        }
    }
}
