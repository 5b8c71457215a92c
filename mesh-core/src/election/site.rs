//! What a processor knows of its place in the network.

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::powers::Powers;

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

/// Where a [`Site`] looks up its links' keys, and what it knows of the whole network. Only a host that has no [`Network`](super::Network)
/// implements it.
pub trait LinkKeys {
    /// The key of the link on `port` of the processor at `position`.
    fn link_key(&self, position: usize, port: Port) -> LinkKey;

    /// The number of processors, if this host knows it.
    fn nodes(&self) -> Option<u64> {
        None
    }

    /// The network's diameter, if this host knows it.
    fn diameter(&self) -> Option<u64> {
        None
    }
}

/// A processor's id and ports. It knows more only if its algorithm's [`Profile`](super::Profile) declares so.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    id: u64,
    degree: u32,
    shape: Shape,
    position: usize,
    keys: &'a dyn LinkKeys,
    powers: Powers,
}

impl<'a> Site<'a> {
    /// The site whose links `keys` knows under `position`. Most hosts call [`Network::site`](super::Network::site).
    #[inline]
    pub fn new(id: u64, degree: u32, shape: Shape, keys: &'a dyn LinkKeys, position: usize) -> Self {
        Site { id, degree, shape, position, keys, powers: Powers::ALL }
    }

    /// The processor's own id.
    ///
    /// # Panics
    /// If its algorithm is [`anonymous`](super::Profile::anonymous()).
    #[inline]
    pub fn id(&self) -> u64 {
        assert!(self.may(Powers::ID), "read its id, but its profile declares it `anonymous`");
        self.id
    }

    /// N, the number of processors.
    ///
    /// # Panics
    /// If its algorithm does not declare [`knows_size`](super::Profile::knows_size()).
    pub fn nodes(&self) -> u64 {
        assert!(self.may(Powers::SIZE), "read the number of nodes; declare `knows_size` in its profile");
        self.keys.nodes().expect("this host does not know the number of nodes")
    }

    /// The most links that lie between two processors.
    ///
    /// # Panics
    /// If its algorithm does not declare [`knows_diameter`](super::Profile::knows_diameter()).
    pub fn diameter(&self) -> u64 {
        assert!(self.may(Powers::DIAMETER), "read the diameter; declare `knows_diameter` in its profile");
        self.keys.diameter().expect("this host does not know the diameter")
    }

    /// The id at the far end of `port`.
    ///
    /// # Panics
    /// As [`link_key`](Self::link_key) does.
    pub fn neighbour(&self, port: Port) -> u64 {
        let LinkKey { smaller, larger, .. } = self.link_key(port);
        if smaller == self.id { larger } else { smaller }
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

    /// The same site, for an algorithm that has only those powers.
    #[inline(always)]
    pub(super) fn limited_to(self, powers: Powers) -> Self {
        Site { powers: self.powers.within(powers), ..self }
    }

    #[inline(always)]
    pub(super) fn may(&self, power: Powers) -> bool {
        self.powers.has(power)
    }

    /// The id, which hosts know even of an anonymous processor.
    #[inline(always)]
    pub(super) fn true_id(&self) -> u64 {
        self.id
    }

    /// The key of the link on `port`.
    ///
    /// # Panics
    /// If the processor has no such port, or its algorithm does not declare
    /// [`knows_neighbours`](super::Profile::knows_neighbours()).
    pub fn link_key(&self, port: Port) -> LinkKey {
        assert!(port.0 < self.degree, "asked for the key of port {port}, but has {} ports", self.degree);
        assert!(
            self.may(Powers::KEYS),
            "read a link's key, which holds its neighbour's id; declare `knows_neighbours` in its profile"
        );
        self.keys.link_key(self.position, port)
    }
}
