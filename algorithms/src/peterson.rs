//! Peterson, "An O(n log n) unidirectional algorithm for the circular extrema problem", 1982; also found by Dolev,
//! Klawe and Rodeh. One-way FIFO ring; the smallest initiator wins; at most 2N lg k + N messages.

use rootmesh_core::election::{Context, Needs, Port, Processor, Profile, Protocol, Scale, Site, Winner};
use serde::{Deserialize, Serialize};

use crate::held::Held;
use crate::logarithm::lg;
use crate::{announce, worst};

/// Franklin's rounds on a one-way ring: an active processor stands in for the active one before it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Peterson;

#[derive(Clone, Serialize)]
pub struct State {
    role: Role,
    /// Always empty on FIFO links, where `one` and `two` alternate.
    out_of_turn: Held<Message>,
}

#[derive(Clone, Copy, Serialize)]
enum Role {
    Passive,
    AwaitingOne { value: u64 },
    AwaitingTwo { value: u64, near: u64 },
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Message {
    One { near: u64 },
    Two { far: u64 },
    Announce { leader: u64 },
}

impl Protocol for Peterson {
    type Processor = State;

    fn profile(&self) -> Profile {
        let profile = Profile::new("peterson", Needs::OneWayRing).needs_fifo();
        profile.winner(Winner::SmallestInitiator).formula("2N lg k + N")
    }

    fn processor(&self, _site: &Site) -> State {
        State { role: Role::Passive, out_of_turn: Held::new() }
    }

    fn bound(&self, Scale { nodes: n, initiators: k, .. }: Scale) -> Option<u64> {
        Some(2 * n * lg(k) + n)
    }

    fn worst_order(&self, scale: Scale) -> Option<Vec<u64>> {
        Some(worst::halving(scale.initiators))
    }
}

impl State {
    fn begin_round(&mut self, value: u64, node: &mut Context<Message>) {
        self.role = Role::AwaitingOne { value };
        node.send(Port::NEXT, Message::One { near: value });
    }
}

impl Processor for State {
    type Message = Message;

    fn start(&mut self, node: &mut Context<Message>) {
        self.begin_round(node.id(), node);
    }

    fn receive(&mut self, from: Port, message: Message, node: &mut Context<Message>) {
        match (self.role, message) {
            (_, Message::Announce { leader }) => return announce::round_the_ring(node, leader, message),
            (Role::Passive, _) => return node.send(Port::NEXT, message),
            // Values move from processor to processor, so the leader need not be this one.
            (Role::AwaitingOne { value }, Message::One { near }) if near == value => {
                return announce::round_the_ring(node, value, Message::Announce { leader: value });
            }
            (Role::AwaitingOne { value }, Message::One { near }) => {
                self.role = Role::AwaitingTwo { value, near };
                node.send(Port::NEXT, Message::Two { far: near });
            }
            (Role::AwaitingTwo { value, near }, Message::Two { far }) if near < value && near < far => {
                self.begin_round(near, node);
            }
            (Role::AwaitingTwo { .. }, Message::Two { .. }) => self.role = Role::Passive,
            _ => return self.out_of_turn.hold(from, message),
        }
        let Some(held) = self.out_of_turn.release() else { return };
        for (from, message) in held {
            self.receive(from, message, node);
        }
    }

    fn put_aside(&self) -> usize {
        self.out_of_turn.len()
    }
}
