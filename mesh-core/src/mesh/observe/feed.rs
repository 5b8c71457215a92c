//! Carries events to listeners. Each has a buffer of its own, so none can hold the mesh up.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;

use crate::mesh::sync::Signal;
use crate::platform::Generation;

#[derive(Debug)]
struct Buffer<T> {
    events: VecDeque<T>,
    missed: u64,
    ended: bool,
}

#[derive(Debug)]
struct Subscription<T> {
    buffer: Mutex<Buffer<T>>,
    capacity: usize,
    arrived: Signal,
}

/// An event, or the number of those that were dropped in its place.
type Next<T> = Result<T, u64>;

/// A listener's end.
#[derive(Debug)]
pub(crate) struct Tap<T> {
    subscription: Arc<Subscription<T>>,
    generation: Generation,
}

impl<T> Tap<T> {
    fn new(capacity: usize, first: Option<T>, ended: bool) -> Tap<T> {
        let buffer = Mutex::new(Buffer { events: first.into_iter().collect(), missed: 0, ended });
        let subscription = Arc::new(Subscription { buffer, capacity, arrived: Signal::default() });
        Tap { subscription, generation: Generation::current() }
    }

    pub fn ended() -> Tap<T> {
        Tap::new(0, None, true)
    }

    pub fn next_within(&self, timeout: Duration) -> Option<Next<T>> {
        self.generation.is_current().then(|| self.subscription.arrived.wait_for(timeout, || self.poll()))??
    }

    pub async fn next_async(&self) -> Option<Next<T>> {
        self.generation.is_current().then_some(())?;
        self.subscription.arrived.until(|| self.poll()).await
    }

    /// How many were missed, and all that have come since.
    pub fn take_all(&self) -> (u64, VecDeque<T>) {
        let mut buffer = self.subscription.buffer.lock();
        (std::mem::take(&mut buffer.missed), std::mem::take(&mut buffer.events))
    }

    pub fn has_ended(&self) -> bool {
        let drained = |buffer: &Buffer<T>| buffer.ended && buffer.events.is_empty();
        !self.generation.is_current() || drained(&self.subscription.buffer.lock())
    }

    fn poll(&self) -> Option<Option<Next<T>>> {
        let mut buffer = self.subscription.buffer.lock();
        if buffer.missed > 0 {
            return Some(Some(Err(std::mem::take(&mut buffer.missed))));
        }
        buffer.events.pop_front().map(|event| Some(Ok(event))).or(buffer.ended.then_some(None))
    }
}

/// The mesh's end of every stream; `None` once it has shut down.
pub(super) struct Feed<T>(Mutex<Option<Vec<Weak<Subscription<T>>>>>);

impl<T: Clone> Feed<T> {
    pub fn new() -> Feed<T> {
        Feed(Mutex::new(Some(Vec::new())))
    }

    /// The listener may fall behind by `capacity` events.
    pub fn subscribe(&self, capacity: usize, first: Option<T>) -> Tap<T> {
        let mut listeners = self.0.lock();
        let Some(listeners) = listeners.as_mut() else { return Tap::ended() };
        let tap = Tap::new(capacity, first, false);
        listeners.retain(|listener| listener.strong_count() > 0);
        listeners.push(Arc::downgrade(&tap.subscription));
        tap
    }

    /// If nobody listens, `unheard` runs before anybody can begin to.
    pub fn emit(&self, event: &T, unheard: impl FnOnce()) {
        let (listeners, mut is_heard) = (self.0.lock(), false);
        for subscription in listeners.iter().flatten().filter_map(Weak::upgrade) {
            let mut buffer = subscription.buffer.lock();
            if buffer.events.len() == subscription.capacity {
                buffer.events.pop_front();
                buffer.missed += 1;
            }
            buffer.events.push_back(event.clone());
            drop(buffer);
            subscription.arrived.notify();
            is_heard = true;
        }
        if !is_heard {
            unheard();
        }
    }

    pub fn end(&self) {
        for subscription in self.0.lock().take().iter().flatten().filter_map(Weak::upgrade) {
            subscription.buffer.lock().ended = true;
            subscription.arrived.notify();
        }
    }
}
