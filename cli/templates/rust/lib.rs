//! An election on a one-way ring. Each initiator sends its id round, and a larger initiator stops it. The id that comes
//! home has won, and is announced.

use rootmesh_core::election::{Context, Needs, Port, Processor, Profile, Protocol, Scale, Site, Winner};
use serde::{Deserialize, Serialize};

rootmesh_plugins::export!(RingElection);

struct RingElection;

/// One processor's state. The checker tells states apart by what is serialized.
#[derive(Clone, Serialize)]
struct State {
    is_candidate: bool,
}

/// The variant named `Announce` is counted apart from the others.
#[derive(Serialize, Deserialize)]
enum Message {
    Token { id: u64 },
    Announce { id: u64 },
}

impl Protocol for RingElection {
    type Processor = State;

    fn profile(&self) -> Profile {
        // Tokens may overtake each other here, so `rootmesh check` tries every order of arrival. Add `.needs_fifo()` if
        // your algorithm needs each link to keep its order, and `.may_lose()` if losers need not learn who won.
        Profile::new("@NAME@", Needs::OneWayRing).winner(Winner::LargestInitiator).formula("kN")
    }

    fn processor(&self, _site: &Site) -> State {
        State { is_candidate: false }
    }

    fn bound(&self, scale: Scale) -> Option<u64> {
        Some(scale.initiators * scale.nodes)
    }
}

impl Processor for State {
    type Message = Message;

    fn start(&mut self, node: &mut Context<Message>) {
        self.is_candidate = true;
        node.send(Port::NEXT, Message::Token { id: node.id() });
    }

    fn receive(&mut self, _from: Port, message: Message, node: &mut Context<Message>) {
        match message {
            Message::Token { id } if id < node.id() && self.is_candidate => {}
            Message::Token { id } if id != node.id() => node.send(Port::NEXT, message),
            Message::Token { id } | Message::Announce { id } => {
                // It is no news to the winner when its announcement returns.
                if node.decide(id) {
                    node.send(Port::NEXT, Message::Announce { id });
                }
            }
        }
    }
}
