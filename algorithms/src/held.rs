//! Messages that a processor cannot handle yet.

use rootmesh_core::election::Port;
use serde::{Serialize, Serializer};
use smallvec::SmallVec;

type List<M> = SmallVec<[(Port, M); 1]>;

/// Messages put aside, without blocking their ports. There can be millions of processors, of which most hold none and
/// few a second, so this is one word, and the first message takes one allocation.
#[derive(Clone)]
pub struct Held<M>(Option<Box<List<M>>>);

impl<M> Held<M> {
    pub fn new() -> Self {
        Held(None)
    }

    pub fn hold(&mut self, from: Port, message: M) {
        match &mut self.0 {
            Some(list) => list.push((from, message)),
            None => self.0 = Some(Box::new(SmallVec::from_buf([(from, message)]))),
        }
    }

    /// Gives them all back, if there are any, oldest first, to be handled or held again.
    pub fn release(&mut self) -> Option<List<M>> {
        self.0.take().map(|list| *list)
    }

    pub fn len(&self) -> usize {
        self.0.as_ref().map_or(0, |list| list.len())
    }
}

impl<M: Serialize> Serialize for Held<M> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.as_ref().map_or(&[][..], |list| list))
    }
}
