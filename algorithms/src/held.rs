//! Messages that a processor cannot handle yet.

use rootmesh_core::election::Port;
use serde::Serialize;

/// Messages put aside, without blocking their ports.
#[derive(Clone, Serialize)]
pub struct Held<M>(Vec<(Port, M)>);

impl<M> Held<M> {
    pub fn new() -> Self {
        Held(Vec::new())
    }

    pub fn hold(&mut self, from: Port, message: M) {
        if self.0.is_empty() {
            self.0.reserve_exact(1); // Most processors never hold a second, and there can be millions of them.
        }
        self.0.push((from, message));
    }

    /// Gives them all back, oldest first, to be handled or held again.
    pub fn release(&mut self) -> Vec<(Port, M)> {
        std::mem::take(&mut self.0)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}
