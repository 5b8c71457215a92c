//! An attempt that a future has taken over from its worker, and that the host's runtime runs.
//!
//! The attempt keeps its claim, its node and its place under a cap. So it ends as any other does: by its result, or by a
//! cancellation, a time limit or its node's death, each of which drops the future.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::task::Poll;
use std::time::Duration;

use super::attempt;
use super::here::Here;
use super::running::{Running, Vigil};
use super::{routing, witness};
use crate::mesh::error::JobError;
use crate::mesh::handlers::too_large;
use crate::mesh::job::{Advice, Heritage, Job, TaskError};
use crate::mesh::state::{Alarm, Moment};
use crate::panics;

type End = Result<Vec<u8>, Box<(JobError, Advice)>>;

/// Dropping it ends the attempt.
struct Flight {
    run: Arc<Running>,
    has_place: bool,
    overrun: Option<Moment>,
    end: Option<End>,
}

/// Hands the attempt of `job`, which is `run`, to a future. The caller must return at once, with any error.
///
/// Even `begin` is called on the runtime, which it may need. So too the future is built in its place, and takes its room once.
pub(crate) fn take_off<T: 'static, F: Future<Output = Result<T, TaskError>> + Send + 'static>(
    job: &Job<'_>,
    here: &Here,
    run: Arc<Running>,
    begin: impl FnOnce() -> F + Send + 'static,
    encode: impl Fn(&T) -> Result<Vec<u8>, TaskError> + Send + 'static,
) {
    let shared = &*here.shared;
    job.run.is_detached.store(true, SeqCst);
    witness::detached(shared, &run.job, run.claim);
    run.node.flights.fetch_add(1, SeqCst);
    let overrun = attempt::set_timeout(shared, &run.job, run.claim);
    let mut flight = Flight { run, has_place: here.place.take().is_some(), overrun, end: None };
    let flying = Box::pin(async move {
        flight.end = {
            let future = pin!(async move {
                let output = begin().await?;
                encode(&output)
            });
            fly(&flight.run, future).await
        };
        drop(flight);
    });
    if let Some(spawn) = &shared.spawner {
        spawn(flying);
    }
}

/// `None` if the attempt was stopped.
async fn fly(run: &Running, mut future: Pin<&mut impl Future<Output = Result<Vec<u8>, TaskError>>>) -> Option<End> {
    let mut vigil = Vigil::new(run);
    poll_fn(|context| {
        if run.is_cancelled() {
            return Poll::Ready(None);
        }
        match panics::catch(|| Heritage::within(run.job.heritage(), || future.as_mut().poll(context))) {
            Ok(Poll::Pending) => vigil.poll_cancelled(context).map(|()| None),
            Ok(Poll::Ready(result)) => Poll::Ready(Some(result.map_err(|error| error.into_parts().into()))),
            Err(message) => Poll::Ready(Some(Err((attempt::panicked(run.claim, &message), Advice::NONE).into()))),
        }
    })
    .await
}

impl Drop for Flight {
    fn drop(&mut self) {
        let Running { shared, node, job, claim, .. } = &*self.run;
        if !shared.generation.is_current() {
            return;
        }
        self.overrun.into_iter().for_each(|due| shared.timer.unset(due, Alarm::Overrun(job.id(), *claim)));
        let limit = shared.settings.max_payload;
        let dropped =
            || JobError::crashed(claim.attempt(), "its future was dropped unfinished; has the runtime stopped?");
        match self.end.take().unwrap_or_else(|| Err((dropped(), Advice::NONE).into())) {
            Ok(result) if result.len() > limit => {
                attempt::give_up(shared, &node.life, job, *claim, too_large(limit), Advice::Never)
            }
            Ok(result) if attempt::commit(shared, &node.life, job, *claim) => job.work.succeed(result),
            Ok(_) => {}
            Err(failure) => attempt::give_up(shared, &node.life, job, *claim, failure.0, failure.1),
        }
        // Only a context that has outlived the future can still be waiting.
        if Arc::strong_count(&self.run) > 1 {
            node.stops.wake(Some(job.id()));
        }
        witness::landed(shared, job, *claim);
        if let Some(cap) = shared.handlers.get(job.handler).cap.as_ref().filter(|_| self.has_place) {
            routing::route_each(shared, cap.leave((job.id(), *claim)).into_iter().collect());
        }
        if node.flights.fetch_sub(1, SeqCst) == 1 && node.has_left() {
            shared.timer.set_after(Duration::ZERO, Alarm::Depart(node.holder()), None);
        }
    }
}
