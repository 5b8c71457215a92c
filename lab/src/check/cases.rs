//! The cases of one check: each an order of the ids with a set of initiators.

use itertools::{Either, Itertools};
use rootmesh_core::election::{Algorithm, Network, NetworkError, Profile, Scale, Shape};

/// All that a search or a replay needs to know.
pub(super) struct Case<'a> {
    pub algorithm: &'a dyn Algorithm,
    pub profile: &'a Profile,
    pub network: &'a Network,
    /// For each position, whether its processor starts.
    pub initiators: Vec<bool>,
    pub fifo: bool,
    pub bound: Option<u64>,
}

impl<'a> Case<'a> {
    pub fn new(
        algorithm: &'a dyn Algorithm,
        profile: &'a Profile,
        network: &'a Network,
        initiators: Vec<bool>,
        fifo: bool,
    ) -> Self {
        let bound = algorithm.bound_at(Scale::of(network, &initiators));
        Case { algorithm, profile, network, initiators, fifo, bound }
    }

    /// The positions of the initiators.
    pub fn starters(&self) -> impl Iterator<Item = usize> {
        self.initiators.iter().positions(|&starts| starts)
    }
}

/// `network`, and then, if `every_order` is set, the same links with its ids in each other order.
///
/// A processor does not know its position, so turning a ring of equal weights changes nothing. There the first id stays
/// where it is.
pub(super) fn orders(network: &Network, every_order: bool) -> impl Iterator<Item = Result<Network, NetworkError>> {
    if !every_order {
        return Either::Left([Ok(network.clone())].into_iter());
    }
    let symmetric = network.shape() == Shape::Ring && network.each_link().map(|link| link.weight).all_equal();
    let (fixed, moving) = network.ids().split_at(symmetric.into());
    let named_by_id = network.ids().iter().enumerate().all(|(position, id)| network.name(position) == id.to_string());
    Either::Right(moving.iter().permutations(moving.len()).map(move |moved| {
        let reordered = network.clone().with_ids(fixed.iter().chain(moved).copied())?;
        let names = named_by_id.then(|| reordered.ids().iter().map(u64::to_string).collect());
        names.into_iter().try_fold(reordered, Network::with_names)
    }))
}

/// Every non-empty set of positions. The small ones come first, since their counterexamples are the shortest.
pub(super) fn initiator_sets(nodes: usize, centralized: bool) -> impl Iterator<Item = Vec<bool>> {
    (0..nodes).powerset().skip(1).take(if centralized { nodes } else { usize::MAX }).map(move |positions| {
        let mut starts = vec![false; nodes];
        positions.into_iter().for_each(|position| starts[position] = true);
        starts
    })
}
