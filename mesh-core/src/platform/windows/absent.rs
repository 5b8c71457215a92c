//! What Unix must guard against, and Windows does not have: forks, signals that pick any thread, and Valgrind.

/// No process is a fork, so all are of one generation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Generation;

impl Generation {
    pub fn watch() {}

    #[inline]
    pub fn current() -> Generation {
        Generation
    }

    #[inline]
    pub fn is_current(self) -> bool {
        true
    }
}

/// Runs `body`. Ctrl-C gets a new thread here, so no thread of ours can take it from the host.
pub fn without_signals<T>(body: impl FnOnce() -> T) -> T {
    body()
}

/// Does nothing, since no leak checker here needs it.
#[inline]
pub fn anchor_main_thread() {}
