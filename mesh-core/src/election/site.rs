//! What a processor knows of its place in the network.

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Serialize};

/// One end of a link, numbered from 0 at its processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Port(pub u32);

impl Port {
    /// On a ring, the port in the direction of travel.
    pub const NEXT: Port = Port(0);
    /// On a ring, the port against the direction of travel.
    pub const PREV: Port = Port(1);

    /// The other port of a processor on a ring.
    #[inline]
    pub const fn opposite(self) -> Port {
        Port(self.0 ^ 1)
    }

    /// The port's number, to index a table with.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The kind of a network, which tells its processors what their ports mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Shape {
    /// Every processor has [`Port::NEXT`] and [`Port::PREV`].
    Ring,
    /// There is no cycle.
    Tree,
    /// A grid that wraps round. The ports are, in this order: right if `cols` > 1, down if `rows` > 1, left if
    /// `cols` > 2, and up if `rows` > 2.
    Torus {
        /// The number of rows.
        rows: u32,
        /// The number of columns.
        cols: u32,
    },
    /// Port i crosses dimension i.
    Hypercube,
    /// Every two processors are linked, and there are at least four: fewer make a tree or a ring.
    Complete,
    /// Nothing is known.
    Graph,
}

/// A link's weight, with its ends' ids to break ties. No two links of a simple network have the same key.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct LinkKey {
    /// The link's weight, which is finite.
    pub weight: f64,
    /// The smaller id at the link's ends.
    pub smaller: u64,
    /// The larger id at the link's ends.
    pub larger: u64,
}

impl Ord for LinkKey {
    fn cmp(&self, other: &Self) -> Ordering {
        self.weight.total_cmp(&other.weight).then((self.smaller, self.larger).cmp(&(other.smaller, other.larger)))
    }
}

impl PartialOrd for LinkKey {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for LinkKey {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for LinkKey {}

/// Where a [`Site`] looks up its links' keys. Only a host that has no [`Network`](super::Network) implements it.
pub trait LinkKeys {
    /// The key of the link on `port` of the processor at `position`.
    fn link_key(&self, position: usize, port: Port) -> LinkKey;
}

struct Undeclared;

impl LinkKeys for Undeclared {
    fn link_key(&self, _position: usize, _port: Port) -> LinkKey {
        panic!("read a link's key, which holds its neighbour's id; declare `knows_neighbours` in its profile")
    }
}

/// A processor's id and ports. It does not know the network's size.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    id: u64,
    degree: u32,
    shape: Shape,
    position: usize,
    keys: &'a dyn LinkKeys,
}

impl<'a> Site<'a> {
    /// The site whose links `keys` knows under `position`. Most hosts call [`Network::site`](super::Network::site).
    #[inline]
    pub fn new(id: u64, degree: u32, shape: Shape, keys: &'a dyn LinkKeys, position: usize) -> Self {
        Site { id, degree, shape, position, keys }
    }

    /// The processor's own id.
    #[inline]
    pub fn id(&self) -> u64 {
        self.id
    }

    /// The number of its ports.
    #[inline]
    pub fn degree(&self) -> u32 {
        self.degree
    }

    /// Its ports, in rising order.
    #[inline]
    pub fn ports(&self) -> impl DoubleEndedIterator<Item = Port> + Clone + use<> {
        (0..self.degree).map(Port)
    }

    /// The kind of the network.
    #[inline]
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The same site, but asking for a link's key is a fault.
    #[inline(always)]
    pub(super) fn without_keys(self) -> Self {
        Site { keys: &Undeclared, ..self }
    }

    /// The key of the link on `port`.
    ///
    /// # Panics
    /// If the processor has no such port, or its algorithm does not declare
    /// [`knows_neighbours`](super::Profile::knows_neighbours()).
    pub fn link_key(&self, port: Port) -> LinkKey {
        assert!(port.0 < self.degree, "asked for the key of port {port}, but has {} ports", self.degree);
        self.keys.link_key(self.position, port)
    }
}
