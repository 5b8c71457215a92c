//! A limit on the processor time that a child's whole group may use for one job.
//!
//! The kernel's own limit counts one process over its whole life, which would end a healthy worker, and miss the
//! programs that a script starts. So we look, and the less often the further the limit is.

use std::time::{Duration, Instant};

use super::system::Group;

/// A job that is shorter than this costs no walk through the table of processes.
const SHORTEST_PAUSE: Duration = Duration::from_millis(50);

pub(super) struct Budget {
    limit: Duration,
    /// What the group had used before the job. For a worker it is read at the first look.
    before: Option<Duration>,
    next_look: Instant,
}

impl Budget {
    pub fn new(limit: Duration, counts_from_birth: bool) -> Budget {
        Budget {
            limit,
            before: counts_from_birth.then_some(Duration::ZERO),
            next_look: Instant::now() + SHORTEST_PAUSE,
        }
    }

    pub fn until_next_look(&self) -> Duration {
        self.next_look.saturating_duration_since(Instant::now())
    }

    pub fn is_overspent(&mut self, group: &Group) -> bool {
        if Instant::now() < self.next_look {
            return false;
        }
        let total = group.time();
        let Some(left) = self.limit.checked_sub(total.saturating_sub(*self.before.get_or_insert(total))) else {
            return true;
        };
        let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get() as u32);
        self.next_look = Instant::now() + (left / cores).clamp(SHORTEST_PAUSE, Duration::from_secs(1));
        false
    }
}
