//! Shares a sweep's runs among threads.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::error::SweepError;
use crate::crew::{cores, together};

/// The figures of several runs. They must not depend on the order of adding.
pub(super) trait Sum: Default + Clone + Send {
    fn add(&mut self, other: Self);
}

/// For each row, the sum of `measure(row, run)` over its `runs`; or the error of the earliest run that has one.
pub(super) fn share<T: Sum>(
    runs: &[u64],
    measure: impl Fn(usize, u64) -> Result<T, SweepError> + Sync,
    progress: impl Fn(u64, u64) + Sync,
) -> Result<Vec<T>, SweepError> {
    let firsts = Vec::from_iter(runs.iter().scan(0, |next, runs| Some(std::mem::replace(next, *next + runs))));
    let (all, next, done) = (runs.iter().sum(), AtomicU64::new(0), AtomicU64::new(0));
    // Runs are taken in order and always finished, so the earliest failure is among those found.
    let work = || {
        let mut sums = vec![T::default(); runs.len()];
        while let Ok(run) = next.fetch_update(Relaxed, Relaxed, |run| (run < all).then_some(run + 1)) {
            let row = firsts.partition_point(|&first| first <= run) - 1;
            match measure(row, run - firsts[row]) {
                Ok(measured) => sums[row].add(measured),
                Err(error) => {
                    next.store(all, Relaxed);
                    return Err((run, error));
                }
            }
            progress(done.fetch_add(1, Relaxed) + 1, all);
        }
        Ok(sums)
    };
    let mut shares: Vec<Result<Vec<T>, (u64, SweepError)>> = vec![Ok(Vec::new()); cores() - 1];
    let own = together(&mut shares, |share| *share = work(), work);
    shares.push(own);
    if let Some((_, error)) = shares.iter().filter_map(|share| share.as_ref().err()).min_by_key(|(run, _)| run) {
        return Err(error.clone());
    }
    let mut sums = vec![T::default(); runs.len()];
    for share in shares.into_iter().flatten() {
        sums.iter_mut().zip(share).for_each(|(sum, part)| sum.add(part));
    }
    Ok(sums)
}
