//! Hirschberg and Sinclair, "Decentralized extrema-finding in circular configurations of processors", 1980. Two-way
//! ring; the smallest initiator wins; at most 8N Lg N + 2N messages.

use std::cmp::Ordering::{Equal, Greater};

use rootmesh_core::election::{Context, Needs, Port, Processor, Profile, Protocol, Scale, Site, Winner};
use serde::{Deserialize, Serialize};

use crate::announce;
use crate::logarithm::lg_up;

/// Each initiator probes both ways, twice as far in each phase, for as long as it meets no smaller initiator.
#[derive(Clone, Copy, Debug, Default)]
pub struct HirschbergSinclair;

#[derive(Clone, Serialize)]
pub enum State {
    Relay,
    Candidate { reach: u32, has_one_reply: bool },
}

#[derive(Serialize, Deserialize)]
pub enum Message {
    Probe { candidate: u64, left: u32 },
    Reply { candidate: u64 },
    Announce { leader: u64 },
}

impl Protocol for HirschbergSinclair {
    type Processor = State;

    fn profile(&self) -> Profile {
        Profile::new("hirschberg-sinclair", Needs::Ring).winner(Winner::SmallestInitiator).formula("8N Lg N + 2N")
    }

    fn processor(&self, _site: &Site) -> State {
        State::Relay
    }

    fn bound(&self, Scale { nodes: n, .. }: Scale) -> Option<u64> {
        Some(8 * n * lg_up(n) + 2 * n)
    }
}

impl State {
    fn begin_phase(&mut self, reach: u32, node: &mut Context<Message>) {
        *self = State::Candidate { reach, has_one_reply: false };
        for port in [Port::NEXT, Port::PREV] {
            node.send(port, Message::Probe { candidate: node.id(), left: reach });
        }
    }
}

impl Processor for State {
    type Message = Message;

    fn start(&mut self, node: &mut Context<Message>) {
        self.begin_phase(1, node);
    }

    #[inline]
    fn receive(&mut self, from: Port, message: Message, node: &mut Context<Message>) {
        match message {
            Message::Probe { candidate, left } => match candidate.cmp(&node.id()) {
                // Both probes come home, and only the first is news.
                Equal => announce::round_the_ring(node, candidate, Message::Announce { leader: candidate }),
                Greater if matches!(self, State::Candidate { .. }) => {}
                _ if left > 1 => node.send(from.opposite(), Message::Probe { candidate, left: left - 1 }),
                _ => node.send(from, Message::Reply { candidate }),
            },
            Message::Reply { candidate } => match *self {
                State::Candidate { reach, has_one_reply } if candidate == node.id() => match has_one_reply {
                    true => self.begin_phase(2 * reach, node),
                    false => *self = State::Candidate { reach, has_one_reply: true },
                },
                _ => node.send(from.opposite(), message),
            },
            Message::Announce { leader } => announce::round_the_ring(node, leader, message),
        }
    }
}
