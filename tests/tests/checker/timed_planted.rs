//! Bugs planted in the algorithms that have timers, chance or knowledge of the network.

use std::cmp::Ordering::{Equal, Greater, Less};

use rootmesh_algorithms::Raft;
use rootmesh_core::election::{Context, Needs, Port, Processor, Profile, Protocol, Site, Winner};
use serde::Serialize;
use serde_json::Value;

/// The built-in Raft with a bug wrapped round it. It has one time-out, which keeps the searches small.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum RaftBug {
    None,
    VoteIsNotStable,
    CountsOlderVotes,
    /// Each vote counts twice, so that of four nodes two are enough.
    HalfIsAMajority,
}

type RaftState = <Raft as Protocol>::Processor;
type RaftMessage = <RaftState as Processor>::Message;

#[derive(Clone, Serialize)]
pub struct BuggyRaft(RaftBug, RaftState);

fn raft() -> Raft {
    Raft::timeouts(300..=300, 1).unwrap()
}

impl Protocol for RaftBug {
    type Processor = BuggyRaft;

    fn profile(&self) -> Profile {
        raft().profile()
    }

    fn processor(&self, site: &Site) -> BuggyRaft {
        BuggyRaft(*self, raft().processor(site))
    }
}

impl Processor for BuggyRaft {
    type Message = RaftMessage;

    fn start(&mut self, node: &mut Context<RaftMessage>) {
        self.1.start(node);
    }

    fn timeout(&mut self, timer: &'static str, node: &mut Context<RaftMessage>) {
        self.1.timeout(timer, node);
    }

    fn recover(&mut self, node: &mut Context<RaftMessage>) {
        if let (RaftBug::VoteIsNotStable, Some((term, _voted))) = (self.0, node.saved::<(u64, bool)>()) {
            node.save(&(term, false));
        }
        self.1.recover(node);
    }

    fn receive(&mut self, from: Port, message: RaftMessage, node: &mut Context<RaftMessage>) {
        let mut fields = serde_json::to_value(message).unwrap();
        match (self.0, fields.get_mut("Vote")) {
            (RaftBug::CountsOlderVotes, Some(vote)) => vote["term"] = Value::from(node.term()),
            (RaftBug::HalfIsAMajority, Some(_)) => self.1.receive(from, message, node),
            _ => {}
        }
        self.1.receive(from, serde_json::from_value(fields).unwrap(), node);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum ItaiRodehBug {
    None,
    IgnoresAlone,
    DrawsFromOneValue,
}

/// It has a value while it is active.
#[derive(Clone, Serialize)]
pub struct BuggyItaiRodeh(ItaiRodehBug, Option<u32>);

/// A value, its hops, and whether it is alone.
type Token = (u32, u64, bool);

impl Protocol for ItaiRodehBug {
    type Processor = BuggyItaiRodeh;

    fn profile(&self) -> Profile {
        Profile::new("planted", Needs::OneWayRing).needs_fifo().anonymous().knows_size().chance()
    }

    fn processor(&self, _site: &Site) -> BuggyItaiRodeh {
        BuggyItaiRodeh(*self, None)
    }
}

impl Processor for BuggyItaiRodeh {
    type Message = Token;

    fn start(&mut self, node: &mut Context<Token>) {
        let value = node.choose(if self.0 == ItaiRodehBug::DrawsFromOneValue { 1 } else { node.nodes() as u32 });
        self.1 = Some(value);
        node.send(Port::NEXT, (value, 1, true));
    }

    fn receive(&mut self, _from: Port, (value, hops, alone): Token, node: &mut Context<Token>) {
        match (hops == node.nodes(), Some(value).cmp(&self.1)) {
            (true, _) if alone || self.0 == ItaiRodehBug::IgnoresAlone => _ = node.lead(),
            (true, _) => self.start(node),
            (false, Equal) => node.send(Port::NEXT, (value, hops + 1, false)),
            (false, Greater) => {
                self.1 = None;
                node.lose();
                node.send(Port::NEXT, (value, hops + 1, alone));
            }
            (false, Less) => {}
        }
    }
}

/// FloodMax on FIFO links, with this many rounds fewer than the diameter.
pub struct ShortFlood(pub u64);

#[derive(Clone, Serialize)]
pub struct Flood {
    rounds_left: u64,
    largest: u64,
    /// By port: the ids that have come, one for each round.
    heard: Vec<Vec<u64>>,
}

impl Protocol for ShortFlood {
    type Processor = Flood;

    fn profile(&self) -> Profile {
        Profile::new("planted", Needs::Any).needs_fifo().knows_diameter().winner(Winner::Largest)
    }

    fn processor(&self, site: &Site) -> Flood {
        Flood { rounds_left: site.diameter() - self.0, largest: site.id(), heard: vec![vec![]; site.degree() as usize] }
    }
}

impl Processor for Flood {
    type Message = u64;

    fn start(&mut self, node: &mut Context<u64>) {
        match self.rounds_left {
            0 => _ = node.decide(self.largest),
            _ => node.ports().for_each(|port| node.send(port, self.largest)),
        }
    }

    fn receive(&mut self, from: Port, id: u64, node: &mut Context<u64>) {
        self.heard[from.index()].push(id);
        if self.heard.iter().all(|ids| !ids.is_empty()) {
            self.largest = self.heard.iter_mut().map(|ids| ids.remove(0)).fold(self.largest, u64::max);
            self.rounds_left -= 1;
            self.start(node);
        }
    }
}
