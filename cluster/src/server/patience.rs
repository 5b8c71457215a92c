//! Asks again after a failure that may pass.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::replies::Failure;
use super::requests::Server;

const WARN_EVERY: Duration = Duration::from_secs(5);

impl Server {
    /// Repeats `attempt` while its failure may pass, for `server_timeout` at most.
    pub fn patiently<T, F>(&self, attempt: impl FnMut() -> F) -> impl Future<Output = Result<T, Failure>>
    where
        F: Future<Output = Result<T, Failure>>,
    {
        self.patiently_since(Instant::now(), attempt)
    }

    pub async fn patiently_since<T, F>(&self, start: Instant, mut attempt: impl FnMut() -> F) -> Result<T, Failure>
    where
        F: Future<Output = Result<T, Failure>>,
    {
        let mut pause = Pause::default();
        loop {
            match attempt().await {
                Err(failure) if failure.may_pass() && start.elapsed() < self.patience => pause.take().await,
                answer => return answer,
            }
        }
    }

    /// Repeats `attempt` until it succeeds.
    pub async fn insist<T, F>(&self, action: &str, mut attempt: impl FnMut() -> F) -> T
    where
        F: Future<Output = Result<T, Failure>>,
    {
        let mut pause = Pause::default();
        loop {
            match attempt().await {
                Ok(value) => return value,
                Err(failure) => self.warn(action, &failure),
            }
            pause.take().await;
        }
    }

    /// An outage fails every request, so only one is logged every few seconds.
    pub fn warn(&self, action: &str, failure: &Failure) {
        let mut last = self.last_warning.lock();
        if last.is_none_or(|last| last.elapsed() >= WARN_EVERY) {
            *last = Some(Instant::now());
            log::warn!("the NATS server could not {action}, and will be asked again: {failure}");
        }
    }
}

/// Pauses that double from 10 ms to 640 ms, each cut by a random part so that processes fall out of step.
#[derive(Default)]
struct Pause(u32);

impl Pause {
    async fn take(&mut self) {
        Box::pin(sleep(Duration::from_millis(10 << self.0).mul_f64(0.5 + fastrand::f64() / 2.0))).await;
        self.0 = (self.0 + 1).min(6);
    }
}
