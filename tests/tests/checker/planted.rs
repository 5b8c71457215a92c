//! Algorithms with one bug each, which can be switched off.

use rootmesh_algorithms::Ghs;
use rootmesh_algorithms::announce::round_the_ring;
use rootmesh_core::election::{
    Algorithm, Context, LinkKey, LinkKeys, Needs, Port, Processor, Profile, Protocol, Scale, Sent, Shape, Site,
    Stepper, Winner,
};
use serde::{Deserialize, Serialize, Serializer};

/// Chang-Roberts, with this done to it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum Bug {
    None,
    DroppedAnnouncement,
    LessOrEqual,
    ComparesTheWrongWay,
    NeverDropsAToken,
    EndlessToken,
    CountingToken,
    MultiplyingToken,
    AnnouncesItself,
    KeepsBeatenTokens,
    StartsTwice,
    SendsBackwards,
    PanicsWhenBeaten,
    PanicsWhenCreated,
    HiddenState,
}

#[derive(Clone, Serialize)]
pub struct Ring {
    bug: Bug,
    is_candidate: bool,
    kept: usize,
}

#[derive(Serialize, Deserialize)]
pub enum Message {
    Token(u64),
    Laps(u64),
    Announce(u64),
}

impl Protocol for Bug {
    type Processor = Ring;

    fn profile(&self) -> Profile {
        Profile::new("planted", Needs::OneWayRing).needs_fifo().winner(Winner::SmallestInitiator)
    }

    fn processor(&self, site: &Site) -> Ring {
        assert!(*self != Bug::PanicsWhenCreated || site.id() != 2, "no room");
        Ring { bug: *self, is_candidate: false, kept: 0 }
    }

    fn bound(&self, Scale { nodes: n, initiators: k, .. }: Scale) -> Option<u64> {
        (*self != Bug::CountingToken).then_some(k * n - k * (k - 1) / 2)
    }
}

impl Processor for Ring {
    type Message = Message;

    fn start(&mut self, node: &mut Context<Message>) {
        self.is_candidate = true;
        node.send(if self.bug == Bug::SendsBackwards { Port::PREV } else { Port::NEXT }, Message::Token(node.id()));
        if self.bug == Bug::StartsTwice {
            node.send(Port::NEXT, Message::Token(node.id()));
        }
    }

    fn receive(&mut self, _from: Port, message: Message, node: &mut Context<Message>) {
        let id = node.id();
        let beats = |other: u64| match self.bug {
            Bug::LessOrEqual => id <= other,
            Bug::ComparesTheWrongWay => id > other,
            Bug::NeverDropsAToken => false,
            _ => id < other,
        };
        match message {
            Message::Token(other) if self.is_candidate && beats(other) => match self.bug {
                Bug::KeepsBeatenTokens => self.kept += 1,
                Bug::PanicsWhenBeaten => panic!("{other} lost"),
                _ => {}
            },
            Message::Token(other) if other != id => node.send(Port::NEXT, message),
            Message::Token(_) => {
                round_the_ring(node, id, Message::Announce(id));
                match self.bug {
                    Bug::EndlessToken => node.send(Port::NEXT, message),
                    Bug::CountingToken => node.send(Port::NEXT, Message::Laps(0)),
                    Bug::MultiplyingToken => (0..2).for_each(|_| node.send(Port::NEXT, Message::Token(id))),
                    Bug::HiddenState => {
                        thread_local!(static FIRST: std::cell::Cell<bool> = const { std::cell::Cell::new(true) });
                        assert!(!FIRST.replace(false));
                    }
                    _ => {}
                }
            }
            Message::Laps(laps) => node.send(Port::NEXT, Message::Laps(laps + 1)),
            Message::Announce(leader) => match self.bug {
                Bug::DroppedAnnouncement => _ = node.decide(leader),
                Bug::AnnouncesItself if node.leader().is_none() => round_the_ring(node, leader, Message::Announce(id)),
                Bug::AnnouncesItself => {}
                _ => round_the_ring(node, leader, message),
            },
        }
    }

    fn put_aside(&self) -> usize {
        self.kept
    }
}

/// Peterson's algorithm. The bug is that a survivor keeps its own value.
#[derive(Clone, Default, Serialize)]
pub struct Peterson {
    adopts: bool,
    value: Option<u64>,
    near: Option<u64>,
}

