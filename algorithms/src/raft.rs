//! Ongaro and Ousterhout, "In search of an understandable consensus algorithm", 2014: the election of section 5.2, with
//! no log. Complete network; at most one leader in each term whatever fails, and one in the end if a majority is up.

use std::ops::RangeInclusive;

use rootmesh_core::election::{Context, MAX_TICKS, Needs, Port, Processor, Profile, Protocol, Site, Sketch};
use serde::{Deserialize, Serialize};

const ELECTION: &str = "election";
const HEARTBEAT: &str = "heartbeat";

/// In ticks, unless others are asked for: the shortest time-out, and the step to each longer one.
const SHORTEST: u64 = 300;
const SLOT: u64 = 150;

/// A follower that hears no leader for a random time stands for the next term, and a majority of votes elects it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Raft {
    timeouts: Option<Timeouts>,
}

/// `slots` evenly spaced lengths, from `shortest` to `longest`.
#[derive(Clone, Copy, Debug)]
struct Timeouts {
    shortest: u64,
    longest: u64,
    slots: u32,
}

impl Raft {
    /// With one time-out for each processor to draw from: 300 ticks, 450, 600 and so on. Then the earliest is likely to
    /// be drawn only once, on a network of any size.
    pub fn new() -> Raft {
        Raft::default()
    }

    /// With `slots` time-outs spread evenly over `ticks`, or one at every tick if there are fewer. The leader's
    /// heartbeat comes twice in the shortest. `None` if there are no slots, or `ticks` is not within 2 to [`MAX_TICKS`].
    pub fn timeouts(ticks: RangeInclusive<u64>, slots: u32) -> Option<Raft> {
        let (shortest, longest) = ticks.into_inner();
        let is_sound = 2 <= shortest && shortest <= longest && longest <= MAX_TICKS && slots > 0;
        is_sound.then(|| Raft {
            timeouts: Some(Timeouts { shortest, longest, slots: slots.min((longest - shortest + 1) as u32) }),
        })
    }
}

#[derive(Clone, Serialize)]
pub struct State {
    role: Role,
    stable: Stable,
    #[serde(skip)]
    timeouts: Timeouts,
}

#[derive(Clone, Copy, Serialize)]
enum Role {
    Follower,
    Candidate { votes: u64 },
    Leader,
}

/// What outlives a crash. A candidate asks only once in a term, so who got the vote need not be kept.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Stable {
    term: u64,
    has_voted: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Message {
    Request { term: u64 },
    Vote { term: u64 },
    Heartbeat { term: u64, leader: u64 },
}

impl Protocol for Raft {
    type Processor = State;

    fn profile(&self) -> Profile {
        let name = match self.timeouts {
            None => "raft".to_owned(),
            Some(Timeouts { shortest, longest, slots }) if u64::from(slots) > longest - shortest => {
                format!("raft:{shortest}-{longest}")
            }
            Some(Timeouts { shortest, longest, slots }) => format!("raft:{shortest}-{longest}/{slots}"),
        };
        let profile = Profile::new(name, Needs::Complete).knows_size().timers().chance().stable_state().terms();
        profile.survives_crashes().survives_loss()
    }

    fn processor(&self, site: &Site) -> State {
        let (longest, slots) = (SHORTEST + SLOT * (site.nodes() - 1), site.nodes() as u32);
        let timeouts = self.timeouts.unwrap_or(Timeouts { shortest: SHORTEST, longest, slots });
        State { role: Role::Follower, stable: Stable::default(), timeouts }
    }
}

impl State {
    fn store(&mut self, stable: Stable, node: &mut Context<Message>) {
        self.stable = stable;
        node.save(&stable);
        node.enter_term(stable.term);
    }

    /// Draws a new time-out, at whose end it will stand.
    fn wait(&self, node: &mut Context<Message>) {
        let Timeouts { shortest, longest, slots } = self.timeouts;
        let slot = u64::from(node.choose(slots));
        node.set_timer(ELECTION, shortest + (longest - shortest) * slot / u64::from(slots - 1).max(1));
    }

    fn stand(&mut self, node: &mut Context<Message>) {
        let term = self.stable.term + 1;
        self.store(Stable { term, has_voted: true }, node);
        self.wait(node);
        tell_all(Message::Request { term }, node);
        self.count(1, node);
    }

    fn count(&mut self, votes: u64, node: &mut Context<Message>) {
        self.role = Role::Candidate { votes };
        if 2 * votes > node.nodes() {
            self.role = Role::Leader;
            node.lead();
            node.cancel_timer(ELECTION);
            self.beat(node);
        }
    }

    fn beat(&self, node: &mut Context<Message>) {
        tell_all(Message::Heartbeat { term: self.stable.term, leader: node.id() }, node);
        node.set_timer(HEARTBEAT, self.timeouts.shortest / 2);
    }
}

fn tell_all(message: Message, node: &mut Context<Message>) {
    node.ports().for_each(|port| node.send(port, message));
}

impl Processor for State {
    type Message = Message;

    fn start(&mut self, node: &mut Context<Message>) {
        self.wait(node);
    }

    fn recover(&mut self, node: &mut Context<Message>) {
        if let Some(stable) = node.saved() {
            self.store(stable, node);
        }
        self.wait(node);
    }

    fn timeout(&mut self, timer: &'static str, node: &mut Context<Message>) {
        if timer == HEARTBEAT { self.beat(node) } else { self.stand(node) }
    }

    fn receive(&mut self, from: Port, message: Message, node: &mut Context<Message>) {
        let (Message::Request { term } | Message::Vote { term } | Message::Heartbeat { term, .. }) = message;
        if term > self.stable.term {
            if let Role::Leader = std::mem::replace(&mut self.role, Role::Follower) {
                node.cancel_timer(HEARTBEAT);
            }
            self.store(Stable { term, has_voted: false }, node);
        }
        match (message, self.role) {
            _ if term < self.stable.term => {}
            (Message::Request { .. }, _) if !self.stable.has_voted => {
                self.store(Stable { term, has_voted: true }, node);
                node.send(from, Message::Vote { term });
                self.wait(node);
            }
            (Message::Vote { .. }, Role::Candidate { votes }) => self.count(votes + 1, node),
            (Message::Heartbeat { leader, .. }, _) => {
                self.role = Role::Follower;
                node.decide(leader);
                self.wait(node);
            }
            (Message::Request { .. } | Message::Vote { .. }, _) => {}
        }
    }

    fn sketch(&self, _site: &Site, sketch: &mut Sketch) {
        sketch.label = Some(match self.role {
            Role::Follower => "follower".to_owned(),
            Role::Candidate { votes } => format!("candidate, {votes} for"),
            Role::Leader => "leader".to_owned(),
        });
        sketch.group = Some(format!("term {}", self.stable.term));
    }
}
