//! The algorithm that roots elect with in these tests. The real ones live in a crate that depends on this one.

use crate::election::{Context, Needs, Port, Processor, Profile, Protocol, Site};

/// Only ids smaller than any seen travel on. The one that comes home goes round again, as the result.
#[derive(Clone, serde::Serialize)]
pub struct Smallest(pub u64);

#[derive(serde::Serialize, serde::Deserialize)]
pub enum Message {
    Candidate(u64),
    Announce(u64),
}

impl Protocol for Smallest {
    type Processor = Smallest;

    fn profile(&self) -> Profile {
        Profile::new("smallest", Needs::OneWayRing)
    }

    fn processor(&self, site: &Site) -> Smallest {
        Smallest(site.id())
    }
}

impl Processor for Smallest {
    type Message = Message;

    fn start(&mut self, node: &mut Context<Message>) {
        node.send(Port::NEXT, Message::Candidate(self.0));
    }

    fn receive(&mut self, _: Port, message: Message, node: &mut Context<Message>) {
        match message {
            Message::Candidate(id) if id > self.0 => {}
            Message::Candidate(id) if id != node.id() => {
                self.0 = id;
                node.send(Port::NEXT, message);
            }
            Message::Candidate(leader) | Message::Announce(leader) => {
                if node.decide(leader) {
                    node.send(Port::NEXT, Message::Announce(leader));
                }
            }
        }
    }
}
