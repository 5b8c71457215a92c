//! The echo wave of Chang, "Echo algorithms: depth parallel operations on general graphs", 1982, and Segall, 1983.
//! Any network; exactly 2E messages.

use rootmesh_core::election::{Needs, Port, Profile, Scale, Site};
use serde::{Deserialize, Serialize};

use crate::wave::{Wave, WaveContext};

/// A [`Wave`] that floods the network. Each processor answers its parent once it has heard on every port.
#[derive(Clone, Debug, Serialize)]
pub struct Echo {
    place: Place,
    received: u32,
}

#[derive(Clone, Copy, Debug, Serialize)]
enum Place {
    Unreached,
    Initiator,
    Child { parent: Port },
}

#[derive(Serialize, Deserialize)]
pub enum Message {
    Token,
}

impl Echo {
    fn spread(&mut self, parent: Option<Port>, node: &mut WaveContext<Message>) {
        self.place = parent.map_or(Place::Initiator, |parent| Place::Child { parent });
        node.ports().filter(|&port| Some(port) != parent).for_each(|port| node.send(port, Message::Token));
    }

    fn answer_if_all_heard(&self, node: &mut WaveContext<Message>) {
        match self.place {
            _ if self.received < node.degree() => {}
            Place::Child { parent } => node.send(parent, Message::Token),
            _ => node.decide(),
        }
    }
}

impl Wave for Echo {
    type Message = Message;

    fn profile() -> Profile {
        Profile::new("echo", Needs::Any).formula("2E")
    }

    fn messages(scale: Scale) -> Option<u64> {
        Some(2 * scale.links)
    }

    fn fresh(_site: &Site) -> Echo {
        Echo { place: Place::Unreached, received: 0 }
    }

    fn start(&mut self, node: &mut WaveContext<Message>) {
        self.spread(None, node);
        self.answer_if_all_heard(node);
    }

    #[inline]
    fn receive(&mut self, from: Port, Message::Token: Message, node: &mut WaveContext<Message>) {
        if let Place::Unreached = self.place {
            self.spread(Some(from), node);
        }
        self.received += 1;
        self.answer_if_all_heard(node);
    }
}
