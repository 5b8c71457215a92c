//! Traversals: ways to move one token through every processor. [`Kkm`](crate::Kkm) turns any of them into an election.

mod best;
mod general;
mod rules;
mod shaped;

pub use best::Best;
pub use general::{DepthFirst, Tarry};
pub use rules::{Tour, Traversal};
pub use shaped::{Complete, Hypercube, Ring, Torus};
