//! The jobs that a node's running jobs have submitted, so that they can end with their parents.
//!
//! A parent may drop its tickets as soon as it sees that it has lost its claim. So whoever stops it picks the children that
//! it holds, then takes the claim, then marks the attempt as stopped, all under this lock. A child that is added later
//! finds the mark.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use crate::mesh::ids::JobId;
use crate::mesh::job::JobRef;
use crate::mesh::sync::Mutex;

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

    /// Stops an attempt, if `take_claim` succeeds. Forgets its children then, and returns those that it held, newest first.
    pub fn stop(&self, parent: &JobRef, attempt: u32, take_claim: impl FnOnce() -> bool) -> Option<Vec<Child>> {
        let children = &mut self.0.lock().children;
        let (own, mut holds) = ((parent.id(), attempt, 0)..(parent.id(), attempt + 1, 0), holds());
        let picks: Vec<_> = children.range(own).rev().map(|(&key, child)| (key, holds(child))).collect();
        if !take_claim() {
            return None;
        }
        parent.work.marks().note_stopped(attempt);
        Some(picks.into_iter().filter_map(|(key, is_held)| children.remove(&key).filter(|_| is_held)).collect())
    }

    /// Whether an attempt that has lost its claim was stopped. It waits for whoever is stopping it.
    pub fn has_stopped(&self, parent: &JobRef, attempt: u32) -> bool {
        let _state = self.0.lock();
        parent.work.marks().was_stopped(attempt)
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
