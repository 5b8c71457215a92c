//! FloodMax, as in Lynch, "Distributed Algorithms", 1996, with rounds kept by waiting for every neighbour. Any network
//! of known diameter D; the largest id wins; exactly 2ED messages.

use rootmesh_core::election::{Context, Needs, Port, Processor, Profile, Protocol, Scale, Site, Sketch, Winner};
use serde::{Deserialize, Serialize};

/// In each of D rounds, every processor tells its neighbours the largest id that it has seen.
#[derive(Clone, Copy, Debug, Default)]
pub struct FloodMax;

#[derive(Clone, Serialize)]
pub struct State {
    /// 0 until it wakes.
    round: u64,
    largest: u64,
    /// How many neighbours it has heard from in this round.
    heard: u32,
    /// What has come for the next round. No neighbour can be further ahead, as it waits for this processor.
    early: Early,
}

#[derive(Clone, Default, Serialize)]
struct Early {
    heard: u32,
    largest: u64,
}

#[derive(Serialize, Deserialize)]
pub enum Message {
    Flood { round: u64, largest: u64 },
}

impl Protocol for FloodMax {
    type Processor = State;

    fn profile(&self) -> Profile {
        Profile::new("floodmax", Needs::Any).knows_diameter().winner(Winner::Largest).formula("2ED")
    }

    fn processor(&self, site: &Site) -> State {
        State { round: 0, largest: site.id(), heard: 0, early: Early::default() }
    }

    fn bound(&self, scale: Scale) -> Option<u64> {
        Some(2 * scale.links * scale.diameter.unwrap_or(scale.nodes.saturating_sub(1)))
    }
}

impl State {
    fn next_round(&mut self, node: &mut Context<Message>) {
        if self.round == node.diameter() {
            node.decide(self.largest);
            return;
        }
        self.round += 1;
        node.ports().for_each(|port| node.send(port, Message::Flood { round: self.round, largest: self.largest }));
        let early = std::mem::take(&mut self.early);
        (self.heard, self.largest) = (early.heard, self.largest.max(early.largest));
    }
}

impl Processor for State {
    type Message = Message;

    fn start(&mut self, node: &mut Context<Message>) {
        self.next_round(node);
    }

    fn receive(&mut self, _from: Port, Message::Flood { round, largest }: Message, node: &mut Context<Message>) {
        if self.round == 0 {
            self.next_round(node);
        }
        if round == self.round {
            (self.heard, self.largest) = (self.heard + 1, self.largest.max(largest));
        } else {
            self.early = Early { heard: self.early.heard + 1, largest: self.early.largest.max(largest) };
        }
        while self.heard == node.degree() && node.leader().is_none() {
            self.next_round(node);
        }
    }

    fn put_aside(&self) -> usize {
        self.early.heard as usize
    }

    fn sketch(&self, _site: &Site, sketch: &mut Sketch) {
        sketch.label = Some(format!("round {}", self.round));
        sketch.group = Some(self.largest.to_string());
    }
}
