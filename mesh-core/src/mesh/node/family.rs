//! The jobs that a node's running jobs have submitted, so that they can end with their parents.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use crate::mesh::ids::JobId;
use crate::mesh::job::JobRef;

/// Below this length the list is never swept.
const SHORT: usize = 256;

/// The record of a child's ticket.
#[derive(Clone)]
pub(crate) struct Child {
    pub ticket: JobRef,
    /// Others may wait for such a job too.
    pub has_key: bool,
}

#[derive(Default)]
struct State {
    /// By parent, attempt and arrival. Nobody takes an entry out when its job ends: adding sweeps them.
    children: BTreeMap<(JobId, u32, u64), Child>,
    arrivals: u64,
    live_at_last_sweep: usize,
}

#[derive(Default)]
pub(crate) struct Family(Mutex<State>);

impl Family {
    pub fn add(&self, parent: JobId, attempt: u32, child: Child) {
        let state = &mut *self.0.lock();
        if state.children.len() > SHORT + 2 * state.live_at_last_sweep {
            state.children.retain(|_, child| !child.ticket.is_done());
            state.live_at_last_sweep = state.children.len();
        }
        state.arrivals += 1;
        state.children.insert((parent, attempt, state.arrivals), child);
    }

    /// Newest first, so that a child that is cancelled makes no room for a younger one.
    pub fn take(&self, parent: JobId, attempt: u32) -> Vec<Child> {
        let children = &mut self.0.lock().children;
        let keys: Vec<_> =
            children.range((parent, attempt, 0)..(parent, attempt + 1, 0)).map(|(&key, _)| key).collect();
        keys.iter().rev().filter_map(|key| children.remove(key)).collect()
    }

    /// The tickets that are still held.
    pub fn held(&self) -> Vec<JobRef> {
        let state = self.0.lock();
        state
            .children
            .values()
            .filter(|child| child.ticket.work.is_held())
            .map(|child| JobRef::clone(&child.ticket))
            .collect()
    }
}
