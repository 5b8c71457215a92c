//! How a store answers: through a callback, so that no thread has to wait for it.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use crate::mesh::error::Error;
use crate::mesh::sync::Signal;

type Callback<T> = Box<dyn FnOnce(Result<T, Error>) + Send>;

/// Takes the answer to one request. Dropping it answers [`Error::ShutDown`].
pub struct Reply<T>(Option<Callback<T>>);

impl<T> Reply<T> {
    /// `callback` must not block.
    pub fn new(callback: impl FnOnce(Result<T, Error>) + Send + 'static) -> Reply<T> {
        Reply(Some(Box::new(callback)))
    }

    /// Gives the answer. This may call the store, so the store must hold no lock.
    pub fn send(mut self, answer: Result<T, Error>) {
        if let Some(callback) = self.0.take() {
            callback(answer);
        }
    }
}

impl<T> Drop for Reply<T> {
    fn drop(&mut self) {
        if let Some(callback) = self.0.take() {
            callback(Err(Error::ShutDown));
        }
    }
}

struct Mailbox<T> {
    answer: Mutex<Option<Result<T, Error>>>,
    arrived: Signal,
}

/// The asker's end of a [`Reply`].
#[must_use]
pub struct Answer<T>(Arc<Mailbox<T>>);

impl<T: Send + 'static> Answer<T> {
    /// Has `request` made with a reply that leads here.
    pub fn to(request: impl FnOnce(Reply<T>)) -> Answer<T> {
        let mailbox = Arc::new(Mailbox { answer: Mutex::new(None), arrived: Signal::default() });
        let other_end = Arc::clone(&mailbox);
        request(Reply::new(move |answer| {
            *other_end.answer.lock() = Some(answer);
            other_end.arrived.notify();
        }));
        Answer(mailbox)
    }

    /// Blocks until it is there.
    pub fn wait(self) -> Result<T, Error> {
        let take = || self.0.answer.lock().take();
        take().unwrap_or_else(|| self.0.arrived.wait(take))
    }

    /// Resolves when it is there.
    pub async fn arrival(self) -> Result<T, Error> {
        self.0.arrived.until(|| self.0.answer.lock().take()).await
    }

    /// Blocks until it is there, or until it is no longer `wanted`, which is asked 50 times a second.
    pub(crate) fn wait_while(self, mut wanted: impl FnMut() -> bool) -> Result<T, Error> {
        loop {
            match self.0.arrived.wait_for(Duration::from_millis(20), || self.0.answer.lock().take()) {
                Some(answer) => return answer,
                None if wanted() => {}
                None => return Err(Error::ShutDown),
            }
        }
    }
}
