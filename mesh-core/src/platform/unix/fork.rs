//! Tells a forked child, which has none of its parent's threads, from the parent.

use std::sync::Once;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

static FORKS: AtomicU8 = AtomicU8::new(0);

extern "C" fn count_fork() {
    FORKS.fetch_add(1, Relaxed);
}

/// How many forks lie between the first process and this one. Reading it costs one load, where asking for the process
/// id would cost more than a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Generation(u8);

impl Generation {
    /// Starts counting forks. Call it before any thread of a mesh starts.
    pub fn watch() {
        static WATCHING: Once = Once::new();
        // SAFETY: the handler only adds to an atomic, which is allowed between `fork` and `exec`. The C library drops
        // the registration if this code is ever unloaded.
        WATCHING.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(count_fork)) });
    }

    #[inline]
    pub fn current() -> Generation {
        Generation(FORKS.load(Relaxed))
    }

    #[inline]
    pub fn is_current(self) -> bool {
        self == Generation::current()
    }
}
