//! The orders of ids that cost the most messages.

/// Each id is larger than the one before it.
pub fn rising(initiators: u64) -> Vec<u64> {
    (1..=initiators).collect()
}

/// Every second id is smaller than both its neighbours, and among those the same holds again. So each round that keeps
/// the local minima keeps half, which is the most that it can.
pub fn halving(initiators: u64) -> Vec<u64> {
    if initiators <= 1 {
        return rising(initiators);
    }
    let mut survivors = halving(initiators / 2).into_iter();
    (initiators / 2 + 1..=initiators).flat_map(|loser| survivors.next().into_iter().chain([loser])).collect()
}
