//! Runs one piece of work on several threads.

use std::num::NonZero;
use std::{panic, thread};

/// As much as a main thread has, so that an algorithm's step has the same room on each.
const STACK: usize = 8 << 20;

/// The cores that this process may use.
pub(crate) fn cores() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get)
}

/// Runs `own` on this thread, while `help` runs for each of `helpers` on a thread of its own. A helper that gets no
/// thread is left out, so `own` must be able to do all the work.
pub(crate) fn together<H: Send, T>(
    helpers: impl IntoIterator<Item = H>,
    help: impl Fn(H) + Sync,
    own: impl FnOnce() -> T,
) -> T {
    thread::scope(|scope| {
        let help = &help;
        let spawn = |helper| thread::Builder::new().stack_size(STACK).spawn_scoped(scope, move || help(helper));
        let others: Vec<_> = helpers.into_iter().flat_map(spawn).collect();
        let result = own();
        for other in others {
            other.join().unwrap_or_else(|cause| panic::resume_unwind(cause));
        }
        result
    })
}
