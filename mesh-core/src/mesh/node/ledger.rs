//! One leaf's page of its root's ledger.

use crate::mesh::ids::Holder;
use crate::mesh::job::{Claim, JobList, JobRef};
use crate::mesh::sync::{CachePadded, Mutex};

/// Every job that a leaf holds, pending or running.
///
/// The leaf and its root each keep the page. So a root can reassign a dead leaf's jobs; a leaf that loses its root
/// records all its jobs with the new one by handing over the page; and when both die, the page is lost with them.
/// Workers never write here when they finish: marking the job done makes its entry stale.
pub(crate) struct LedgerPage {
    pub leaf: Holder,
    jobs: CachePadded<Mutex<JobList>>,
}

impl LedgerPage {
    pub fn new(leaf: Holder) -> LedgerPage {
        LedgerPage { leaf, jobs: CachePadded::default() }
    }

    /// Records jobs that the leaf has just been made the holder of.
    ///
    /// The caller must then find the leaf still alive, or else recover the jobs itself: the root reads the page only
    /// once, after the death.
    #[inline]
    pub fn record(&self, jobs: &[JobRef]) {
        let mut page = self.jobs.lock();
        for job in jobs {
            page.log(JobRef::clone(job), |job| job.claim().holder() == self.leaf);
        }
    }

    /// Whether the leaf holds a job whose claim is as `wanted`.
    pub fn any(&self, wanted: impl Fn(Claim) -> bool) -> bool {
        self.jobs.lock().iter().map(|job| job.claim()).any(|claim| claim.holder() == self.leaf && wanted(claim))
    }

    pub fn take(&self) -> impl Iterator<Item = JobRef> + use<> {
        self.jobs.lock().take().into_iter()
    }
}
