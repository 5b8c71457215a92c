//! Waiting for a condition, by blocking or in a future.

use std::time::{Duration, Instant};

use event_listener::{Event, Listener};

/// Wakes those who wait for some state to change. The state itself lives elsewhere.
#[derive(Debug, Default)]
pub(crate) struct Signal(Event);

impl Signal {
    /// Call after the state has changed.
    pub fn notify(&self) {
        self.0.notify(usize::MAX);
    }

    /// Blocks until `check` gives a value. A time-out too long to reckon with, such as `Duration::MAX`, never passes.
    pub fn wait_for<T>(&self, timeout: Duration, mut check: impl FnMut() -> Option<T>) -> Option<T> {
        let deadline = Instant::now().checked_add(timeout);
        loop {
            let listener = self.0.listen();
            if let Some(value) = check() {
                return Some(value);
            }
            match deadline {
                Some(deadline) => listener.wait_deadline(deadline)?,
                None => listener.wait(),
            }
        }
    }

    /// Blocks until `check` gives a value.
    pub fn wait<T>(&self, mut check: impl FnMut() -> Option<T>) -> T {
        loop {
            if let Some(value) = self.wait_for(Duration::MAX, &mut check) {
                return value;
            }
        }
    }

    /// Resolves once `check` gives a value.
    pub async fn until<T>(&self, mut check: impl FnMut() -> Option<T>) -> T {
        loop {
            let listener = self.0.listen();
            if let Some(value) = check() {
                return value;
            }
            listener.await;
        }
    }
}
