//! Franklin, "On an improved algorithm for decentralized extrema finding in circular configurations of processors",
//! 1982. Two-way ring; the smallest initiator wins; at most 2N lg k + 2N messages on FIFO links.

use std::cmp::Ordering::{Equal, Greater, Less};

use rootmesh_core::election::{Context, Needs, Port, Processor, Profile, Protocol, Scale, Site, Winner};
use serde::{Deserialize, Serialize};

use crate::logarithm::lg;
use crate::{announce, worst};

/// In each round an active processor hears from the nearest active one on each side, and stays if it beats both.
#[derive(Clone, Copy, Debug, Default)]
pub struct Franklin;

#[derive(Clone, Serialize)]
pub enum State {
    Passive,
    /// One side can run ahead of the other. Its tokens queue here, so all in the queue came in on the same port.
    Active {
        queued: Vec<(Port, u64)>,
    },
    Leader,
}

#[derive(Serialize, Deserialize)]
pub enum Message {
    Token { candidate: u64 },
    Announce { leader: u64 },
}

impl Protocol for Franklin {
    type Processor = State;

    fn profile(&self) -> Profile {
        Profile::new("franklin", Needs::Ring).needs_fifo().winner(Winner::SmallestInitiator).formula("2N lg k + 2N")
    }

    fn processor(&self, _site: &Site) -> State {
        State::Passive
    }

    fn bound(&self, Scale { nodes: n, initiators: k, .. }: Scale) -> Option<u64> {
        Some(2 * n * lg(k) + 2 * n)
    }

    fn worst_order(&self, scale: Scale) -> Option<Vec<u64>> {
        Some(worst::halving(scale.initiators))
    }
}

fn begin_round(node: &mut Context<Message>) {
    for port in [Port::NEXT, Port::PREV] {
        node.send(port, Message::Token { candidate: node.id() });
    }
}

impl Processor for State {
    type Message = Message;

    fn start(&mut self, node: &mut Context<Message>) {
        *self = State::Active { queued: Vec::new() };
        begin_round(node);
    }

    #[inline]
    fn receive(&mut self, from: Port, message: Message, node: &mut Context<Message>) {
        match (&mut *self, &message) {
            (_, &Message::Announce { leader }) => announce::round_the_ring(node, leader, message),
            (State::Passive, _) => node.send(from.opposite(), message),
            (State::Leader, _) => {} // Only a token that was overtaken comes this late.
            (State::Active { queued }, &Message::Token { candidate }) => {
                if queued.first().is_none_or(|&(side, _)| side == from) {
                    queued.reserve_exact(1);
                    return queued.push((from, candidate));
                }
                let rival = candidate.min(queued.remove(0).1);
                match rival.cmp(&node.id()) {
                    Greater => begin_round(node),
                    Equal => {
                        *self = State::Leader;
                        announce::round_the_ring(node, rival, Message::Announce { leader: rival });
                    }
                    Less => {
                        for &(side, candidate) in queued.iter() {
                            node.send(side.opposite(), Message::Token { candidate });
                        }
                        *self = State::Passive;
                    }
                }
            }
        }
    }

    fn put_aside(&self) -> usize {
        if let State::Active { queued } = self { queued.len() } else { 0 }
    }
}
