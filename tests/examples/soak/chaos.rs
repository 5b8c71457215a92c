//! The faults of a soak. Each node that goes for good is replaced.

use anyhow::Result;
use fastrand::Rng;
use rootmesh_core::{Mesh, NodeId};

pub struct Chaos<'a> {
    mesh: &'a Mesh,
    rng: Rng,
    /// Nodes crashed or killed so far.
    pub deaths: u64,
}

impl Chaos<'_> {
    pub fn new(mesh: &Mesh, seed: u64) -> Chaos<'_> {
        Chaos { mesh, rng: Rng::with_seed(seed), deaths: 0 }
    }

    pub fn strike_until(&mut self, deaths: u64) -> Result<()> {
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