impl Peterson {
    pub fn adopting(adopts: bool) -> Peterson {
        Peterson { adopts, ..Peterson::default() }
    }
}

impl Protocol for Peterson {
    type Processor = Peterson;

    fn profile(&self) -> Profile {
        Profile::new("planted-peterson", Needs::OneWayRing).needs_fifo().winner(Winner::SmallestInitiator)
    }

    fn processor(&self, _site: &Site) -> Peterson {
        self.clone()
    }
}

impl Processor for Peterson {
    type Message = Message;

    fn start(&mut self, node: &mut Context<Message>) {
        self.value = Some(node.id());
        node.send(Port::NEXT, Message::Token(node.id()));
    }

    fn receive(&mut self, _from: Port, message: Message, node: &mut Context<Message>) {
        match (&message, self.value, self.near.take()) {
            (&Message::Announce(leader), ..) => round_the_ring(node, leader, message),
            (&Message::Token(near), Some(value), None) if near == value => {
                round_the_ring(node, value, Message::Announce(value));
            }
            (&Message::Token(near), Some(_), None) => {
                self.near = Some(near);
                node.send(Port::NEXT, message);
            }
            (&Message::Token(far), Some(value), Some(near)) => {
                self.value = (near < value && near < far).then_some(if self.adopts { near } else { value });
                self.value.into_iter().for_each(|value| node.send(Port::NEXT, Message::Token(value)));
            }
            _ => node.send(Port::NEXT, message),
        }
    }
}

/// The real GHS. The bug is that it is shown its links' weights without the ids that break ties.
pub struct WrappedGhs {
    pub bare_weights: bool,
}

pub struct GhsNode {
    bare_weights: bool,
    inner: Stepper,
}

#[derive(Serialize, Deserialize)]
pub enum Wrapped {
    Own(Vec<u8>),
    Announce(Vec<u8>),
}

struct Keys<'a>(Site<'a>, bool);

impl LinkKeys for Keys<'_> {
    fn link_key(&self, _position: usize, port: Port) -> LinkKey {
        let key = self.0.link_key(port);
        // A core still names its smaller end as the leader, so all keys name the smallest id.
        if self.1 { LinkKey { weight: key.weight, smaller: 1, larger: 1 } } else { key }
    }
}

impl Protocol for WrappedGhs {
    type Processor = GhsNode;

    fn profile(&self) -> Profile {
        Ghs.profile()
    }

    fn processor(&self, site: &Site) -> GhsNode {
        GhsNode { bare_weights: self.bare_weights, inner: Ghs.stepper(*site).unwrap() }
    }
}

impl GhsNode {
    fn step(&mut self, node: &mut Context<Wrapped>, step: impl FnOnce(&mut Stepper, Site) -> Vec<Sent>) {
        let keys = Keys(**node, self.bare_weights);
        for sent in step(&mut self.inner, Site::new(node.id(), node.degree(), Shape::Graph, &keys, 0)) {
            node.send(sent.port, if sent.kind == "Announce" { Wrapped::Announce } else { Wrapped::Own }(sent.bytes));
        }
        self.inner.leader().into_iter().for_each(|leader| _ = node.decide(leader));
    }
}

impl Processor for GhsNode {
    type Message = Wrapped;

    fn start(&mut self, node: &mut Context<Wrapped>) {
        self.step(node, |inner, site| inner.start(site).unwrap());
    }

    fn receive(&mut self, from: Port, message: Wrapped, node: &mut Context<Wrapped>) {
        let (Wrapped::Own(bytes) | Wrapped::Announce(bytes)) = message;
        self.step(node, |inner, site| inner.receive(site, from, &bytes).unwrap());
    }

    fn put_aside(&self) -> usize {
        self.inner.ending().unwrap().put_aside
    }

    fn tree_ports(&self) -> Option<Vec<Port>> {
        self.inner.ending().unwrap().tree_ports
    }
}

impl Clone for GhsNode {
    fn clone(&self) -> GhsNode {
        GhsNode { inner: self.inner.duplicate().unwrap(), ..*self }
    }
}

impl Serialize for GhsNode {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.inner.state_bytes().unwrap())
    }
}
