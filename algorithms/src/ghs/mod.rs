//! Gallager, Humblet and Spira, "A distributed algorithm for minimum-weight spanning trees", 1983. Any weighted network
//! with FIFO links; the smaller end of the last core wins; at most 2E + 5N lg N messages.

mod edges;

use rootmesh_core::election::{Context, LinkKey, Needs, Port, Processor, Profile, Protocol, Scale, Site, Sketch};
use serde::{Deserialize, Serialize};

use self::edges::{Edges, Mark};
use crate::held::Held;
use crate::logarithm::lg;

/// Fragments of the minimum spanning tree merge along their lightest outgoing links until one is left. The result
/// holds that tree.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ghs;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Phase {
    Asleep,
    Find,
    Found,
}

/// A fragment goes by the ends of its core, which tell it apart as well as the core's whole key. At level 0 it has no
/// core, and both are the id of its one processor.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Name {
    smaller: u64,
    larger: u64,
}

#[derive(Clone, Serialize)]
pub struct State {
    phase: Phase,
    marks: Edges,
    level: u8,
    name: Name,
    parent: Option<Port>,
    testing: Option<Port>,
    /// The lightest outgoing link found below this processor, and the port towards it.
    best: Option<(LinkKey, Port)>,
    /// The reports still awaited.
    pending: u32,
    held: Held<Message>,
    /// Whether a held message may have become ready during this step. That takes a new level, phase or own `connect`,
    /// each of which comes at most once for each level. Retrying after every message would be quadratic in the degree.
    #[serde(skip)]
    should_retry: bool,
}

/// `Report` has no `best` if there is no outgoing link, which the paper writes as infinity.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Message {
    Connect { level: u8 },
    Initiate { level: u8, name: Name, phase: Phase },
    Test { level: u8, name: Name },
    Accept,
    Reject,
    Report { best: Option<LinkKey> },
    Changeroot,
    Announce { leader: u64 },
}

impl Protocol for Ghs {
    type Processor = State;

    fn profile(&self) -> Profile {
        Profile::new("ghs", Needs::Any).needs_fifo().knows_neighbours().minimum_tree().formula("2E + 5N lg N")
    }

    fn processor(&self, site: &Site) -> State {
        State {
            phase: Phase::Asleep,
            marks: Edges::NONE,
            level: 0,
            name: Name { smaller: site.id(), larger: site.id() },
            parent: None,
            testing: None,
            best: None,
            pending: 0,
            held: Held::new(),
            should_retry: false,
        }
    }

    fn bound(&self, Scale { nodes: n, links: e, .. }: Scale) -> Option<u64> {
        Some(2 * e + 5 * n * lg(n))
    }
}

impl State {
    fn handle(&mut self, from: Port, message: Message, node: &mut Context<Message>) {
        let State { level: own_level, name: own_name, phase: own_phase, .. } = *self;
        match message {
            Message::Connect { level } if level < own_level => {
                self.marks.make_branch(from);
                self.pending += u32::from(own_phase == Phase::Find);
                node.send(from, Message::Initiate { level: own_level, name: own_name, phase: own_phase });
            }
            Message::Connect { .. } if self.marks.mark(from) == Mark::Basic => self.held.hold(from, message),
            Message::Connect { .. } => {
                let LinkKey { smaller, larger, .. } = node.link_key(from);
                let core = Name { smaller, larger };
                node.send(from, Message::Initiate { level: own_level + 1, name: core, phase: Phase::Find });
            }
            Message::Initiate { level, name, phase } => {
                (self.level, self.name, self.phase, self.parent, self.best) = (level, name, phase, Some(from), None);
                self.should_retry = true;
                let children = self.send_to_children(message, node);
                if phase == Phase::Find {
                    self.pending += children;
                    self.test(node);
                }
            }
            // Our name may be out of date.
            Message::Test { level, .. } if level > own_level => self.held.hold(from, message),
            Message::Test { name, .. } if name != own_name => node.send(from, Message::Accept),
            Message::Test { .. } if self.testing != Some(from) => {
                self.marks.reject_if_basic(from);
                node.send(from, Message::Reject);
            }
            // Two tests that cross on a link serve as each other's rejection.
            Message::Test { .. } | Message::Reject => {
                self.marks.reject_if_basic(from);
                self.test(node);
            }
            Message::Accept => {
                self.testing = None;
                self.consider(Some(node.link_key(from)), from, node);
            }
            Message::Report { best } if self.parent != Some(from) => {
                self.pending = self.pending.saturating_sub(1);
                self.consider(best, from, node);
            }
            Message::Report { .. } if own_phase == Phase::Find => self.held.hold(from, message),
            Message::Report { best: theirs } => match (self.best, theirs) {
                (Some((ours, _)), _) if is_lighter(ours, theirs) => self.change_root(node),
                (None, None) => self.announce(own_name.smaller, node),
                _ => {} // The other side of the core has the lighter link.
            },
            Message::Changeroot => self.change_root(node),
            Message::Announce { leader } => self.announce(leader, node),
        }
    }

