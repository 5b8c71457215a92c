//! The tree algorithm without its needless wake-ups. Any tree; the smallest id of all wins; exactly 3N - 4 + k'
//! messages, where k' counts the initiators whose degree is not 1, and time at most 2D on a tree of diameter D.

use rootmesh_core::election::{Needs, Network, Profile, Protocol, Scale, Site, Winner};

use crate::tree::{State, Waking, diameter};
use crate::worst;

/// [`Tree`](crate::Tree), but a leaf sends no `wakeup`, and nobody sends one back to where it was woken from.
#[derive(Clone, Copy, Debug, Default)]
pub struct TreeLean;

impl Protocol for TreeLean {
    type Processor = State;

    fn profile(&self) -> Profile {
        Profile::new("tree-lean", Needs::Tree).winner(Winner::Smallest).formula("3N - 4 + k")
    }

    fn processor(&self, site: &Site) -> State {
        State::new(site, Waking::OnlyWhereNeeded)
    }

    fn bound(&self, scale: Scale) -> Option<u64> {
        Some((3 * scale.nodes + scale.initiators).saturating_sub(4))
    }

    /// If all start, every order costs the same.
    fn worst_order(&self, scale: Scale) -> Option<Vec<u64>> {
        (scale.initiators == scale.nodes).then(|| worst::rising(scale.initiators))
    }

    fn time_bound(&self, network: &Network) -> Option<u64> {
        Some(2 * diameter(network))
    }
}
