//! Where a job's outcome waits for its ticket.

use std::mem;
use std::task::Waker;

use crate::mesh::error::JobError;
use crate::mesh::sync::{AtomicBool, AtomicU32, Latch, Ordering, Thread};
use crate::panics;

pub(crate) enum Waiter {
    Thread(Thread),
    Task(Waker),
    /// A waker that runs a C host's callback.
    Hook(Waker),
    /// A task that does not hold the ticket.
    Bystander(Waker),
}

impl Waiter {
    /// A ticket is polled by one task at a time, so a later waker stands in for an earlier one.
    fn is_same(&self, other: &Waiter) -> bool {
        match (self, other) {
            (Waiter::Thread(a), Waiter::Thread(b)) => a.id() == b.id(),
            (Waiter::Task(_), Waiter::Task(_)) => true,
            (Waiter::Bystander(a), Waiter::Bystander(b)) => a.will_wake(b),
            _ => false,
        }
    }
}

fn has_hook(waiters: &[Waiter]) -> bool {
    waiters.iter().any(|waiter| matches!(waiter, Waiter::Hook(_)))
}

#[inline(never)]
fn wake(waiters: Vec<Waiter>) {
    for waiter in waiters {
        match waiter {
            Waiter::Thread(thread) => thread.unpark(),
            Waiter::Task(waker) | Waiter::Hook(waker) | Waiter::Bystander(waker) => {
                panics::contain("a waker", || waker.wake())
            }
        }
    }
}

type Callback<T> = Box<dyn FnOnce(Result<T, JobError>) + Send>;

enum State<T> {
    Awaited(Vec<Waiter>),
    Callback(Callback<T>),
    Succeeded(T),
    Failed(Box<JobError>),
    /// The outcome has been taken, or the ticket dropped.
    Closed,
}

impl<T> State<T> {
    #[inline]
    fn into_outcome(self) -> Option<Result<T, JobError>> {
        match self {
            State::Succeeded(value) => Some(Ok(value)),
            State::Failed(error) => Some(Err(*error)),
            _ => None,
        }
    }
}

/// What has been done to a job, in the room that its slot has to spare.
#[derive(Default)]
pub(crate) struct Marks(AtomicU32);

impl Marks {
    /// The bits below it hold the last attempt that was stopped.
    const HAS_CANCELLER: u32 = 1 << 31;

    /// Someone besides the ticket can end the job from now on.
    pub fn note_canceller(&self) {
        self.0.fetch_or(Marks::HAS_CANCELLER, Ordering::SeqCst);
    }

    pub fn has_canceller(&self) -> bool {
        self.0.load(Ordering::SeqCst) & Marks::HAS_CANCELLER != 0
    }

    /// An attempt has been cancelled or has timed out, and so its children are to end.
    pub fn note_stopped(&self, attempt: u32) {
        let _ = self.0.fetch_update(Ordering::SeqCst, Ordering::SeqCst, |marks| {
            Some(marks.max(marks & Marks::HAS_CANCELLER | attempt))
        });
    }

    pub fn was_stopped(&self, attempt: u32) -> bool {
        self.0.load(Ordering::SeqCst) & !Marks::HAS_CANCELLER >= attempt
    }
}

pub(crate) struct Slot<T> {
    state: Latch<State<T>>,
    /// Lets a waiter spin without taking the lock.
    filled: AtomicBool,
    pub marks: Marks,
}

impl<T> Slot<T> {
    #[inline]
    pub fn new() -> Self {
        let (filled, marks) = Default::default();
        Slot { state: Latch::new(State::Awaited(Vec::new())), filled, marks }
    }

    #[inline]
    pub fn is_filled(&self) -> bool {
        self.filled.load(Ordering::Acquire)
    }

    /// Whether its ticket is held, and has been neither dropped nor given up for a callback.
    pub fn is_held(&self) -> bool {
        matches!(&*self.state.lock(), State::Awaited(waiters) if !has_hook(waiters))
    }

    pub fn is_closed(&self) -> bool {
        matches!(*self.state.lock(), State::Closed)
    }

    /// Called once, by whoever marked the job done. Gives back an error that there is no ticket left to hear.
    #[inline]
    pub fn fill(&self, outcome: Result<T, JobError>) -> Option<JobError> {
        self.hand_over(self.put(outcome, true)?)
    }

    /// To a callback, or to nobody.
    fn hand_over(&self, outcome: Result<T, JobError>) -> Option<JobError> {
        // No state leads back to `Awaited`.
        let mut state = self.state.lock();
        let before = mem::replace(&mut *state, State::Closed);
        self.filled.store(true, Ordering::Release);
        drop(state);
        match (before, outcome) {
            (State::Callback(callback), outcome) => panics::contain("a ticket's callback", || callback(outcome)),
            (_, Ok(value)) => panics::contain("a result's destructor", || drop(value)),
            (_, Err(error)) => return Some(error),
        }
        None
    }

    /// As [`Slot::fill`], but gives `outcome` back if a user's code would have to take it.
    pub fn offer(&self, outcome: Result<T, JobError>) -> Option<Result<T, JobError>> {
        self.put(outcome, false)
    }

    #[inline(always)]
    fn put(&self, outcome: Result<T, JobError>, runs_hooks: bool) -> Option<Result<T, JobError>> {
        let mut state = self.state.lock();
        let State::Awaited(waiters) = &mut *state else { return Some(outcome) };
        if !runs_hooks && has_hook(waiters) {
            return Some(outcome);
        }
        let waiters = mem::take(waiters);
        let filled = outcome.map_or_else(|error| State::Failed(Box::new(error)), State::Succeeded);
        // What it replaces is an empty list.
        mem::forget(mem::replace(&mut *state, filled));
        self.filled.store(true, Ordering::Release);
        drop(state);
        if waiters.capacity() > 0 {
            wake(waiters);
        }
        None
    }

    /// Has `waiter` woken by the outcome. Returns false if there is nothing left to wait for.
    pub fn enlist(&self, waiter: Waiter) -> bool {
        let mut state = self.state.lock();
        let State::Awaited(waiters) = &mut *state else { return false };
        let earlier = waiters.iter().position(|other| other.is_same(&waiter)).map(|at| waiters.swap_remove(at));
        waiters.push(waiter);
        drop(state);
        drop(earlier);
        true
    }

    /// Takes the outcome if it is there. None is kept from now on.
    #[inline]
    pub fn close(&self) -> Option<Result<T, JobError>> {
        let before = mem::replace(&mut *self.state.lock(), State::Closed);
        before.into_outcome()
    }

    /// As [`Slot::close`] if there is a result, and otherwise does nothing.
    #[inline]
    pub fn take_result(&self) -> Option<T> {
        let mut state = self.is_filled().then(|| self.state.lock())?;
        match mem::replace(&mut *state, State::Closed) {
            State::Succeeded(result) => Some(result),
            other => {
                *state = other;
                None
            }
        }
    }

    /// Gives the outcome to `callback`: at once if it is there.
    pub fn call_back(&self, callback: Callback<T>) {
        let mut state = self.state.lock();
        if matches!(*state, State::Awaited(_)) {
            *state = State::Callback(callback);
            return;
        }
        drop(state);
        // Its ticket may have been awaited already, and the callback must still run.
        let outcome = self.close().unwrap_or(Err(JobError::Taken));
        panics::contain("a ticket's callback", || callback(outcome));
    }
}
