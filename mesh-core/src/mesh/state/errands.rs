//! The users' code that the timer's or a store's thread would otherwise run: callbacks, the failure hook and destructors.
//!
//! Errands run one after another on a courier's thread. When one has taken too long, another courier goes on with the
//! rest, so code that blocks holds up nothing but itself.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

pub(crate) type Errand = Box<dyn FnOnce() + Send>;

/// How long the next errand waits for the one before it.
const PATIENCE: Duration = Duration::from_millis(10);
/// How long a courier stays for more.
const LINGER: Duration = Duration::from_secs(1);
/// Errands that may block at once before the rest wait for them.
const MOST_COURIERS: usize = 256;

#[derive(Default)]
struct State {
    queue: VecDeque<Errand>,
    couriers: usize,
    busy: usize,
    /// When the latest errand began, until it ends.
    latest: Option<Instant>,
    closed: bool,
}

impl State {
    /// Counts another courier if one is needed. The caller must start it.
    fn enlists(&mut self) -> bool {
        let needed = !self.queue.is_empty() && self.busy == self.couriers && self.couriers < MOST_COURIERS;
        self.couriers += usize::from(needed);
        needed
    }
}

#[derive(Default)]
pub(crate) struct Errands {
    state: Mutex<State>,
    changed: Condvar,
}

impl Errands {
    /// Returns whether the caller must start a courier.
    pub fn push(&self, errand: Errand) -> bool {
        let mut state = self.state.lock();
        state.queue.push_back(errand);
        if state.queue.len() == 1 {
            self.changed.notify_all();
        }
        state.enlists()
    }

    /// A courier's whole work. It calls `enlist` when another must be started.
    pub fn serve(&self, run: impl Fn(Errand), enlist: impl Fn()) {
        let mut state = self.state.lock();
        loop {
            if state.queue.is_empty() {
                self.changed.notify_all();
                if state.closed || (self.wait_for_errands(&mut state) && state.queue.is_empty()) {
                    state.couriers -= 1;
                    return;
                }
            } else if let Some(due) = state.latest.map(|began| began + PATIENCE).filter(|&due| Instant::now() < due) {
                self.changed.wait_until(&mut state, due);
            } else if let Some(errand) = state.queue.pop_front() {
                let began = Some(Instant::now());
                (state.latest, state.busy) = (began, state.busy + 1);
                let enlists = state.enlists();
                MutexGuard::unlocked(&mut state, || {
                    if enlists {
                        enlist();
                    }
                    run(errand);
                });
                state.busy -= 1;
                state.latest = state.latest.filter(|_| state.latest != began);
            }
        }
    }

    /// Returns whether none came in time.
    fn wait_for_errands(&self, state: &mut MutexGuard<'_, State>) -> bool {
        self.changed.wait_while_for(state, |state| state.queue.is_empty() && !state.closed, LINGER).timed_out()
    }

    /// For a courier that could not be started. Gives back the errands, if no other is left to run them.
    pub fn handle_refusal(&self) -> VecDeque<Errand> {
        let mut state = self.state.lock();
        state.couriers -= 1;
        if state.couriers == 0 { std::mem::take(&mut state.queue) } else { VecDeque::new() }
    }

    /// Lets the couriers go, and waits until every errand has begun, for `timeout` at most.
    pub fn close(&self, timeout: Duration) {
        let mut state = self.state.lock();
        state.closed = true;
        self.changed.notify_all();
        self.changed.wait_while_for(&mut state, |state| !state.queue.is_empty(), timeout);
    }
}
