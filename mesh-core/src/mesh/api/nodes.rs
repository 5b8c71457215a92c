//! Control of a mesh's nodes and of its leader.

use std::time::Duration;

use super::handle::Mesh;
use crate::mesh::control::membership;
use crate::mesh::control::supervisor::add_nodes;
use crate::mesh::dispatch::{Here, Seat};
use crate::mesh::error::Error;
use crate::mesh::ids::NodeId;
use crate::mesh::leadership::{Leader, Standing};
use crate::mesh::node::Message;
use crate::mesh::observe::Departure;
use crate::mesh::state::Registry;

impl Mesh {
    /// Adds a node, and returns once it has joined.
    pub fn add_node(&self) -> Result<NodeId, Error> {
        add_nodes(self.usable()?, 1)
    }

    /// Makes a node's manager die. The node loses its state, and its supervisor restarts it under the same id.
    pub fn crash(&self, node: NodeId) -> Result<(), Error> {
        self.crash_many(&[node])
    }

    /// Crashes several nodes at one instant, or none if one is unknown.
    pub fn crash_many(&self, nodes: &[NodeId]) -> Result<(), Error> {
        membership::bury(self.usable()?, nodes, Departure::Crashed)
    }

    /// Removes a node for good, at once. Its jobs run elsewhere. Once this returns, no call names it leader.
    pub fn kill(&self, node: NodeId) -> Result<(), Error> {
        self.kill_many(&[node])
    }

    /// Kills several nodes at one instant, or none if one is unknown.
    pub fn kill_many(&self, nodes: &[NodeId]) -> Result<(), Error> {
        membership::bury(self.usable()?, nodes, Departure::Killed)
    }

    /// Removes a node once it has handed on its pending jobs and finished its running ones. It waits for that, unless it
    /// is called from a job or a callback.
    pub fn leave(&self, node: NodeId) -> Result<(), Error> {
        let shared = self.usable()?;
        let waits = Here::within(&**shared).is_none_or(|here| matches!(here.seat, Seat::Leader));
        let mut told = shared.registry.read().node(node)?.clone();
        told.send(Message::Leave);
        shared.changed.wait(|| {
            let Some(living) = shared.registry.read().node(node).ok().filter(|_| waits).cloned() else {
                return Some(());
            };
            // It crashed before it had heard.
            if living.holder() != told.holder() {
                living.send(Message::Leave);
                told = living;
            }
            None
        });
        Ok(())
    }

    /// Waits until every node has its place, the roots are as many as they should be, and no election is under way.
    pub fn wait_until_settled(&self, timeout: Duration) -> Result<(), Error> {
        self.wait_for("the mesh to settle", timeout, |registry| {
            (registry.is_settled() && !matches!(registry.office.standing, Standing::Electing(_))).then_some(Ok(()))
        })
    }

    /// The root that leads now.
    pub fn leader(&self) -> Option<Leader> {
        self.usable().ok()?.registry.read().office.leader()
    }

    /// Waits until a root leads. It fails at once if the mesh elects no leader, or if the election has gone wrong.
    pub fn wait_for_leader(&self, timeout: Duration) -> Result<Leader, Error> {
        self.wait_for("a leader", timeout, |registry| match &registry.office.standing {
            Standing::Held(term) => Some(Ok(term.leader)),
            Standing::Failed(cause) => {
                Some(Err(Error::ElectionFailed { epoch: registry.office.epoch(), cause: cause.clone() }))
            }
            Standing::Closed => Some(Err(if registry.office.elects() { Error::ShutDown } else { Error::NoAlgorithm })),
            Standing::Vacant | Standing::Electing(_) => None,
        })
    }

    /// Ends the term of `leader`, and elects one of the other roots. A sole root just begins a new term.
    pub fn resign(&self, leader: NodeId) -> Result<(), Error> {
        membership::change(self.usable()?, |registry| match registry.office.resign(leader) {
            true => Ok(()),
            false if registry.office.elects() => Err(Error::NotLeader { id: leader }),
            false => Err(Error::NoAlgorithm),
        })
    }

    fn wait_for<T>(
        &self,
        awaited: &'static str,
        timeout: Duration,
        check: impl Fn(&Registry) -> Option<Result<T, Error>>,
    ) -> Result<T, Error> {
        let shared = self.usable()?;
        let answer = shared.changed.wait_for(timeout, || check(&shared.registry.read()));
        answer.unwrap_or(Err(Error::WaitTimedOut { awaited, timeout }))
    }
}
