//! A lock for the few instructions of a push, a pop or a count.

use std::thread;
use std::time::Duration;

use spin::mutex::{SpinMutex, SpinMutexGuard};

/// Unlocking is a plain store, where a mutex needs a second atomic operation to look for sleepers. A job passes through
/// five of these. Nothing that blocks may be done under one.
#[derive(Default)]
pub(crate) struct Latch<T>(SpinMutex<T>);

impl<T> Latch<T> {
    #[inline]
    pub fn new(value: T) -> Self {
        Latch(SpinMutex::new(value))
    }

    #[inline]
    pub fn lock(&self) -> SpinMutexGuard<'_, T> {
        self.0.try_lock().unwrap_or_else(|| self.contend())
    }

    /// A holder that outlasts the spinning has lost its core. Sleeping gives it one, whatever its priority.
    #[cold]
    fn contend(&self) -> SpinMutexGuard<'_, T> {
        let mut round = 0u32;
        loop {
            match round {
                0..6 => (0..1 << round).for_each(|_| std::hint::spin_loop()),
                6..10 => thread::yield_now(),
                _ => thread::sleep(Duration::from_micros(u64::from(round.min(1000)))),
            }
            round = round.saturating_add(1);
            if let Some(guard) = (!self.0.is_locked()).then(|| self.0.try_lock()).flatten() {
                return guard;
            }
        }
    }
}
