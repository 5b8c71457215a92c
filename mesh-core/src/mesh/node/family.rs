//! The jobs that a node's running jobs have submitted, so that they can end with their parents.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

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
    /// For a step, the tickets that were given to it.
    pub inputs: Vec<JobRef>,
}

#[derive(Default)]
struct State {
    /// By parent, attempt and arrival. Nobody takes an entry out when its ticket is used up: adding sweeps them.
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
            let (children, mut holds) = (std::mem::take(&mut state.children).into_iter(), holds());
            state.children = children.rev().filter(|(_, child)| holds(child) && !child.ticket.is_done()).collect();
            state.live_at_last_sweep = state.children.len();
        }
        state.arrivals += 1;
        state.children.insert((parent, attempt, state.arrivals), child);
    }

    /// Forgets an attempt's children, and returns those that it holds.
    pub fn take_held(&self, parent: JobId, attempt: u32) -> Vec<Child> {
        let children = &mut self.0.lock().children;
        let keys: Vec<_> =
            children.range((parent, attempt, 0)..(parent, attempt + 1, 0)).map(|(&key, _)| key).collect();
        let mut holds = holds();
        keys.iter().rev().filter_map(|key| children.remove(key)).filter(|child| holds(child)).collect()
    }

    /// The tickets that any attempt holds.
    pub fn held(&self) -> Vec<JobRef> {
        let (state, mut holds) = (self.0.lock(), holds());
        state.children.values().rev().filter(|child| holds(child)).map(|child| JobRef::clone(&child.ticket)).collect()
    }
}

/// Whether a child's ticket is held, by its parent or through a step. Ask newest first: a step is younger than its inputs.
fn holds() -> impl FnMut(&Child) -> bool {
    let (address, mut given) = (|ticket: &JobRef| Arc::as_ptr(ticket).addr(), HashSet::new());
    move |child| {
        let is_held = child.ticket.work.is_held() || given.contains(&address(&child.ticket));
        given.extend(child.inputs.iter().filter(|_| is_held).map(address));
        is_held
    }
}
