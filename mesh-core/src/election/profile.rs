//! What an algorithm declares about itself.

use std::borrow::Cow;

use serde::Serialize;

use super::error::ElectionError;
use super::needs::{Needs, Winner};
use super::network::Network;
use super::site::Shape;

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
    /// Whether it sets timers.
    pub timers: bool,
    /// Whether it makes random choices.
    pub chance: bool,
    /// Whether it saves state that outlives a crash.
    pub stable_state: bool,
    /// Whether it knows N.
    pub knows_size: bool,
    /// Whether it knows the diameter.
    pub knows_diameter: bool,
    /// Whether a processor cannot read its id.
    pub anonymous: bool,
    /// Whether a processor may decide again. Such a run need not fall silent.
    pub reelects: bool,
    /// Whether leaders are elected for numbered terms.
    pub terms: bool,
    /// Whether it claims to survive crashes and restarts.
    pub survives_crashes: bool,
    /// Whether it claims to survive lost messages, partitions and false time-outs.
    pub survives_loss: bool,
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
            timers: false,
            chance: false,
            stable_state: false,
            knows_size: false,
            knows_diameter: false,
            anonymous: false,
            reelects: false,
            terms: false,
            survives_crashes: false,
            survives_loss: false,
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

    /// Declares that it [sets timers](super::Context::set_timer).
    pub fn timers(self) -> Profile {
        Profile { timers: true, ..self }
    }

    /// Declares that it makes [random choices](super::Context::choose).
    pub fn chance(self) -> Profile {
        Profile { chance: true, ..self }
    }

    /// Declares that it [saves](super::Context::save) state that outlives a crash.
    pub fn stable_state(self) -> Profile {
        Profile { stable_state: true, ..self }
    }

    /// Declares that it reads [`Site::nodes`](super::Site::nodes).
    pub fn knows_size(self) -> Profile {
        Profile { knows_size: true, ..self }
    }

    /// Declares that it reads [`Site::diameter`](super::Site::diameter).
    pub fn knows_diameter(self) -> Profile {
        Profile { knows_diameter: true, ..self }
    }

    /// Declares that a processor does not read its id. So the winner calls [`lead`](super::Context::lead), and the others
    /// [`lose`](super::Context::lose).
    pub fn anonymous(self) -> Profile {
        Profile { anonymous: true, may_lose: true, ..self }
    }

    /// Declares that a processor may [withdraw](super::Context::withdraw) and decide again. Its runs need not fall silent,
    /// but no two live processors may lead at once.
    pub fn reelects(self) -> Profile {
        Profile { reelects: true, ..self }
    }

    /// Declares that it [reelects](Self::reelects()) in [terms](super::Context::enter_term). Two processors may lead at once,
    /// but no term may ever have two leaders.
    pub fn terms(self) -> Profile {
        Profile { terms: true, reelects: true, ..self }
    }

    /// Claims that it survives crashes and restarts. Any algorithm may be given them; this is for its users to read.
    pub fn survives_crashes(self) -> Profile {
        Profile { survives_crashes: true, ..self }
    }

    /// Claims that it survives lost messages, partitions and false time-outs.
    pub fn survives_loss(self) -> Profile {
        Profile { survives_loss: true, ..self }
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

    /// Whether it has no timers, chance or stable state, and decides once.
    #[doc(hidden)]
    pub fn is_classic(&self) -> bool {
        !(self.timers || self.chance || self.stable_state || self.reelects || self.terms)
    }

    /// As [`Scale::of`], with the diameter if the algorithm knows that.
    #[doc(hidden)]
    pub fn scale(&self, network: &Network, initiators: &[bool]) -> Scale {
        Scale { diameter: self.knows_diameter.then(|| network.diameter()), ..Scale::of(network, initiators) }
    }

    /// Says why the algorithm cannot run on `network`, if it cannot.
    pub fn fits(&self, network: &Network) -> Result<(), ElectionError> {
        let (needs, reason) = match (self.needs.objection(network), self.knows_diameter) {
            (Some(reason), _) => (self.needs.to_string(), Some(reason)),
            (None, true) => ("the diameter".to_owned(), network.objection_to_diameter()),
            (None, false) => return Ok(()),
        };
        reason.map_or(Ok(()), |reason| {
            Err(ElectionError::WrongNetwork { algorithm: self.name.to_string(), needs, reason })
        })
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
    /// D, for an algorithm that [knows](Profile::knows_diameter()) it.
    pub diameter: Option<u64>,
}

impl Scale {
    /// A scale from its parts.
    pub fn new(nodes: u64, links: u64, initiators: u64, shape: Shape) -> Scale {
        Scale { nodes, links, initiators, shape, diameter: None }
    }

    /// The scale of a run on `network`. `initiators` says for each position whether it starts.
    pub fn of(network: &Network, initiators: &[bool]) -> Scale {
        let starting = initiators.iter().filter(|&&starts| starts).count();
        Scale::new(network.nodes() as u64, network.links() as u64, starting as u64, network.shape())
    }
}
