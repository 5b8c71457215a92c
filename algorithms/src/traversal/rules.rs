//! What a traversal must say.

use rootmesh_core::election::{Needs, Port, Scale, Site};
use serde::Serialize;

/// A traversal's rule, and its state at one processor.
pub trait Traversal: Clone + Serialize + Send + 'static {
    /// Its name.
    const NAME: &'static str;

    /// The network that it needs.
    const NEEDS: Needs;

    /// Whether it reads its links' keys, which hold its neighbours' ids.
    const KNOWS_NEIGHBOURS: bool = false;

    /// T, the moves of one whole traversal.
    fn moves(scale: Scale) -> u64;

    /// F, the most moves that any number of tokens make in all, while each leaves only processors that no other has
    /// claimed.
    fn shared_moves(scale: Scale) -> u64 {
        Self::moves(scale)
    }

    /// The state where the token first comes in on the port `from`, or at its origin if that is `None`.
    fn first_visit(site: &Site, from: Option<Port>) -> Self;

    /// The port on which the token leaves, or `None` if it is done. It came in on `from` after `hops` moves. This is
    /// called at every visit, the first too.
    fn next(&mut self, site: &Site, from: Option<Port>, hops: u64) -> Option<Port>;
}

/// A traversal that is always done at its origin.
pub trait Tour: Traversal {}
