//! Itai and Rodeh, "Symmetry breaking in distributed networks", 1990, in the form without round numbers of Fokkink and
//! Pang, 2004. Anonymous one-way FIFO ring of known size; any initiator wins, with probability 1.

use std::cmp::Ordering::{Equal, Greater, Less};

use rootmesh_core::election::{Context, Needs, Port, Processor, Profile, Protocol, Site, Sketch};
use serde::{Deserialize, Serialize};

/// Processors without ids draw values, and those with the highest draw again until one is alone.
#[derive(Clone, Copy, Debug, Default)]
pub struct ItaiRodeh;

#[derive(Clone, Copy, Serialize)]
pub enum State {
    Passive,
    Active { value: u32 },
    Leader,
}

/// It is `alone` until it meets another processor that drew its value.
#[derive(Serialize, Deserialize)]
pub enum Message {
    Token { value: u32, hops: u64, alone: bool },
}

impl Protocol for ItaiRodeh {
    type Processor = State;

    fn profile(&self) -> Profile {
        Profile::new("itai-rodeh", Needs::OneWayRing).needs_fifo().anonymous().knows_size().chance()
    }

    fn processor(&self, _site: &Site) -> State {
        State::Passive
    }
}

impl State {
    fn draw(&mut self, node: &mut Context<Message>) {
        let value = 1 + node.choose(node.nodes() as u32);
        *self = State::Active { value };
        node.send(Port::NEXT, Message::Token { value, hops: 1, alone: true });
    }

    fn pass_on(&mut self, token: Message, node: &mut Context<Message>) {
        *self = State::Passive;
        node.lose();
        node.send(Port::NEXT, token);
    }
}

impl Processor for State {
    type Message = Message;

    fn start(&mut self, node: &mut Context<Message>) {
        self.draw(node);
    }

    fn receive(&mut self, _from: Port, Message::Token { value, hops, alone }: Message, node: &mut Context<Message>) {
        let is_own = hops == node.nodes();
        let onward = |alone| Message::Token { value, hops: hops + 1, alone };
        match *self {
            State::Active { .. } if is_own && alone => {
                *self = State::Leader;
                node.lead();
            }
            State::Active { .. } if is_own => self.draw(node),
            State::Active { value: own } => match value.cmp(&own) {
                Equal => node.send(Port::NEXT, onward(false)),
                Greater => self.pass_on(onward(alone), node),
                Less => {}
            },
            State::Passive if !is_own => self.pass_on(onward(alone), node),
            // Neither happens on FIFO links. On others the token would circle for ever.
            State::Passive | State::Leader => {}
        }
    }

    fn sketch(&self, _site: &Site, sketch: &mut Sketch) {
        if let State::Active { value } = self {
            sketch.label = Some(format!("drew {value}"));
        }
    }
}
