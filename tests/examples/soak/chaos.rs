//! The faults of a soak. Each node that goes for good is replaced.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use anyhow::{Context, Result};
use fastrand::Rng;
use rootmesh_core::{Mesh, NodeId};

/// The thread that causes them, beside the submitter. Neither gets far ahead of the other.
pub struct Reaper {
    /// The deaths to reach in all, or `None` for a report of them.
    demands: SyncSender<Option<u64>>,
    reports: Receiver<Result<u64>>,
}

impl Reaper {
    pub fn start(mesh: Mesh, seed: u64) -> Reaper {
        let ((demands, inbox), (outbox, reports)) = (sync_channel(1), sync_channel(1));
        let mut chaos = Chaos { mesh, rng: Rng::with_seed(seed), deaths: 0 };
        std::thread::spawn(move || {
            let mut state = Ok(());
            for demand in inbox {
                match demand {
                    Some(deaths) => state = state.and_then(|()| chaos.strike_until(deaths)),
                    None => _ = outbox.send(std::mem::replace(&mut state, Ok(())).map(|()| chaos.deaths)),
                }
            }
        });
        Reaper { demands, reports }
    }

    pub fn demand(&self, deaths: u64) -> Result<()> {
        self.demands.send(Some(deaths)).context("the thread that causes faults has gone")
    }

    /// Waits until every demand is met, and returns the deaths so far.
    pub fn rest(&self) -> Result<u64> {
        self.demands.send(None)?;
        self.reports.recv()?
    }
}

struct Chaos {
    mesh: Mesh,
    rng: Rng,
    /// Nodes crashed or killed so far.
    deaths: u64,
}

impl Chaos {
    fn strike_until(&mut self, deaths: u64) -> Result<()> {
        while self.deaths < deaths {
            self.strike()?;
        }
        Ok(())
    }

    /// Causes one fault, whether or not the mesh has mended the last.
    fn strike(&mut self) -> Result<()> {
        let snapshot = self.mesh.snapshot();
        let nodes = &snapshot.nodes;
        let any = &nodes[self.rng.usize(..nodes.len())];
        let busiest = nodes.iter().max_by_key(|node| node.pending + node.running).unwrap_or(any);
        let mut victims: Vec<NodeId> = match self.rng.u8(..10) {
            0..3 => vec![any.id],
            3..6 => vec![busiest.id],
            6 => [busiest.id].into_iter().chain(busiest.root).collect(),
            7 => snapshot.leader.into_iter().collect(),
            8 => (0..3).map(|_| nodes[self.rng.usize(..nodes.len())].id).collect(),
            _ => {
                self.mesh.leave(any.id)?;
                self.mesh.add_node()?;
                return Ok(());
            }
        };
        victims.sort();
        victims.dedup();
        self.deaths += victims.len() as u64;
        if self.rng.bool() {
            return Ok(self.mesh.crash_many(&victims)?);
        }
        self.mesh.kill_many(&victims)?;
        Ok(victims.iter().try_for_each(|_| self.mesh.add_node().map(drop))?)
    }
}
