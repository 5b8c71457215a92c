//! An election by majority on a complete network, which survives crashes and lost messages. A processor that hears of
//! no leader for a while enters the next term, and asks for votes. Each votes for whoever brings it into a term, and
//! so at most once in it. A majority makes a leader, whose heartbeats keep the others quiet.

use rootmesh_core::election::{Context, Needs, Port, Processor, Profile, Protocol, Site};
use serde::{Deserialize, Serialize};

rootmesh_plugins::export!(MajorityElection);

/// The ticks from one heartbeat to the next. A message takes at most 64.
const BEAT: u64 = 150;

struct MajorityElection;

/// One processor's state, which a crash loses. The host keeps its term, its timers and what it has saved.
#[derive(Clone, Serialize)]
struct State {
    /// The ticks of silence after which it stands for election.
    patience: u64,
    /// The votes for it in this term.
    votes: u64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Message {
    Ask { term: u64 },
    Vote { term: u64 },
    Heartbeat { term: u64, leader: u64 },
}

impl Protocol for MajorityElection {
    type Processor = State;

    fn profile(&self) -> Profile {
        let uses = Profile::new("@NAME@", Needs::Complete).timers().chance().stable_state().terms().knows_size();
        uses.needs_fifo().survives_crashes().survives_loss()
    }

    fn processor(&self, _site: &Site) -> State {
        State { patience: 0, votes: 0 }
    }
}

impl Processor for State {
    type Message = Message;

    /// It also runs after a restart, on a new state, unless you write `recover`.
    fn start(&mut self, node: &mut Context<Message>) {
        let term = node.saved().unwrap_or(0);
        node.enter_term(term);
        self.draw_patience(node);
    }

    fn receive(&mut self, from: Port, message: Message, node: &mut Context<Message>) {
        match message {
            Message::Ask { term } if term > node.term() => {
                self.follow(term, node);
                node.send(from, Message::Vote { term });
            }
            Message::Heartbeat { term, leader } if term >= node.term() => {
                self.follow(term, node);
                node.decide(leader);
            }
            Message::Vote { term } if term == node.term() && self.votes > 0 => self.count_vote(node),
            _ => {} // It belongs to a term that is over.
        }
    }

    fn timeout(&mut self, timer: &'static str, node: &mut Context<Message>) {
        if timer == "heartbeat" {
            return beat(node);
        }
        let term = node.term() + 1;
        self.draw_patience(node);
        self.follow(term, node);
        tell_all(Message::Ask { term }, node);
        self.count_vote(node);
    }
}

impl State {
    /// Chance parts the candidates, which would otherwise split the vote again and again. The checker tries each slot.
    fn draw_patience(&mut self, node: &mut Context<Message>) {
        let slots = node.nodes() as u32;
        self.patience = BEAT * (2 + u64::from(node.choose(slots)));
        node.set_timer("silence", self.patience);
    }

    fn follow(&mut self, term: u64, node: &mut Context<Message>) {
        if term > node.term() {
            node.enter_term(term);
            // Without this it could vote twice in one term, with a restart in between.
            node.save(&term);
            node.cancel_timer("heartbeat");
        }
        self.votes = 0;
        if self.patience == 0 {
            self.draw_patience(node); // It was no initiator.
        }
        node.set_timer("silence", self.patience);
    }

    fn count_vote(&mut self, node: &mut Context<Message>) {
        self.votes += 1;
        if 2 * self.votes > node.nodes() {
            self.votes = 0;
            node.lead();
            node.cancel_timer("silence");
            beat(node);
        }
    }
}

fn beat(node: &mut Context<Message>) {
    tell_all(Message::Heartbeat { term: node.term(), leader: node.id() }, node);
    node.set_timer("heartbeat", BEAT);
}

fn tell_all(message: Message, node: &mut Context<Message>) {
    for port in node.ports() {
        node.send(port, message);
    }
}
