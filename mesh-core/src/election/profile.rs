//! What an algorithm declares about itself.

use std::borrow::Cow;
use std::fmt;

use serde::Serialize;

use super::error::ElectionError;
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
    fn objection(self, network: &Network) -> Option<String> {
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
        let all = network.ids().iter().copied();
        let starting = all.clone().zip(initiators).filter_map(|(id, &starts)| starts.then_some(id));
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

/// An algorithm's name, needs and promises.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Profile {
    /// The name that users pick it by.
    pub name: Cow<'static, str>,
    /// The network that it needs.
    #[serde(rename = "network")]
    pub needs: Needs,
    /// Whether it needs links that keep the order of messages.
    pub fifo: bool,
    /// Who wins.
    pub winner: Winner,
    /// Its bound as people read it, in N nodes, E links and k initiators.
    #[serde(rename = "bound")]
    pub formula: Option<Cow<'static, str>>,
    /// Whether a processor may end as lost. Otherwise each must name the leader.
    pub may_lose: bool,
    /// Whether it reads its links' keys, which hold its neighbours' ids.
    pub knows_neighbours: bool,
    /// Whether the spanning tree that it reports is a minimum one.
    pub minimum_tree: bool,
    /// Whether it takes exactly one initiator.
    pub centralized: bool,
    /// Set for a plugin whose table ends before `declares`. It may read its links' keys, and its leader may report a
    /// parent, which is ignored: its header forbade neither.
    #[doc(hidden)]
    #[serde(skip)]
    pub predates_declarations: bool,
    /// Whether its states can be copied and compared, as the checker needs. Only a plugin in C may lack that.
    #[serde(skip)]
    pub checkable: bool,
}

impl Profile {
    /// An algorithm that takes messages in any order, and promises no particular winner.
    pub fn new(name: impl Into<Cow<'static, str>>, needs: Needs) -> Profile {
        Profile {
            name: name.into(),
            needs,
            fifo: false,
            winner: Winner::Any,
            formula: None,
            may_lose: false,
            knows_neighbours: false,
            minimum_tree: false,
            centralized: false,
            predates_declarations: false,
            checkable: true,
        }
    }

    /// Declares that links must keep the order of messages.
    pub fn needs_fifo(mut self) -> Profile {
        self.fifo = true;
        self
    }

    /// Declares that a processor may end as [lost](super::Context::lose), without learning who won.
    pub fn may_lose(self) -> Profile {
        Profile { may_lose: true, ..self }
    }

    /// Declares that it calls [`Site::link_key`](super::Site::link_key), which otherwise is a fault. The lower bounds
    /// on messages do not hold for an algorithm that knows its neighbours' ids.
    pub fn knows_neighbours(self) -> Profile {
        Profile { knows_neighbours: true, ..self }
    }

    /// Declares that its [`tree_ports`](super::Processor::tree_ports) make a minimum spanning tree.
    pub fn minimum_tree(self) -> Profile {
        Profile { minimum_tree: true, ..self }
    }

    /// Declares that it takes exactly one initiator. Unless one is named, that is the smallest id.
    pub fn centralized(self) -> Profile {
        Profile { centralized: true, ..self }
    }

    /// Declares who wins.
    pub fn winner(mut self, winner: Winner) -> Profile {
        self.winner = winner;
        self
    }

    /// Spells out [`Protocol::bound`](super::Protocol::bound) for people.
    pub fn formula(mut self, formula: impl Into<Cow<'static, str>>) -> Profile {
        self.formula = Some(formula.into());
        self
    }

    /// Says why the algorithm cannot run on `network`, if it cannot.
    pub fn fits(&self, network: &Network) -> Result<(), ElectionError> {
        let Some(reason) = self.needs.objection(network) else { return Ok(()) };
        Err(ElectionError::WrongNetwork { algorithm: self.name.to_string(), needs: self.needs.to_string(), reason })
    }
}

/// The size of a run, which a bound is a function of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Scale {
    /// N, the number of processors.
    pub nodes: u64,
    /// E, the number of links.
    pub links: u64,
    /// k, the number of initiators.
    pub initiators: u64,
    /// The kind of the network.
    pub shape: Shape,
}

impl Scale {
    /// A scale from its parts.
    pub fn new(nodes: u64, links: u64, initiators: u64, shape: Shape) -> Scale {
        Scale { nodes, links, initiators, shape }
    }

    /// The scale of a run on `network`. `initiators` says for each position whether it starts.
    pub fn of(network: &Network, initiators: &[bool]) -> Scale {
        let starting = initiators.iter().filter(|&&starts| starts).count();
        Scale::new(network.nodes() as u64, network.links() as u64, starting as u64, network.shape())
    }
}
