//! The network that an algorithm needs, and who it promises will win.

use std::fmt;

use serde::Serialize;

use super::network::Network;
use super::site::Shape;

/// The network that an algorithm needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Needs {
    /// A ring, on which it sends only on [`Port::NEXT`](super::Port::NEXT).
    OneWayRing,
    /// A ring, on which it sends both ways.
    Ring,
    /// A tree.
    Tree,
    /// A [`Shape::Torus`].
    Torus,
    /// A [`Shape::Hypercube`].
    Hypercube,
    /// A link between every two processors.
    Complete,
    /// Any connected network.
    Any,
}

impl Needs {
    /// Why `network` will not do, if it will not.
    pub(super) fn objection(self, network: &Network) -> Option<String> {
        let degree_other_than = |wanted: usize| {
            let odd = (0..network.nodes()).find(|&position| network.degree(position) as usize != wanted)?;
            let degree = network.degree(odd);
            Some(format!("node {:?} has {degree} link{}", network.name(odd), if degree == 1 { "" } else { "s" }))
        };
        let not_laid_out = |generator: &str| format!("this network's ports are not laid out as in {generator}");
        match self {
            Needs::OneWayRing | Needs::Ring if network.shape() != Shape::Ring => {
                Some(degree_other_than(2).unwrap_or_else(|| not_laid_out(&format!("ring:{}", network.nodes()))))
            }
            Needs::Torus if !matches!(network.shape(), Shape::Torus { .. }) => Some(not_laid_out("torus:RxC")),
            Needs::Hypercube if network.shape() != Shape::Hypercube => Some(not_laid_out("hypercube:D")),
            Needs::Complete => degree_other_than(network.nodes() - 1),
            Needs::Tree if network.links() >= network.nodes() => {
                Some(format!("{} links among {} nodes make a cycle", network.links(), network.nodes()))
            }
            _ => None,
        }
    }
}

impl fmt::Display for Needs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Needs::OneWayRing => "a one-way ring",
            Needs::Ring => "a ring",
            Needs::Tree => "a tree",
            Needs::Torus => "a torus",
            Needs::Hypercube => "a hypercube",
            Needs::Complete => "a complete network",
            Needs::Any => "any network",
        })
    }
}

/// Who wins. Hosts hold a run to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Winner {
    /// The smallest id of all.
    Smallest,
    /// The smallest id among the initiators.
    SmallestInitiator,
    /// The largest id of all.
    Largest,
    /// The largest id among the initiators.
    LargestInitiator,
    /// Any one processor.
    Any,
}

impl Winner {
    /// The id that must win, if one is promised. `initiators` says for each position whether it starts.
    pub fn among(self, network: &Network, initiators: &[bool]) -> Option<u64> {
        let starting = initiators.iter().copied().chain(std::iter::repeat(false));
        self.of(network.ids().iter().copied().zip(starting))
    }

    /// The one that must win among these ids, each with whether it starts.
    pub(super) fn of(self, candidates: impl Iterator<Item = (u64, bool)> + Clone) -> Option<u64> {
        let all = candidates.clone().map(|(id, _)| id);
        let starting = candidates.filter_map(|(id, starts)| starts.then_some(id));
        match self {
            Winner::Smallest => all.min(),
            Winner::SmallestInitiator => starting.min(),
            Winner::Largest => all.max(),
            Winner::LargestInitiator => starting.max(),
            Winner::Any => None,
        }
    }
}

impl fmt::Display for Winner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Winner::Smallest => "smallest of all",
            Winner::SmallestInitiator => "smallest initiator",
            Winner::Largest => "largest of all",
            Winner::LargestInitiator => "largest initiator",
            Winner::Any => "any one node",
        })
    }
}
