//! A leadership that is decided outside the mesh, such as a cluster's. It takes the place of the roots' leadership for
//! leader tasks and for fencing.

use std::any::Any;
use std::sync::{Arc, OnceLock, Weak};
use std::time::Instant;

use parking_lot::Mutex;

use super::term::Term;
use crate::mesh::ids::Epoch;
use crate::mesh::sync::Signal;

#[derive(Default)]
struct State {
    latest: Epoch,
    term: Option<Term>,
    closed: bool,
}

#[derive(Default)]
pub(crate) struct Mandate {
    state: Mutex<State>,
    /// Whoever decides, for the mesh's threads to find.
    pub grantor: OnceLock<Weak<dyn Any + Send + Sync>>,
}

impl Mandate {
    /// Jobs with a lower fence than this are refused. A term's own epoch is spent the moment that the term ends, as the
    /// news of its successor may be long in coming.
    pub fn epoch(&self) -> Epoch {
        let state = self.state.lock();
        let spent = state.term.as_ref().filter(|term| term.has_ended());
        spent.map_or(state.latest, |term| state.latest.max(Epoch(term.epoch().0.saturating_add(1))))
    }

    pub fn handle_epoch(&self, epoch: Epoch) {
        let mut state = self.state.lock();
        state.term.iter().filter(|term| term.epoch() < epoch).for_each(Term::end);
        state.latest = state.latest.max(epoch);
    }

    /// `None` if the mesh is shutting down, or if `epoch` is not the newest.
    pub fn begin(&self, epoch: Epoch, until: Instant, changed: &Arc<Signal>) -> Option<Term> {
        let mut state = self.state.lock();
        if state.closed || epoch <= state.latest {
            return None;
        }
        state.term.iter().for_each(Term::end);
        state.latest = epoch;
        state.term = Some(Term::leased(epoch, until, Arc::clone(changed)));
        state.term.clone()
    }

    pub fn close(&self) {
        let mut state = self.state.lock();
        state.closed = true;
        state.term.iter().for_each(Term::end);
    }

    pub fn is_closed(&self) -> bool {
        self.state.lock().closed
    }
}
