//! What a traversal must say.

use rootmesh_core::election::{Needs, Port, Scale, Site};
use serde::Serialize;

/// A traversal's rule, and its state at one processor.
///
/// `Kkm` makes an election from any traversal. One that ends at its origin is a `Tour`, which `TourWave` makes a wave.
///
/// ```
/// use rootmesh_algorithms::traversal::{Tour, Traversal};
/// use rootmesh_algorithms::{Extinction, Kkm, TourWave};
/// use rootmesh_core::election::*;
///
/// /// Once round a ring, against the direction of travel.
/// #[derive(Clone, serde::Serialize)]
/// struct Backward { is_origin: bool }
///
/// impl Traversal for Backward {
///     const NAME: &'static str = "backward";
///     const NEEDS: Needs = Needs::Ring;
///     fn moves(scale: Scale) -> u64 {
///         scale.nodes
///     }
///     fn first_visit(_site: &Site, from: Option<Port>) -> Self {
///         Backward { is_origin: from.is_none() }
///     }
///     fn next(&mut self, _site: &Site, _from: Option<Port>, hops: u64) -> Option<Port> {
///         (hops == 0 || !self.is_origin).then_some(Port::PREV)
///     }
/// }
///
/// impl Tour for Backward {}
///
/// let (ring, options) = (Network::ring([5, 9, 2, 7])?, Options::new().initiators([9]));
/// assert_eq!(Kkm::over::<Backward>().elect(&ring, &options)?.messages, 4);
/// assert_eq!(Extinction::<TourWave<Backward>>::new().elect(&ring, &options)?.leader, 9);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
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
