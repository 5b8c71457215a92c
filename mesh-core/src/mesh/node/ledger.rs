//! One leaf's page of its root's ledger.

use std::ops::Range;

use crate::mesh::ids::{Holder, JobId};
use crate::mesh::job::JobRef;
use crate::mesh::sync::{AtomicU64, CachePadded, Latch, Ordering::SeqCst};

/// The ids that one entry stands for, and the length below which a column is never swept. The simulator and the model
/// checker have few jobs, and with blocks of two they still meet sweeps, and entries that two jobs share.
const BLOCK: u64 = if cfg!(test) { 2 } else { 64 };
const SHORT: usize = if cfg!(test) { 0 } else { 64 };

/// Where to look for every job that a leaf holds, pending or running.
///
/// The leaf and its root each keep the page. So a root can reassign a dead leaf's jobs; a leaf that loses its root
/// records all its jobs with the new one by handing over the page; and when both die, the page is lost with them.
///
/// An entry is a block of ids, and the intake has their jobs. So most jobs of a stream find theirs written already, and
/// the page keeps no job alive. Workers never write here when they finish.
pub(crate) struct LedgerPage {
    pub leaf: Holder,
    /// Submitters write the first column and the leaf's own workers the second, so they share no cache line.
    pub routed: CachePadded<Column>,
    pub stolen: CachePadded<Column>,
}

impl LedgerPage {
    pub fn new(leaf: Holder) -> LedgerPage {
        LedgerPage { leaf, routed: CachePadded::default(), stolen: CachePadded::default() }
    }

    /// Empties the page of a dead leaf, and gives its ids in order.
    pub fn take(&self) -> impl Iterator<Item = Range<JobId>> + use<> {
        let mut blocks = [&self.routed, &self.stolen].map(|it| std::mem::take(&mut it.entries.lock().blocks)).concat();
        blocks.sort_unstable();
        blocks.dedup();
        blocks.into_iter().map(ids_of)
    }
}

#[derive(Default)]
struct Entries {
    blocks: Vec<u64>,
    live_at_last_sweep: usize,
}

#[derive(Default)]
pub(crate) struct Column {
    entries: Latch<Entries>,
    /// The last entry, or 0. It is written under the lock, and no sweep takes it out: someone may have just relied on it.
    newest: AtomicU64,
}

impl Column {
    /// Records jobs that the leaf has just been made the holder of, and returns whether the column needs a sweep.
    ///
    /// The caller must then find the leaf still alive, or else recover the jobs itself: the root reads the page only
    /// once, after the death.
    #[inline]
    #[must_use]
    pub fn record(&self, jobs: &[JobRef]) -> bool {
        let mut is_long = false;
        for block in jobs.iter().map(|job| job.id().0 / BLOCK + 1) {
            if self.newest.load(SeqCst) != block {
                is_long = self.add(block);
            }
        }
        is_long
    }

    #[cold]
    fn add(&self, block: u64) -> bool {
        let mut entries = self.entries.lock();
        entries.blocks.push(block);
        self.newest.store(block, SeqCst);
        entries.blocks.len() > SHORT + 2 * entries.live_at_last_sweep
    }

    /// Keeps the entries among whose ids the leaf still `holds_any`.
    pub fn sweep(&self, holds_any: impl Fn(Range<JobId>) -> bool) {
        let (entries, mut seen) = (&mut *self.entries.lock(), None);
        let newest = self.newest.load(SeqCst);
        entries.blocks.sort_unstable();
        entries
            .blocks
            .retain(|&block| seen.replace(block) != Some(block) && (block == newest || holds_any(ids_of(block))));
        entries.live_at_last_sweep = entries.blocks.len();
    }
}

fn ids_of(block: u64) -> Range<JobId> {
    JobId((block - 1) * BLOCK)..JobId(block * BLOCK)
}
