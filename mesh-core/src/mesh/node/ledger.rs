//! One leaf's page of its root's ledger.

use crate::mesh::ids::Holder;
use crate::mesh::job::{Claim, JobList, JobRef};
use crate::mesh::sync::{CachePadded, Latch};

/// Every job that a leaf holds, pending or running.
///
/// The leaf and its root each keep the page. So a root can reassign a dead leaf's jobs; a leaf that loses its root
/// records all its jobs with the new one by handing over the page; and when both die, the page is lost with them.
/// Workers never write here when they finish: marking the job done makes its entry stale.
pub(crate) struct LedgerPage {
    pub leaf: Holder,
    /// Submitters write the first list and the leaf's own workers the second, so they share no cache line.
    routed: CachePadded<Latch<JobList>>,
    stolen: CachePadded<Latch<JobList>>,
}

impl LedgerPage {
    pub fn new(leaf: Holder) -> LedgerPage {
        LedgerPage { leaf, routed: CachePadded::default(), stolen: CachePadded::default() }
    }

    /// Records jobs that the leaf has just been made the holder of, in a mesh with `roots` roots.
    ///
    /// The caller must then find the leaf still alive, or else recover the jobs itself: the root reads the page only
    /// once, after the death.
    #[inline]
    pub fn record_routed(&self, jobs: &[JobRef], roots: usize) {
        self.record(&mut self.routed.lock(), jobs, JobList::RECENT / roots);
    }

    /// As [`LedgerPage::record_routed`], for a thief.
    pub fn record_stolen(&self, jobs: &[JobRef]) {
        self.record(&mut self.stolen.lock(), jobs, 0);
    }

    #[inline]
    fn record(&self, list: &mut JobList, jobs: &[JobRef], newest: usize) {
        jobs.iter().for_each(|job| list.log(JobRef::clone(job), newest, |job| job.claim().holder() == self.leaf));
    }

    /// Whether the leaf holds a job whose claim is as `wanted`.
    pub fn any(&self, wanted: impl Fn(Claim) -> bool) -> bool {
        let is_held =
            |job: &JobRef| Some(job.claim()).is_some_and(|claim| claim.holder() == self.leaf && wanted(claim));
        [&self.routed, &self.stolen].iter().any(|list| list.lock().iter().any(is_held))
    }

    pub fn take(&self) -> impl Iterator<Item = JobRef> + use<> {
        [&self.routed, &self.stolen].map(|list| list.lock().take()).into_iter().flatten()
    }
}
