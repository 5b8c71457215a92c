//! Every thread of a mesh, so that shutdown can see each one gone or count it as abandoned.

use std::collections::HashMap;
use std::sync::Arc;
use std::thread::{self, JoinHandle, ThreadId};
use std::time::Duration;

use parking_lot::Mutex;

use super::error::Error;
use super::signal::Signal;
use super::sync::{AtomicBool, AtomicU64, Ordering};
use crate::panics;
use crate::platform::without_signals;

/// Whether a thread is in a user's code, from which it may never return.
#[derive(Default)]
pub(crate) struct Duty {
    /// 0 while it is in the mesh's own code. On a worker, the id of its job.
    task: AtomicU64,
    abandoned: AtomicBool,
}

impl Duty {
    /// A task that is not a job.
    pub const OTHER: u64 = u64::MAX;

    #[inline]
    pub fn perform<T>(&self, task: u64, body: impl FnOnce() -> T) -> T {
        self.task.store(task, Ordering::Relaxed);
        let value = body();
        self.task.store(0, Ordering::Relaxed);
        value
    }

    pub fn task(&self) -> u64 {
        self.task.load(Ordering::Relaxed)
    }

    pub fn abandon(&self) {
        self.abandoned.store(true, Ordering::SeqCst);
    }

    #[inline]
    pub fn is_abandoned(&self) -> bool {
        self.abandoned.load(Ordering::SeqCst)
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
        let roster = Arc::clone(self);
        let life = move || {
            if let Err(message) = panics::catch(body) {
                log::error!("a thread of the mesh panicked: {message}");
            }
            roster.sign_off();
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

    fn sign_off(&self) {
        let mut state = self.state.lock();
        let own = state.live.remove(&thread::current().id()).map(|(handle, _)| handle);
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

    /// Waits for all other threads to end, and abandons those that are in a user's code once `grace` has passed.
    pub fn wait_for_others(&self, grace: Duration) {
        let me = thread::current().id();
        let awaited = |id: &ThreadId, duty: &Duty| *id != me && !duty.is_abandoned();
        let none_left = || (!self.state.lock().live.iter().any(|(id, (_, duty))| awaited(id, duty))).then_some(());
        while self.ended.wait_for(grace.max(Duration::from_millis(1)), none_left).is_none() {
            let state = self.state.lock();
            let stuck = state.live.iter().filter(|(id, (_, duty))| awaited(id, duty) && duty.task() != 0);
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
