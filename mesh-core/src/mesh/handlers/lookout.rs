//! Keeps a thread awake while it waits for a lone job on a worker process.
//!
//! Such a job can be over in less time than it takes to wake a thread. And a thread that sees the outcome at once submits its
//! next job before the worker has fallen asleep, which saves that wake-up too. The lookout only looks: if the job takes
//! longer, the thread sleeps and is woken as any other.

use std::time::Instant;

use parking_lot::Mutex;

use crate::mesh::sync;

/// At worst, one wait in two to the power of this is spent looking in vain.
const MAX_DOUBT: u32 = 10;

/// How looking has paid. It does not for slow jobs, nor where it keeps the child or the worker from a core.
#[derive(Default)]
struct Record {
    doubt: u32,
    /// The waits that go without, before the next try.
    rest: u32,
}

impl Record {
    fn try_if_due(&mut self, look: impl FnOnce() -> bool) -> bool {
        if self.rest > 0 {
            self.rest -= 1;
            return false;
        }
        let has_paid = look();
        if has_paid {
            self.doubt = self.doubt.saturating_sub(1);
        } else {
            self.doubt = (self.doubt + 2).min(MAX_DOUBT);
            self.rest = (1 << self.doubt) - 1;
        }
        has_paid
    }
}

/// One thread at a time keeps it, and nobody waits for its lock.
#[derive(Default)]
pub(crate) struct Lookout(Mutex<Record>);

impl Lookout {
    /// Spins for [`sync::LOOKOUT`] at most, and returns whether it saw the job done.
    pub fn keep(&self, is_done: impl Fn() -> bool) -> bool {
        let look = || {
            let began = Instant::now();
            while !is_done() {
                if began.elapsed() >= sync::LOOKOUT {
                    return false;
                }
                sync::spin_loop();
            }
            true
        };
        self.0.try_lock().is_some_and(|mut record| record.try_if_due(look))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn looks_in(waits: usize, record: &mut Record, pays: bool) -> usize {
        let mut looks = 0;
        for _ in 0..waits {
            record.try_if_due(|| {
                looks += 1;
                pays
            });
        }
        looks
    }

    #[test]
    fn slow_jobs_are_seldom_looked_out_for_and_quick_ones_after_them_always() {
        let mut record = Record::default();
        assert_eq!(looks_in(4 + 16 + 64 + 256, &mut record, false), 4);
        assert_eq!(looks_in(10 * 1024, &mut record, false), 10);
        assert_eq!(looks_in(100, &mut record, true), 100);
        assert_eq!(looks_in(5, &mut record, false), 2, "old misses still count");
    }
}
