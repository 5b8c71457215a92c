//! Garcia-Molina, "Elections in a distributed computing system", 1982. Complete FIFO network with known ids; the
//! largest live id wins. It survives crashes, but trusts its time-outs: a late or lost message can make two leaders.

use rootmesh_core::election::{Context, Needs, Port, Processor, Profile, Protocol, Site, Sketch, Winner};
use serde::{Deserialize, Serialize};

/// In ticks: longer than a message and its answer take. The leader sends a heartbeat this often.
const ROUND_TRIP: u64 = 150;

/// Whoever misses the leader challenges all higher processors, and leads if none answers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bully;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum State {
    Following,
    /// It waits for an answer.
    Challenging,
    /// A higher processor lives, and it waits to hear who leads.
    Waiting,
    Leading,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Message {
    Challenge,
    Answer,
    /// From a restarted processor to the lower ones, one of which may be leading.
    Halt,
    /// The leader's word that it leads, which it repeats as its heartbeat.
    Coordinator,
}

impl Protocol for Bully {
    type Processor = State;

    fn profile(&self) -> Profile {
        let profile = Profile::new("bully", Needs::Complete).needs_fifo().knows_neighbours().winner(Winner::Largest);
        profile.timers().reelects().survives_crashes()
    }

    fn processor(&self, _site: &Site) -> State {
        State::Following
    }
}

impl State {
    /// Each state has a timer of its own.
    fn timer(self) -> (&'static str, u64) {
        match self {
            State::Following => ("silence", 2 * ROUND_TRIP),
            State::Challenging => ("answer", ROUND_TRIP),
            State::Waiting => ("coordinator", 3 * ROUND_TRIP),
            State::Leading => ("heartbeat", ROUND_TRIP),
        }
    }

    fn turn(&mut self, state: State, leader: Option<u64>, node: &mut Context<Message>) {
        node.cancel_timer(self.timer().0);
        *self = state;
        let (timer, ticks) = state.timer();
        node.set_timer(timer, ticks);
        node.withdraw();
        if let Some(leader) = leader {
            node.decide(leader);
        }
    }

    fn hold_election(&mut self, node: &mut Context<Message>) {
        if node.ports().any(|port| is_higher(port, node)) {
            self.challenge(node);
        } else {
            self.lead(node);
        }
    }

    fn challenge(&mut self, node: &mut Context<Message>) {
        self.turn(State::Challenging, None, node);
        tell(true, Message::Challenge, node);
    }

    fn lead(&mut self, node: &mut Context<Message>) {
        self.turn(State::Leading, Some(node.id()), node);
        tell(false, Message::Coordinator, node);
    }
}

fn is_higher(port: Port, site: &Site) -> bool {
    site.neighbour(port) > site.id()
}

/// Sends `message` to all the higher processors, or to all the lower ones.
fn tell(higher: bool, message: Message, node: &mut Context<Message>) {
    for port in node.ports() {
        if is_higher(port, node) == higher {
            node.send(port, message);
        }
    }
}

impl Processor for State {
    type Message = Message;

    fn start(&mut self, node: &mut Context<Message>) {
        self.hold_election(node);
    }

    /// Even the highest waits out a challenge, which gives a lower leader the time to halt.
    fn recover(&mut self, node: &mut Context<Message>) {
        tell(false, Message::Halt, node);
        self.challenge(node);
    }

    fn receive(&mut self, from: Port, message: Message, node: &mut Context<Message>) {
        match message {
            Message::Challenge => {
                node.send(from, Message::Answer);
                if *self == State::Following {
                    self.hold_election(node);
                }
            }
            Message::Answer if *self == State::Challenging => self.turn(State::Waiting, None, node),
            Message::Answer => {}
            Message::Halt => self.turn(State::Waiting, None, node),
            Message::Coordinator => self.turn(State::Following, Some(node.neighbour(from)), node),
        }
    }

    fn timeout(&mut self, _timer: &'static str, node: &mut Context<Message>) {
        match self {
            State::Following | State::Waiting => self.hold_election(node),
            State::Challenging | State::Leading => self.lead(node),
        }
    }

    fn sketch(&self, _site: &Site, sketch: &mut Sketch) {
        sketch.label = Some(format!("{self:?}").to_lowercase());
    }
}
