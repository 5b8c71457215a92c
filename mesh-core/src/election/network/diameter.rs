//! The longest of the shortest paths in a network.

use super::Network;
use crate::election::site::Shape;

/// The most nodes times links for which a network of no known shape is searched from every node.
const MAX_SEARCH: u64 = 1_000_000_000;

impl Network {
    /// The most links that lie between two processors. The first call on a [`Shape::Graph`] searches from every node.
    pub fn diameter(&self) -> u64 {
        *self.diameter.get_or_init(|| match self.shape {
            Shape::Ring => self.nodes() as u64 / 2,
            Shape::Torus { .. } | Shape::Hypercube => self.farthest_from(0).1,
            Shape::Complete => 1,
            Shape::Tree => self.farthest_from(self.farthest_from(0).0).1,
            Shape::Graph => (0..self.nodes()).map(|origin| self.farthest_from(origin).1).max().unwrap_or(0),
        })
    }

    /// Why the diameter would take too long to find, if it would.
    pub(in crate::election) fn objection_to_diameter(&self) -> Option<String> {
        let (nodes, links) = (self.nodes() as u64, self.links() as u64);
        (self.shape == Shape::Graph && nodes * links > MAX_SEARCH)
            .then(|| format!("{nodes} nodes times {links} links is past the limit of {MAX_SEARCH} for finding it"))
    }

    /// A position as far from `origin` as any, and how far that is.
    fn farthest_from(&self, origin: usize) -> (usize, u64) {
        let mut seen = vec![false; self.nodes()];
        seen[origin] = true;
        let (mut queue, mut next) = (vec![(origin as u32, 0u32)], 0);
        while let Some(&(position, distance)) = queue.get(next) {
            for end in &self.ends[self.slots(position as usize)] {
                if !std::mem::replace(&mut seen[end.position as usize], true) {
                    queue.push((end.position, distance + 1));
                }
            }
            next += 1;
        }
        let (position, distance) = queue[next - 1];
        (position as usize, distance.into())
    }
}
