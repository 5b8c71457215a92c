//! A leadership that is decided outside the mesh, by its store. It takes the place of the roots' leadership for
//! leader tasks and for fencing.

use std::sync::Arc;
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
    /// Each run of a leader task holds a clone.
    pub tasks: Arc<()>,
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

    /// `None` if the mesh is shutting down, or if `epoch` is not the newest or has had its term.
    pub fn begin(&self, epoch: Epoch, until: Instant, changed: &Arc<Signal>) -> Option<Term> {
        let mut state = self.state.lock();
        if state.closed || epoch < state.latest || state.term.as_ref().is_some_and(|term| term.epoch() == epoch) {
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

    pub fn runs_tasks(&self) -> bool {
        Arc::strong_count(&self.tasks) > 1
    }

    pub fn is_closed(&self) -> bool {
        self.state.lock().closed
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn begin(mandate: &Mandate, epoch: u64, seconds: u64) -> Option<Term> {
        mandate.begin(Epoch(epoch), Instant::now() + Duration::from_secs(seconds), &Arc::default())
    }

    #[test]
    fn news_of_a_later_epoch_ends_the_term_and_allows_no_earlier_one() {
        let mandate = Mandate::default();
        let term = begin(&mandate, 7, 600).unwrap();
        assert_eq!((mandate.epoch(), term.has_ended()), (Epoch(7), false));
        mandate.handle_epoch(Epoch(9));
        assert_eq!((mandate.epoch(), term.has_ended()), (Epoch(9), true));
        assert!(begin(&mandate, 8, 600).is_none());
    }

    #[test]
    fn a_term_past_its_time_has_ended_for_good_and_its_epoch_is_spent() {
        let mandate = Mandate::default();
        let term = begin(&mandate, 3, 0).unwrap();
        term.extend(Instant::now() + Duration::from_secs(600));
        assert_eq!((mandate.epoch(), term.has_ended()), (Epoch(4), true));
        assert!(begin(&mandate, 3, 600).is_none());
    }

    #[test]
    fn closing_ends_the_term_and_allows_no_other() {
        let mandate = Mandate::default();
        let term = begin(&mandate, 1, 600).unwrap();
        mandate.close();
        assert!(term.has_ended());
        assert!(begin(&mandate, 2, 600).is_none());
    }
}
