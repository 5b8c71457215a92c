//! Chang and Roberts, "An improved algorithm for decentralized extrema-finding in circular configurations of
//! processes", 1979. One-way ring; the smallest initiator wins; at most kN - k(k-1)/2 messages, and time at
//! most 2N.

use std::cmp::Ordering::{Equal, Greater};

use rootmesh_core::election::{Context, Needs, Network, Port, Processor, Profile, Protocol, Scale, Site, Winner};
use serde::{Deserialize, Serialize};

use crate::{announce, worst};

/// Each initiator's token travels until it meets a smaller initiator. The one that comes home has won.
#[derive(Clone, Copy, Debug, Default)]
pub struct ChangRoberts;

#[derive(Clone, Serialize)]
pub struct State {
    is_candidate: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Message {
    Token { candidate: u64 },
    Announce { leader: u64 },
}

impl Protocol for ChangRoberts {
    type Processor = State;

    fn profile(&self) -> Profile {
        Profile::new("chang-roberts", Needs::OneWayRing).winner(Winner::SmallestInitiator).formula("kN - k(k-1)/2")
    }

    fn processor(&self, _site: &Site) -> State {
        State { is_candidate: false }
    }

    fn bound(&self, Scale { nodes: n, initiators: k, .. }: Scale) -> Option<u64> {
        Some(k * n - k * k.saturating_sub(1) / 2)
    }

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
        self.is_candidate = true;
        node.send(Port::NEXT, Message::Token { candidate: node.id() });
    }

    #[inline]
    fn receive(&mut self, _from: Port, message: Message, node: &mut Context<Message>) {
        match message {
            Message::Token { candidate } => match candidate.cmp(&node.id()) {
                Equal => announce::round_the_ring(node, candidate, Message::Announce { leader: candidate }),
                Greater if self.is_candidate => {} // Our own, smaller token beats it.
                _ => node.send(Port::NEXT, message),
            },
            Message::Announce { leader } => announce::round_the_ring(node, leader, message),
        }
    }
}
