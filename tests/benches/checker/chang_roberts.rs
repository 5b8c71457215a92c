//! Chang-Roberts for stateright, on FIFO links.

use std::borrow::Cow;

use stateright::actor::{self, Actor, ActorModel, Id, Out};
use stateright::{Checker as _, Expectation, Model};

pub const NODES: usize = 12;

/// Chang-Roberts as stateright's users write an algorithm that they can also run. The id is the position.
struct Peer;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Message {
    Token(usize),
    Announce(usize),
}

fn next(id: Id) -> Id {
    Id::from((usize::from(id) + 1) % NODES)
}

impl Actor for Peer {
    type Msg = Message;
    type State = Option<usize>;
    type Timer = ();
    type Random = ();
    type Storage = ();

    fn on_start(&self, id: Id, _storage: &Option<()>, out: &mut Out<Self>) -> Option<usize> {
        out.send(next(id), Message::Token(id.into()));
        None
    }

    fn on_msg(&self, id: Id, leader: &mut Cow<Option<usize>>, _from: Id, message: Message, out: &mut Out<Self>) {
        match message {
            Message::Token(candidate) if candidate > id.into() => {}
            Message::Token(candidate) if candidate < id.into() => out.send(next(id), message),
            Message::Token(winner) | Message::Announce(winner) if leader.is_none() => {
                *leader.to_mut() = Some(winner);
                out.send(next(id), Message::Announce(winner));
            }
            _ => {}
        }
    }
}

/// The number of states.
pub fn check() -> u64 {
    let model = ActorModel::new((), ()).actors((0..NODES).map(|_| Peer)).init_network(actor::Network::new_ordered([]));
    let model = model.property(Expectation::Always, "only the smallest leads", |_, state| {
        state.actor_states.iter().all(|leader| leader.is_none_or(|leader| leader == 0))
    });
    let checker = model.checker().threads(1).spawn_dfs().join();
    checker.assert_properties();
    checker.unique_state_count() as u64
}
