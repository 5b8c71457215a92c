//! Generated ids are 1 to N, which an algorithm has no right to count on. Checks and sweeps try these as well.

use fastrand::Rng;
use itertools::Itertools;

/// The sets of ids that [`other_ids`] can give.
#[derive(Clone, Copy)]
pub(crate) enum Spread {
    /// Above N, with gaps, and small enough to read.
    Sparse,
    /// From 0 to the largest id that there is. Any reserved or truncated id shows.
    Whole,
}

pub(crate) const SPREADS: [Spread; 2] = [Spread::Sparse, Spread::Whole];

/// Ids that compare with each other as `ids` do.
pub(crate) fn other_ids(ids: &[u64], spread: Spread) -> Vec<u64> {
    let (nodes, mut random) = (ids.len() as u64, Rng::with_seed(0));
    let mut others = vec![0; ids.len()];
    for (rank, position) in (0..).zip((0..ids.len()).sorted_by_key(|&position| ids[position])) {
        others[position] = match spread {
            Spread::Sparse => 10 * (nodes + rank) + random.u64(..9),
            Spread::Whole if rank == 0 => 0,
            Spread::Whole if rank == nodes - 1 => u64::MAX,
            Spread::Whole => u64::MAX / nodes * rank + random.u64(..u64::MAX / nodes),
        };
    }
    others
}
