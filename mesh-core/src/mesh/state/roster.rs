//! Every thread of a mesh, so that shutdown can see each one gone or count it as abandoned.

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::Arc;
use std::thread::{self, JoinHandle, ThreadId};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::mesh::error::Error;
use crate::mesh::node::Duty;
use crate::mesh::sync::Signal;
use crate::panics;
use crate::platform::without_signals;

/// How long a destructor or callback is waited for. It is told of no cancellation, and may have data to save.
pub(crate) const CLEAN_UP_TIME: Duration = Duration::from_secs(2);

thread_local! {
    /// A thread's values are destroyed last to first, so this one, set first, outlasts those of users' code.
    static SIGN_OFF: Cell<Option<SignOff>> = const { Cell::new(None) };
}

struct SignOff(Arc<Roster>, ThreadId);

impl Drop for SignOff {
    fn drop(&mut self) {
        self.0.sign_off(self.1);
    }
}

#[derive(Default)]
struct State {
    live: HashMap<ThreadId, (JoinHandle<()>, Arc<Duty>)>,
    /// Each thread that ends joins the one that ended before it. So one handle stands for all that have ended.
    last_ended: Option<JoinHandle<()>>,
}

#[derive(Default)]
pub(crate) struct Roster {
    state: Mutex<State>,
    ended: Signal,
}

impl Roster {
    pub fn spawn(
        self: &Arc<Self>,
        name: String,
        stack_size: usize,
        duty: Arc<Duty>,
        body: impl FnOnce() + Send + 'static,
    ) -> Result<(), Error> {
        let (roster, own_duty) = (Arc::clone(self), Arc::clone(&duty));
        let life = move || {
            SIGN_OFF.set(Some(SignOff(roster, thread::current().id())));
            if let Err(message) = panics::catch(body) {
                log::error!("a thread of the mesh panicked: {message}");
            }
            own_duty.begin_clean_up();
        };
        // Holding the lock keeps the thread from signing off before it is on the list.
        let mut state = self.state.lock();
        match without_signals(|| thread::Builder::new().name(name).stack_size(stack_size).spawn(life)) {
            Ok(handle) => {
                state.live.insert(handle.thread().id(), (handle, duty));
                Ok(())
            }
            Err(cause) => {
                drop(state);
                self.join_ended(); // It frees a stack for the next try.
                Err(Error::ThreadRefused { cause: cause.to_string() })
            }
        }
    }

    fn sign_off(&self, id: ThreadId) {
        let mut state = self.state.lock();
        let own = state.live.remove(&id).map(|(handle, _)| handle);
        let previous = std::mem::replace(&mut state.last_ended, own);
        drop(state);
        self.ended.notify();
        previous.map(JoinHandle::join);
    }

    /// Waits until every thread that has signed off is really gone.
    pub fn join_ended(&self) {
        let last = self.state.lock().last_ended.take();
        last.map(JoinHandle::join);
    }

    /// The abandoned threads that are still running.
    pub fn abandoned(&self) -> usize {
        self.state.lock().live.values().filter(|(_, duty)| duty.is_abandoned()).count()
    }

    /// Waits for all other threads to end, and abandons those that are in a user's code once `grace` has passed, or
    /// for a clean-up [`CLEAN_UP_TIME`].
    pub fn wait_for_others(&self, grace: Duration) {
        let (me, began) = (thread::current().id(), Instant::now());
        let awaited = |id: &ThreadId, duty: &Duty| *id != me && !duty.is_abandoned();
        let none_left = || (!self.state.lock().live.iter().any(|(id, (_, duty))| awaited(id, duty))).then_some(());
        while self.ended.wait_for(grace.max(Duration::from_millis(1)), none_left).is_none() {
            let state = self.state.lock();
            let is_late = |task| task != 0 && (task != Duty::CLEAN_UP || began.elapsed() >= CLEAN_UP_TIME);
            let stuck = state.live.iter().filter(|(id, (_, duty))| awaited(id, duty) && is_late(duty.task()));
            stuck.for_each(|(_, (_, duty))| duty.abandon());
        }
        self.join_ended();
    }

    /// Waits until every thread but the abandoned ones has signed off and is gone.
    pub fn join_all(&self) {
        self.ended.wait(|| self.state.lock().live.values().all(|(_, duty)| duty.is_abandoned()).then_some(()));
        self.join_ended();
    }
}
