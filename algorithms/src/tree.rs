//! The tree algorithm, as in Tel, "Introduction to Distributed Algorithms", 1994. Any tree; the smallest id of all
//! wins; exactly 4N - 4 messages, and time at most 2D on a tree of diameter D.

use std::collections::VecDeque;

use rootmesh_core::election::{Context, Needs, Network, Port, Processor, Profile, Protocol, Scale, Site, Winner};
use serde::{Deserialize, Serialize};

use crate::worst;

/// All wake up. Tokens then carry the smallest id in from the leaves until they meet, and back out.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tree;

/// Where a processor sends `wakeup`.
#[derive(Clone, Copy, Serialize)]
pub enum Waking {
    EveryPort,
    OnlyWhereNeeded,
}

#[derive(Clone, Serialize)]
pub struct State {
    /// `None` once awake.
    asleep: Option<Waking>,
    best: u64,
    silent: Silent,
    parent: Option<Port>,
}

/// The ports that have brought no token yet. Only the last one left need be known, and that is the XOR of them all.
#[derive(Clone, Serialize)]
struct Silent {
    count: u32,
    xor: u32,
}

#[derive(Serialize, Deserialize)]
pub enum Message {
    Wakeup,
    Token { best: u64 },
}

impl Protocol for Tree {
    type Processor = State;

    fn profile(&self) -> Profile {
        Profile::new("tree", Needs::Tree).winner(Winner::Smallest).formula("4N - 4")
    }

    fn processor(&self, site: &Site) -> State {
        State::new(site, Waking::EveryPort)
    }

    fn bound(&self, scale: Scale) -> Option<u64> {
        Some((4 * scale.nodes).saturating_sub(4))
    }

    /// Every order costs the same.
    fn worst_order(&self, scale: Scale) -> Option<Vec<u64>> {
        Some(worst::rising(scale.initiators))
    }

    fn time_bound(&self, network: &Network) -> Option<u64> {
        Some(2 * diameter(network))
    }
}

/// The longest path in a tree begins at the node that is farthest from any other.
pub(crate) fn diameter(tree: &Network) -> u64 {
    let farthest_from = |start: usize| {
        let (mut seen, mut queue) = (vec![false; tree.nodes()], VecDeque::from([(start, 0)]));
        let mut last = (start, 0);
        while let Some((at, distance)) = queue.pop_front() {
            if !std::mem::replace(&mut seen[at], true) {
                last = (at, distance);
                queue.extend(tree.site(at).ports().map(|port| (tree.far_end(at, port).0, distance + 1)));
            }
        }
        last
    };
    farthest_from(farthest_from(0).0).1
}

impl State {
    pub(crate) fn new(site: &Site, waking: Waking) -> State {
        let silent = Silent { count: site.degree(), xor: site.ports().fold(0, |xor, port| xor ^ port.0) };
        State { asleep: Some(waking), best: site.id(), silent, parent: None }
    }

    fn wake(&mut self, by: Option<Port>, node: &mut Context<Message>) {
        let Some(waking) = self.asleep.take() else { return };
        for port in node.ports() {
            // A leaf's token wakes its neighbour, and the sender of a message is awake already.
            if matches!(waking, Waking::EveryPort) || (node.degree() > 1 && Some(port) != by) {
                node.send(port, Message::Wakeup);
            }
        }
        self.pass_tokens(node);
    }

    fn pass_tokens(&mut self, node: &mut Context<Message>) {
        let best = self.best;
        match self.silent.count {
            1 => node.send(*self.parent.insert(Port(self.silent.xor)), Message::Token { best }),
            0 => {
                node.decide(best);
                for port in node.ports().filter(|&port| Some(port) != self.parent) {
                    node.send(port, Message::Token { best });
                }
            }
            _ => {}
        }
    }
}

impl Processor for State {
    type Message = Message;

    fn start(&mut self, node: &mut Context<Message>) {
        self.wake(None, node);
    }

    fn receive(&mut self, from: Port, message: Message, node: &mut Context<Message>) {
        self.wake(Some(from), node);
        if let Message::Token { best } = message {
            self.best = self.best.min(best);
            self.silent = Silent { count: self.silent.count - 1, xor: self.silent.xor ^ from.0 };
            self.pass_tokens(node);
        }
    }
}
