//! A network without its names, as it crosses to a plugin that takes a whole run.
//!
//! Its lists are little-endian words, which cost a copy where serde's integers would cost more than a small run. A
//! change to this form needs a new version in `delegate`.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::{End, Network};
use crate::election::site::Shape;

/// What a reader needs to know before the lists.
#[derive(Serialize, Deserialize)]
pub(in crate::election) struct Outline {
    pub nodes: usize,
    ports: usize,
    weights: usize,
    shape: Shape,
    diameter: Option<u64>,
}

impl Outline {
    /// The length of the lists.
    pub fn bytes(&self) -> usize {
        12 * self.nodes + 4 + 8 * (self.ports + self.weights)
    }

    /// The network whose lists [`Network::write_wiring`] wrote.
    pub fn read_wiring(&self, mut bytes: &[u8]) -> Option<Network> {
        fn list<T, const N: usize>(bytes: &mut &[u8], count: usize, read: impl Fn([u8; N]) -> T) -> Option<Vec<T>> {
            Some(bytes.split_off(..count * N)?.as_chunks().0.iter().copied().map(read).collect())
        }
        let end = |word: u64| End { position: word as u32, port: (word >> 32) as u32 };
        Some(Network {
            ids: list(&mut bytes, self.nodes, u64::from_le_bytes)?,
            names: Vec::new(),
            first_port: list(&mut bytes, self.nodes + 1, u32::from_le_bytes)?,
            ends: list(&mut bytes, self.ports, |word| end(u64::from_le_bytes(word)))?,
            weights: list(&mut bytes, self.weights, f64::from_le_bytes)?,
            shape: self.shape,
            diameter: self.diameter.map_or_else(OnceLock::new, OnceLock::from),
        })
    }
}

impl Network {
    pub(in crate::election) fn outline(&self) -> Outline {
        let (nodes, ports, weights) = (self.nodes(), self.ends.len(), self.weights.len());
        Outline { nodes, ports, weights, shape: self.shape, diameter: self.diameter.get().copied() }
    }

    pub(in crate::election) fn write_wiring(&self, out: &mut Vec<u8>) {
        out.extend(self.ids.iter().flat_map(|id| id.to_le_bytes()));
        out.extend(self.first_port.iter().flat_map(|port| port.to_le_bytes()));
        out.extend(
            self.ends.iter().flat_map(|end| (u64::from(end.position) | u64::from(end.port) << 32).to_le_bytes()),
        );
        out.extend(self.weights.iter().flat_map(|weight| weight.to_le_bytes()));
    }
}
