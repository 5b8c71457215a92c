//! What a GHS processor knows of its links.

use rootmesh_core::election::{Port, Shape, Site};
use serde::{Serialize, Serializer};
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Serialize)]
pub enum Mark {
    /// Not yet known to be in the tree or out of it.
    Basic,
    Branch,
    Rejected,
}

/// The most ports that four bits can name.
const FEW: usize = 16;

/// A mark for each port, and the candidates: the ports that may still be basic, by weight. No mark ever returns to
/// basic, so each candidate is passed over once.
#[derive(Clone)]
pub enum Edges {
    /// At the usual degrees it all lies in two words of the processor itself, which saves each step a cache miss.
    Few {
        degree: u8,
        /// One bit for each port.
        basic: u16,
        branch: u16,
        /// Four bits each, lightest lowest.
        candidates: u64,
    },
    Many(Box<Many>),
}

#[derive(Clone)]
pub struct Many {
    marks: Vec<Mark>,
    /// Lightest last.
    candidates: Vec<Port>,
}

impl Edges {
    pub const NONE: Edges = Edges::Few { degree: 0, basic: 0, branch: 0, candidates: 0 };

    pub fn new(site: &Site) -> Edges {
        let mut keyed: SmallVec<[_; FEW]> = site.ports().map(|port| (site.link_key(port), port)).collect();
        keyed.sort_unstable();
        let heaviest_first = keyed.iter().rev().map(|&(_, port)| port);
        let mut edges = match keyed.len() {
            degree @ ..=FEW => {
                let candidates = heaviest_first.fold(0, |heavier, port| heavier << 4 | u64::from(port.0));
                Edges::Few { degree: degree as u8, basic: ((1u32 << degree) - 1) as u16, branch: 0, candidates }
            }
            degree => {
                Edges::Many(Box::new(Many { marks: vec![Mark::Basic; degree], candidates: heaviest_first.collect() }))
            }
        };
        // A ring of one has a loop, and a ring of two a double link: keep only the link from the smaller id onward.
        if let (Shape::Ring, &[(key, _), (other, _)]) = (site.shape(), &keyed[..])
            && key == other
        {
            for (port, unused_by) in [(Port::NEXT, key.larger), (Port::PREV, key.smaller)] {
                if site.id() == unused_by {
                    edges.reject_if_basic(port);
                }
            }
        }
        edges
    }

    pub fn mark(&self, port: Port) -> Mark {
        match self {
            Edges::Few { basic, .. } if basic >> port.0 & 1 == 1 => Mark::Basic,
            Edges::Few { branch, .. } if branch >> port.0 & 1 == 1 => Mark::Branch,
            Edges::Few { .. } => Mark::Rejected,
            Edges::Many(many) => many.marks[port.index()],
        }
    }

    pub fn make_branch(&mut self, port: Port) {
        match self {
            Edges::Few { basic, branch, .. } => (*basic, *branch) = (*basic & !(1 << port.0), *branch | 1 << port.0),
            Edges::Many(many) => many.marks[port.index()] = Mark::Branch,
        }
    }

    pub fn reject_if_basic(&mut self, port: Port) {
        match self {
            Edges::Few { basic, .. } => *basic &= !(1 << port.0),
            Edges::Many(many) if many.marks[port.index()] == Mark::Basic => many.marks[port.index()] = Mark::Rejected,
            Edges::Many(_) => {}
        }
    }

    pub fn lightest_basic(&mut self) -> Option<Port> {
        match self {
            Edges::Few { basic: 0, .. } => None,
            Edges::Few { basic, candidates, .. } => {
                while *basic >> (*candidates & 0xF) & 1 == 0 {
                    *candidates >>= 4;
                }
                Some(Port(*candidates as u32 & 0xF))
            }
            Edges::Many(many) => {
                while many.marks[many.candidates.last()?.index()] != Mark::Basic {
                    many.candidates.pop();
                }
                many.candidates.last().copied()
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (Port, Mark)> {
        let degree = match self {
            Edges::Few { degree, .. } => u32::from(*degree),
            Edges::Many(many) => many.marks.len() as u32,
        };
        (0..degree).map(|port| (Port(port), self.mark(Port(port))))
    }

    /// Calls `visit` with each branch, in the order of the ports.
    pub fn each_branch(&self, mut visit: impl FnMut(Port)) {
        match *self {
            Edges::Few { mut branch, .. } => {
                while branch != 0 {
                    visit(Port(branch.trailing_zeros()));
                    branch &= branch - 1;
                }
            }
            Edges::Many(_) => self.iter().filter(|&(_, mark)| mark == Mark::Branch).for_each(|(port, _)| visit(port)),
        }
    }
}

/// The marks alone are the state: the rest follows from them and the site.
impl Serialize for Edges {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter().map(|(_, mark)| mark))
    }
}
