//! What a GHS processor knows of its links.

use rootmesh_core::election::{Port, Shape, Site};
use serde::{Serialize, Serializer};
use smallvec::{SmallVec, smallvec};

#[derive(Clone, Copy, PartialEq, Serialize)]
pub enum Mark {
    /// Not yet known to be in the tree or out of it.
    Basic,
    Branch,
    Rejected,
}

const NEXT: usize = 4;

/// A mark for each port. At the usual degrees the marks lie in the processor itself, which saves each step a cache miss.
#[derive(Clone, Default)]
pub struct Edges {
    marks: SmallVec<[Mark; 24]>,
    /// The ports that may still be basic, lightest last. No mark ever returns to basic, so each is passed over once.
    /// The lightest few are moved to `next`, which lies in the processor too.
    candidates: Vec<Port>,
    next: SmallVec<[Port; NEXT]>,
}

impl Edges {
    pub fn new(site: &Site) -> Edges {
        let mut keyed: SmallVec<[_; 16]> = site.ports().map(|port| (site.link_key(port), port)).collect();
        keyed.sort_unstable();
        let [next, candidates] =
            <[_; 2]>::from(keyed.split_at(keyed.len().min(NEXT))).map(|part| part.iter().rev().map(|&(_, port)| port));
        let (next, candidates) = (next.collect(), candidates.collect());
        let mut edges = Edges { marks: smallvec![Mark::Basic; keyed.len()], candidates, next };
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
        self.marks[port.index()]
    }

    pub fn set(&mut self, port: Port, mark: Mark) {
        self.marks[port.index()] = mark;
    }

    pub fn reject_if_basic(&mut self, port: Port) {
        if self.mark(port) == Mark::Basic {
            self.set(port, Mark::Rejected);
        }
    }

    pub fn lightest_basic(&mut self) -> Option<Port> {
        loop {
            if self.next.is_empty() {
                self.next.extend(self.candidates.drain(self.candidates.len().saturating_sub(NEXT)..));
            }
            let port = *self.next.last()?;
            if self.mark(port) == Mark::Basic {
                return Some(port);
            }
            self.next.pop();
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (Port, Mark)> {
        (0..).map(Port).zip(self.marks.iter().copied())
    }

    pub fn branches(&self) -> impl Iterator<Item = Port> {
        (0..self.marks.len() as u32).map(Port).filter(|&port| self.mark(port) == Mark::Branch)
    }
}

/// The marks alone are the state: the rest follows from them and the site.
impl Serialize for Edges {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(&self.marks)
    }
}
