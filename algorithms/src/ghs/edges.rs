//! What a GHS processor knows of its links.

use rootmesh_core::election::{Port, Shape, Site};
use serde::{Serialize, Serializer};

#[derive(Clone, Copy, PartialEq, Serialize)]
pub enum Mark {
    /// Not yet known to be in the tree or out of it.
    Basic,
    Branch,
    Rejected,
}

/// A mark for each port. No mark ever returns to basic, so one pass over the ports, lightest first, serves every search
/// for the lightest basic one.
#[derive(Clone, Default)]
pub struct Edges {
    entries: Box<[Entry]>,
    /// The ports of lower rank than this are not basic.
    searched: u32,
}

/// Entry i of two tables, which share an allocation so that a step misses the cache once.
#[derive(Clone)]
struct Entry {
    mark_of_port: Mark,
    port_of_rank: Port,
}

impl Edges {
    pub fn new(site: &Site) -> Edges {
        let mut keyed: Vec<_> = site.ports().map(|port| (site.link_key(port), port)).collect();
        keyed.sort_unstable();
        let entries = keyed.iter().map(|&(_, port)| Entry { mark_of_port: Mark::Basic, port_of_rank: port });
        let mut edges = Edges { entries: entries.collect(), searched: 0 };
        // A ring of one has a loop, and a ring of two a double link: keep only the link from the smaller id onward.
        if let (Shape::Ring, &[(key, _), (other, _)]) = (site.shape(), &keyed[..])
            && key == other
        {
            for (port, unused_by) in [(Port::NEXT, key.larger), (Port::PREV, key.smaller)] {
                if site.id() == unused_by {
                    edges.set(port, Mark::Rejected);
                }
            }
        }
        edges
    }

    pub fn mark(&self, port: Port) -> Mark {
        self.entries[port.index()].mark_of_port
    }

    pub fn set(&mut self, port: Port, mark: Mark) {
        self.entries[port.index()].mark_of_port = mark;
    }

    pub fn reject_if_basic(&mut self, port: Port) {
        if self.mark(port) == Mark::Basic {
            self.set(port, Mark::Rejected);
        }
    }

    pub fn lightest_basic(&mut self) -> Option<Port> {
        loop {
            let port = self.entries.get(self.searched as usize)?.port_of_rank;
            if self.mark(port) == Mark::Basic {
                return Some(port);
            }
            self.searched += 1;
        }
    }

    pub fn branches(&self) -> impl Iterator<Item = Port> {
        (0..self.entries.len() as u32).map(Port).filter(|&port| self.mark(port) == Mark::Branch)
    }
}

/// The marks alone are the state: the rest follows from them and the site.
impl Serialize for Edges {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.entries.iter().map(|entry| entry.mark_of_port))
    }
}