    fn test(&mut self, node: &mut Context<Message>) {
        self.testing = self.marks.lightest_basic();
        match self.testing {
            Some(port) => node.send(port, Message::Test { level: self.level, name: self.name }),
            None => self.report(node),
        }
    }

    fn consider(&mut self, link: Option<LinkKey>, port: Port, node: &mut Context<Message>) {
        if let Some(link) = link.filter(|&link| is_lighter(link, self.best.map(|(best, _)| best))) {
            self.best = Some((link, port));
        }
        self.report(node);
    }

    fn report(&mut self, node: &mut Context<Message>) {
        if let (0, None, Some(parent)) = (self.pending, self.testing, self.parent) {
            (self.phase, self.should_retry) = (Phase::Found, true);
            node.send(parent, Message::Report { best: self.best.map(|(best, _)| best) });
        }
    }

    fn change_root(&mut self, node: &mut Context<Message>) {
        match self.best {
            Some((_, port)) if self.marks.mark(port) == Mark::Branch => node.send(port, Message::Changeroot),
            Some((_, port)) => self.connect(port, node),
            None => node.fail("was asked to connect, but knows of no outgoing link"),
        }
    }

    fn connect(&mut self, port: Port, node: &mut Context<Message>) {
        self.marks.make_branch(port);
        self.should_retry = true;
        node.send(port, Message::Connect { level: self.level });
    }

    fn announce(&self, leader: u64, node: &mut Context<Message>) {
        node.decide(leader);
        self.send_to_children(Message::Announce { leader }, node);
    }

    /// Returns how many there are.
    fn send_to_children(&self, message: Message, node: &mut Context<Message>) -> u32 {
        let mut children = 0;
        self.marks.each_branch(|port| {
            if Some(port) != self.parent {
                node.send(port, message);
                children += 1;
            }
        });
        children
    }
}

/// No link at all is heavier than any link.
fn is_lighter(link: LinkKey, other: Option<LinkKey>) -> bool {
    other.is_none_or(|other| link < other)
}

impl Processor for State {
    type Message = Message;

    fn start(&mut self, node: &mut Context<Message>) {
        (self.phase, self.marks) = (Phase::Found, Edges::new(node));
        match self.marks.lightest_basic() {
            Some(port) => self.connect(port, node),
            None => self.announce(node.id(), node),
        }
        self.should_retry = false;
    }

    fn receive(&mut self, from: Port, message: Message, node: &mut Context<Message>) {
        if self.phase == Phase::Asleep {
            self.start(node);
        }
        self.handle(from, message, node);
        while std::mem::take(&mut self.should_retry)
            && let Some(held) = self.held.release()
        {
            for (from, message) in held {
                self.handle(from, message, node);
            }
        }
    }

    fn put_aside(&self) -> usize {
        self.held.len()
    }

    fn tree_ports(&self) -> Option<Vec<Port>> {
        let mut ports = Vec::new();
        self.marks.each_branch(|port| ports.push(port));
        Some(ports)
    }

    fn sketch(&self, site: &Site, sketch: &mut Sketch) {
        let Name { smaller, larger } = self.name;
        let phase = if self.phase == Phase::Find { "find" } else { "found" };
        sketch.label = Some(format!("level {}, {phase}", self.level));
        sketch.group = Some(if self.level == 0 { smaller.to_string() } else { format!("{smaller}-{larger}") });
        // Each end of the core has the other as its parent.
        let core = self.parent.filter(|_| [smaller, larger].contains(&site.id()));
        for (port, mark) in self.marks.iter() {
            match mark {
                Mark::Branch if Some(port) == core => sketch.mark(port, "core"),
                Mark::Branch => sketch.mark(port, "branch"),
                Mark::Rejected => sketch.mark(port, "rejected"),
                Mark::Basic if Some(port) == self.testing => sketch.mark(port, "testing"),
                Mark::Basic => {}
            }
        }
    }
}
