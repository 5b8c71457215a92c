//! The cases of one check: each an order of the ids with a set of initiators.

use itertools::{Either, Itertools};
use rootmesh_core::election::{Algorithm, Network, NetworkError, Profile, Shape};

use super::budget::Budgets;
use super::limit::{DEFAULT_MAX_TERM, Deadline};

/// All that a search or a replay needs to know.
pub(super) struct Case<'a> {
    pub algorithm: &'a dyn Algorithm,
    pub profile: &'a Profile,
    pub network: &'a Network,
    /// For each position, whether its processor starts.
    pub initiators: Vec<bool>,
    pub fifo: bool,
    pub bound: Option<u64>,
    pub budgets: Budgets,
    pub max_term: u64,
    pub deadline: Deadline,
}

impl<'a> Case<'a> {
    pub fn new(
        algorithm: &'a dyn Algorithm,
        profile: &'a Profile,
        network: &'a Network,
        initiators: Vec<bool>,
        fifo: bool,
    ) -> Self {
        let bound = algorithm.bound_at(profile.scale(network, &initiators));
        let (budgets, max_term) = (Budgets::default(), DEFAULT_MAX_TERM);
        Case { algorithm, profile, network, initiators, fifo, bound, budgets, max_term, deadline: Deadline::default() }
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
    let (fixed, moving) = network.ids().split_at(fixed_ids(network));
    let reorder = move |moved: Vec<&u64>| renumbered(network, fixed.iter().chain(moved).copied());
    Either::Right(moving.iter().permutations(moving.len()).map(reorder))
}

/// The number of all orders, if 64 bits hold it.
pub(super) fn count_orders(network: &Network) -> Option<u64> {
    (1..=(network.nodes() - fixed_ids(network)) as u64).try_fold(1, u64::checked_mul)
}

fn fixed_ids(network: &Network) -> usize {
    (network.shape() == Shape::Ring && network.each_link().map(|link| link.weight).all_equal()).into()
}

/// `network` with other ids. Nodes that went by their ids go by the new ones.
pub(super) fn renumbered(network: &Network, ids: impl IntoIterator<Item = u64>) -> Result<Network, NetworkError> {
    let named_by_id = network.ids().iter().enumerate().all(|(position, id)| network.name(position) == id.to_string());
    let renumbered = network.clone().with_ids(ids)?;
    let names = named_by_id.then(|| renumbered.ids().iter().map(u64::to_string).collect());
    names.into_iter().try_fold(renumbered, Network::with_names)
}

/// Every non-empty set of positions, or every single one. The small sets come first, since their counterexamples are
/// the shortest.
pub(super) fn initiator_sets(nodes: usize, centralized: bool) -> impl Iterator<Item = Vec<bool>> {
    (0..nodes).powerset().skip(1).take(if centralized { nodes } else { usize::MAX }).map(move |positions| {
        let mut starts = vec![false; nodes];
        positions.into_iter().for_each(|position| starts[position] = true);
        starts
    })
}

/// The number of [`initiator_sets`], if 64 bits hold it.
pub(super) fn count_initiator_sets(nodes: usize, centralized: bool) -> Option<u64> {
    if centralized { Some(nodes as u64) } else { 1u64.checked_shl(nodes as u32).map(|sets| sets - 1) }
}
