//! Keeps a thread awake while it waits for a lone job on a worker process.
//!
//! Such a job can be over in less time than it takes to wake a thread. And a thread that sees the outcome at once submits its
//! next job before the worker has fallen asleep, which saves that wake-up too. The lookout only looks: if the job takes
//! longer, the thread sleeps and is woken as any other.
//!
//! It yields where other waits spin, since the worker or the child often needs this very core. On a busy host a yield can
//! lose a whole time slice, and the longest rest follows that.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::mesh::sync::{self, LOOKOUT};

/// At worst, one wait in two to the power of this is spent looking in vain.
const MAX_DOUBT: u32 = 10;
/// A look that takes this long has lost its core to other work.
const SLICE: Duration = LOOKOUT.saturating_mul(8);

/// How looking has paid.
#[derive(Default)]
struct Record {
    doubt: u32,
    /// The waits that go without, before the next look.
    rest: u32,
}

impl Record {
    /// `look` returns how long it took.
    fn look_if_due(&mut self, look: impl FnOnce() -> Duration) {
        if self.rest > 0 {
            self.rest -= 1;
            return;
        }
        let took = look();
        if took < LOOKOUT {
            self.doubt = self.doubt.saturating_sub(1);
        } else {
            self.doubt = if took < SLICE { (self.doubt + 2).min(MAX_DOUBT) } else { MAX_DOUBT };
            self.rest = (1 << self.doubt) - 1;
        }
    }
}

/// One thread at a time keeps it, and nobody waits for its lock.
#[derive(Default)]
pub(crate) struct Lookout(Mutex<Record>);

impl Lookout {
    /// Looks until [`LOOKOUT`] has passed at most, and returns whether the job is done.
    pub fn keep(&self, is_done: impl Fn() -> bool) -> bool {
        if let Some(mut record) = self.0.try_lock() {
            record.look_if_due(|| {
                let began = Instant::now();
                while !is_done() && began.elapsed() < LOOKOUT {
                    sync::yield_now();
                }
                began.elapsed()
            });
        }
        is_done()
    }
}

#[cfg(all(test, not(feature = "model-check")))]
mod tests {
    use super::*;

    fn looks_in(waits: usize, record: &mut Record, each_takes: Duration) -> usize {
        let mut looks = 0;
        for _ in 0..waits {
            record.look_if_due(|| {
                looks += 1;
                each_takes
            });
        }
        looks
    }

    #[test]
    fn slow_jobs_are_seldom_looked_out_for_and_quick_ones_after_them_always() {
        let mut record = Record::default();
        assert_eq!(looks_in(4 + 16 + 64 + 256, &mut record, LOOKOUT), 4);
        assert_eq!(looks_in(10 * 1024, &mut record, LOOKOUT), 10);
        assert_eq!(looks_in(100, &mut record, LOOKOUT / 2), 100);
        assert_eq!(looks_in(5, &mut record, LOOKOUT), 2, "old misses still count");
    }

    #[test]
    fn one_lost_time_slice_brings_the_longest_rest() {
        assert_eq!(looks_in(1024, &mut Record::default(), SLICE), 1);
    }
}
