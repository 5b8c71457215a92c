//! The futures that want to be woken when a run on this node is no longer wanted.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::task::Waker;

use parking_lot::Mutex;

use crate::mesh::ids::JobId;
use crate::panics;

/// A future enlists and then looks at its run; whoever stops the run does so and then looks here.
#[derive(Default)]
pub(crate) struct Stops {
    wakers: Mutex<BTreeMap<(JobId, u64), Waker>>,
    /// How many futures have ever enlisted.
    numbers: AtomicU64,
}

impl Stops {
    /// `number` is what an earlier call for the same future has returned.
    pub fn enlist(&self, job: JobId, number: Option<u64>, waker: &Waker) -> u64 {
        let number = number.unwrap_or_else(|| self.numbers.fetch_add(1, SeqCst));
        let earlier = self.wakers.lock().insert((job, number), waker.clone());
        drop(earlier);
        number
    }

    pub fn dismiss(&self, job: JobId, number: u64) {
        let waker = self.wakers.lock().remove(&(job, number));
        drop(waker);
    }

    /// Wakes the futures of `job`, or with `None` all.
    pub fn wake(&self, job: Option<JobId>) {
        if self.numbers.load(SeqCst) > 0 {
            let (first, last) = (job.unwrap_or(JobId(0)), job.unwrap_or(JobId(u64::MAX)));
            let wakers: Vec<_> =
                self.wakers.lock().range((first, 0)..=(last, u64::MAX)).map(|(_, waker)| waker.clone()).collect();
            wakers.into_iter().for_each(|waker| panics::contain("a waker", || waker.wake()));
        }
    }
}
