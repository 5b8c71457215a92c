//! Santoro's Yo-Yo, with pruning. Any network with FIFO links; the smallest id of all wins.
//!
//! Neighbours exchange ids, and each link points from its smaller end to its larger. The sources, which no link points
//! to, are the candidates. In each round their ids flow down the links, the smallest surviving at each processor, and
//! votes flow back up. A link that carries a no turns round, so a beaten source is a source no more. Links that can
//! tell nothing new are pruned, and the source that is left with none has won.
//!
//! The exchange and each round cost at most 2E messages. Each round but the last beats a source, hence 2E + 2EN.

use std::collections::BTreeSet;

use rootmesh_core::election::{Context, Needs, Port, Processor, Profile, Protocol, Scale, Site, Winner};
use serde::{Deserialize, Serialize};

rootmesh_plugins::export!(YoYo);

struct YoYo;

#[derive(Clone, Serialize)]
struct State {
    phase: Phase,
    links: Vec<Link>,
}

#[derive(Clone, Copy, Serialize)]
enum Phase {
    Asleep,
    /// Waits for an offer on each link from above.
    Down,
    /// Has offered `smallest` on each link below, and waits for the votes.
    Up {
        smallest: u64,
    },
    Retired,
}

/// A neighbour below may vote no and offer for the next round at once, so a link holds both.
#[derive(Clone, Copy, Default, Serialize)]
struct Link {
    neighbour: Neighbour,
    offer: Option<u64>,
    vote: Option<Vote>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
enum Neighbour {
    #[default]
    Unknown,
    Above,
    Below,
    Pruned,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Vote {
    Yes,
    No,
    Prune,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Message {
    Hello { id: u64 },
    Offer { candidate: u64 },
    Vote { vote: Vote },
    Announce { leader: u64 },
}

impl Protocol for YoYo {
    type Processor = State;

    fn profile(&self) -> Profile {
        Profile::new("yo-yo", Needs::Any).needs_fifo().winner(Winner::Smallest).formula("2E + 2EN")
    }

    fn processor(&self, site: &Site) -> State {
        State { phase: Phase::Asleep, links: site.ports().map(|_| Link::default()).collect() }
    }

    fn bound(&self, Scale { nodes, links, .. }: Scale) -> Option<u64> {
        Some(2 * links + 2 * links * nodes)
    }
}

impl Processor for State {
    type Message = Message;

    fn start(&mut self, node: &mut Context<Message>) {
        self.wake(node);
        self.advance(node);
    }

    fn receive(&mut self, from: Port, message: Message, node: &mut Context<Message>) {
        self.wake(node);
        let link = &mut self.links[from.index()];
        match message {
            Message::Hello { id } if id == node.id() => link.neighbour = Neighbour::Pruned, // A ring of one.
            Message::Hello { id } => link.neighbour = if id < node.id() { Neighbour::Above } else { Neighbour::Below },
            Message::Offer { candidate } => link.offer = Some(candidate),
            Message::Vote { vote } => link.vote = Some(vote),
            Message::Announce { leader } => flood(node, leader, Some(from)),
        }
        self.advance(node);
    }

    fn put_aside(&self) -> usize {
        self.links.iter().map(|link| usize::from(link.offer.is_some()) + usize::from(link.vote.is_some())).sum()
    }
}

impl State {
    fn wake(&mut self, node: &mut Context<Message>) {
        if let Phase::Asleep = self.phase {
            self.phase = Phase::Down;
            node.ports().for_each(|port| node.send(port, Message::Hello { id: node.id() }));
        }
    }

    fn toward(&self, neighbour: Neighbour) -> impl Iterator<Item = (Port, &Link)> {
        (0..).map(Port).zip(&self.links).filter(move |(_, link)| link.neighbour == neighbour)
    }

    fn has(&self, neighbour: Neighbour) -> bool {
        self.toward(neighbour).next().is_some()
    }

    /// Goes through every phase that has nothing left to wait for.
    fn advance(&mut self, node: &mut Context<Message>) {
        while !self.has(Neighbour::Unknown) {
            self.phase = match self.phase {
                Phase::Down if self.toward(Neighbour::Above).all(|(_, link)| link.offer.is_some()) => self.offer(node),
                Phase::Up { smallest } if self.toward(Neighbour::Below).all(|(_, link)| link.vote.is_some()) => {
                    self.vote(smallest, node)
                }
                _ => return,
            };
        }
    }

    fn offer(&self, node: &mut Context<Message>) -> Phase {
        let smallest = self.toward(Neighbour::Above).filter_map(|(_, link)| link.offer).min().unwrap_or(node.id());
        self.toward(Neighbour::Below).for_each(|(port, _)| node.send(port, Message::Offer { candidate: smallest }));
        Phase::Up { smallest }
    }

    fn vote(&mut self, smallest: u64, node: &mut Context<Message>) -> Phase {
        let beaten = self.toward(Neighbour::Below).any(|(_, link)| link.vote == Some(Vote::No));
        let dead_end = self.toward(Neighbour::Below).all(|(_, link)| link.vote == Some(Vote::Prune))
            && self.toward(Neighbour::Above).all(|(_, link)| link.offer == Some(smallest));
        if dead_end && !self.has(Neighbour::Above) {
            log::debug!("{} is the last source", node.id());
            flood(node, node.id(), None);
        }
        let mut answered = BTreeSet::new();
        for (port, link) in node.ports().zip(&mut self.links) {
            if link.neighbour == Neighbour::Above {
                let offer = link.offer.take();
                // One link is enough to reach each candidate.
                let vote = match answered.insert(offer) && !dead_end {
                    false => Vote::Prune,
                    true if beaten || offer != Some(smallest) => Vote::No,
                    true => Vote::Yes,
                };
                node.send(port, Message::Vote { vote });
                link.vote = Some(vote);
            }
            link.neighbour = match (link.vote.take(), link.neighbour) {
                (Some(Vote::Prune), _) => Neighbour::Pruned,
                (Some(Vote::No), Neighbour::Above) => Neighbour::Below,
                (Some(Vote::No), _) => Neighbour::Above,
                (_, unchanged) => unchanged,
            };
        }
        if dead_end { Phase::Retired } else { Phase::Down }
    }
}

fn flood(node: &mut Context<Message>, leader: u64, from: Option<Port>) {
    if node.decide(leader) {
        node.ports().filter(|&port| Some(port) != from).for_each(|port| node.send(port, Message::Announce { leader }));
    }
}
