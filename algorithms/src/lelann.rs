//! LeLann, "Distributed systems: towards a formal approach", 1977. One-way FIFO ring; the smallest initiator wins;
//! exactly kN messages, and time at most 2N.

use rootmesh_core::election::{Context, Needs, Network, Port, Processor, Profile, Protocol, Scale, Site, Winner};
use serde::{Deserialize, Serialize};

use crate::{announce, worst};

/// Every initiator's token goes all the way round. When its own is back, an initiator has seen all the others.
#[derive(Clone, Copy, Debug, Default)]
pub struct LeLann;

#[derive(Clone, Serialize)]
pub struct State {
    /// The smallest id that an initiator has seen. Others keep none.
    smallest: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub enum Message {
    Token { candidate: u64 },
    Announce { leader: u64 },
}

impl Protocol for LeLann {
    type Processor = State;

    fn profile(&self) -> Profile {
        Profile::new("lelann", Needs::OneWayRing).needs_fifo().winner(Winner::SmallestInitiator).formula("kN")
    }

    fn processor(&self, _site: &Site) -> State {
        State { smallest: None }
    }

    fn bound(&self, scale: Scale) -> Option<u64> {
        Some(scale.initiators * scale.nodes)
    }

    /// Every order costs the same.
    fn worst_order(&self, scale: Scale) -> Option<Vec<u64>> {
        Some(worst::rising(scale.initiators))
    }

    fn time_bound(&self, network: &Network) -> Option<u64> {
        Some(2 * network.nodes() as u64)
    }
}

impl Processor for State {
    type Message = Message;

    fn start(&mut self, node: &mut Context<Message>) {
        self.smallest = Some(node.id());
        node.send(Port::NEXT, Message::Token { candidate: node.id() });
    }

    #[inline]
    fn receive(&mut self, _from: Port, message: Message, node: &mut Context<Message>) {
        match message {
            Message::Token { candidate } if candidate != node.id() => {
                self.smallest = self.smallest.map(|smallest| smallest.min(candidate));
                node.send(Port::NEXT, message);
            }
            Message::Token { candidate } if self.smallest != Some(candidate) => {} // Home, but beaten.
            Message::Token { candidate: leader } | Message::Announce { leader } => {
                announce::round_the_ring(node, leader, Message::Announce { leader });
            }
        }
    }
}
