//! Connected networks of processors.

mod build;
mod diameter;
mod wiring;

use std::ops::Range;
use std::sync::OnceLock;

pub(super) use wiring::Outline;

use super::prefetch::prefetch;
use super::site::{LinkKey, LinkKeys, Port, Shape, Site};

/// The most processors that a network can have.
pub const MAX_PROCESSORS: usize = 10_000_000;
/// The most links that a network can have.
pub const MAX_LINKS: usize = 50_000_000;

/// A two-way link between the processors at two positions of a network's list of ids.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Link {
    /// The position of one end.
    pub from: usize,
    /// The position of the other end.
    pub to: usize,
    /// The weight, which is 1 unless given.
    pub weight: f64,
}

impl Link {
    /// A link of weight 1.
    pub fn new(from: usize, to: usize) -> Link {
        Link::weighted(from, to, 1.0)
    }

    /// A link of any finite weight.
    pub fn weighted(from: usize, to: usize, weight: f64) -> Link {
        // Adding zero turns -0 into 0, so that the two compare as equal weights.
        Link { from, to, weight: weight + 0.0 }
    }
}

/// The far end of a port.
#[derive(Clone, Copy, Debug, Default)]
struct End {
    position: u32,
    port: u32,
}

/// Processors with distinct ids, joined by two-way links. A network is always connected.
///
/// A processor's *position* is the index of its id in [`Network::ids`].
#[derive(Clone, Debug)]
pub struct Network {
    ids: Vec<u64>,
    /// Empty if processors are known by their ids alone.
    names: Vec<String>,
    /// The ports of the processor at `p` are `first_port[p]..first_port[p + 1]` in `ends` and `weights`.
    first_port: Vec<u32>,
    ends: Vec<End>,
    /// Empty if every weight is 1.
    weights: Vec<f64>,
    shape: Shape,
    diameter: OnceLock<u64>,
}

impl Network {
    /// The number of processors.
    #[inline]
    pub fn nodes(&self) -> usize {
        self.ids.len()
    }

    /// The number of links.
    pub fn links(&self) -> usize {
        self.ends.len() / 2
    }

    /// The kind of the network.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The processors' ids, by position.
    #[inline]
    pub fn ids(&self) -> &[u64] {
        &self.ids
    }

    /// The name of the processor at `position`, or else its id.
    pub fn name(&self, position: usize) -> String {
        self.names.get(position).cloned().unwrap_or_else(|| self.ids[position].to_string())
    }

    /// The number of ports of the processor at `position`.
    #[inline]
    pub fn degree(&self, position: usize) -> u32 {
        self.first_port[position + 1] - self.first_port[position]
    }

    /// What the processor at `position` knows.
    #[inline]
    pub fn site(&self, position: usize) -> Site<'_> {
        Site::new(self.ids[position], self.degree(position), self.shape, self, position)
    }

    /// Where a message sent on `port` arrives: a position, and the port there.
    #[inline]
    pub fn far_end(&self, position: usize, port: Port) -> (usize, Port) {
        self.far_end_of(self.slot(position, port))
    }

    /// The far end of the port that has this [`Network::slot`].
    #[inline]
    pub(super) fn far_end_of(&self, slot: usize) -> (usize, Port) {
        let end = self.ends[slot];
        (end.position as usize, Port(end.port))
    }

    /// Every link, once.
    pub fn each_link(&self) -> impl Iterator<Item = Link> {
        self.each_link_with_ports().map(|(link, _)| link)
    }

    /// Every link, once, with its ports at `from` and at `to`.
    pub(super) fn each_link_with_ports(&self) -> impl Iterator<Item = (Link, [Port; 2])> {
        (0..self.nodes()).flat_map(move |from| {
            self.site(from).ports().filter_map(move |port| {
                let (to, far_port) = self.far_end(from, port);
                ((from, port) < (to, far_port))
                    .then(|| (Link::weighted(from, to, self.weight(from, port)), [port, far_port]))
            })
        })
    }

    /// A number for each port of the network, below twice its links.
    #[inline]
    pub(super) fn slot(&self, position: usize, port: Port) -> usize {
        self.first_port[position] as usize + port.index()
    }

    /// The [`Network::slot`] of each port of a processor.
    #[inline]
    pub(super) fn slots(&self, position: usize) -> Range<usize> {
        self.first_port[position] as usize..self.first_port[position + 1] as usize
    }

    #[inline]
    pub(super) fn prefetch_site(&self, position: usize) {
        prefetch(self.ids.get(position));
        prefetch(self.first_port.get(position..position + 2));
    }

    #[inline]
    pub(super) fn prefetch_ports(&self, position: usize, arrival: Port) {
        prefetch(self.ends.get(self.slots(position)));
        prefetch(self.weights.get(self.slot(position, arrival)));
    }

    fn weight(&self, position: usize, port: Port) -> f64 {
        self.weights.get(self.slot(position, port)).copied().unwrap_or(1.0)
    }
}

impl LinkKeys for Network {
    fn link_key(&self, position: usize, port: Port) -> LinkKey {
        let (near, far) = (self.ids[position], self.ids[self.far_end(position, port).0]);
        LinkKey { weight: self.weight(position, port), smaller: near.min(far), larger: near.max(far) }
    }

    fn nodes(&self) -> Option<u64> {
        Some(self.ids.len() as u64)
    }

    fn diameter(&self) -> Option<u64> {
        Some(Network::diameter(self))
    }
}
