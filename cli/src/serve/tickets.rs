//! The jobs that nobody waits for, and their outcomes, under ids that cannot be guessed.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::Bytes;
use axum::http::StatusCode;
use parking_lot::Mutex;
use rootmesh_core::{Canceller, JobError, JobId, Ticket};
use tokio::sync::SetOnce;

use super::guard::unguessable;
use super::problem::Problem;

/// What a finished ticket costs besides its result or error, roughly.
const TICKET_BYTES: usize = 640;

pub struct Kept {
    pub id: String,
    pub outcome: SetOnce<Result<Bytes, Problem>>,
    pub canceller: Canceller,
    job: JobId,
}

/// Unfinished tickets are bounded by the mesh. Finished ones go when their time is up, or oldest first past the bytes.
pub struct Tickets {
    keep: Duration,
    max_bytes: usize,
    shelf: Mutex<Shelf>,
}

#[derive(Default)]
struct Shelf {
    by_id: HashMap<String, Arc<Kept>>,
    /// A repeated idempotency key gives the same job, which must get the same id.
    by_job: HashMap<JobId, Arc<Kept>>,
    /// Oldest first, each with the time of its outcome and its size.
    finished: VecDeque<(Arc<Kept>, Instant, usize)>,
    bytes: usize,
}

impl Tickets {
    pub fn new(keep: Duration, max_bytes: usize) -> Tickets {
        Tickets { keep, max_bytes, shelf: Mutex::default() }
    }

    /// Keeps the outcome of `ticket`'s job. `on_done` runs when it is there, unless the job was being kept already.
    pub fn keep(
        self: &Arc<Self>,
        ticket: Ticket,
        on_done: impl FnOnce(&Result<Vec<u8>, JobError>) + Send + 'static,
    ) -> Arc<Kept> {
        let (id, job) = (unguessable(), ticket.id());
        let mut shelf = self.shelf.lock();
        self.expire(&mut shelf, Instant::now());
        if let Some(first) = shelf.by_job.get(&job).cloned() {
            drop(shelf);
            ticket.on_done(drop);
            return first;
        }
        let kept = Arc::new(Kept { id: id.clone(), outcome: SetOnce::new(), canceller: ticket.canceller(), job });
        shelf.by_id.insert(id, Arc::clone(&kept));
        shelf.by_job.insert(job, Arc::clone(&kept));
        drop(shelf);
        let (tickets, finished) = (Arc::clone(self), Arc::clone(&kept));
        ticket.on_done(move |outcome| {
            on_done(&outcome);
            tickets.finish(finished, outcome);
        });
        kept
    }

    pub fn find(&self, id: &str) -> Result<Arc<Kept>, Problem> {
        self.find_at(id, Instant::now()).ok_or_else(|| {
            let Tickets { keep, max_bytes, .. } = self;
            let detail = format!("there is no such ticket; outcomes are kept for {keep:?}, within {max_bytes} bytes");
            Problem::new(StatusCode::NOT_FOUND, "unknown_ticket", detail)
        })
    }

    fn find_at(&self, id: &str, now: Instant) -> Option<Arc<Kept>> {
        let mut shelf = self.shelf.lock();
        self.expire(&mut shelf, now);
        shelf.by_id.get(id).cloned()
    }

    fn finish(&self, kept: Arc<Kept>, outcome: Result<Vec<u8>, JobError>) {
        let outcome = outcome.map(|result| Bytes::from(result.into_boxed_slice())).map_err(Problem::from);
        let size = TICKET_BYTES + outcome.as_ref().map_or_else(|problem| problem.detail.len(), Bytes::len);
        let mut shelf = self.shelf.lock();
        let now = Instant::now();
        let _ = kept.outcome.set(outcome);
        shelf.bytes += size;
        shelf.finished.push_back((kept, now, size));
        self.expire(&mut shelf, now);
    }

    fn expire(&self, shelf: &mut Shelf, now: Instant) {
        while let Some((kept, finished, size)) = shelf.finished.front()
            && (now.duration_since(*finished) >= self.keep || shelf.bytes > self.max_bytes)
        {
            shelf.by_id.remove(&kept.id);
            shelf.by_job.remove(&kept.job);
            shelf.bytes -= size;
            shelf.finished.pop_front();
        }
    }
}

#[cfg(test)]
mod tests {
    use rootmesh_core::Promise;

    use super::*;

    const HOUR: Duration = Duration::from_secs(3600);

    fn keep(tickets: &Arc<Tickets>, job: u64) -> (Promise, String) {
        let (promise, ticket) = Promise::new(JobId(job), || {});
        (promise, tickets.keep(ticket, |_| {}).id.clone())
    }

    #[test]
    fn a_ticket_is_kept_for_its_time_from_the_outcome_on() {
        let tickets = Arc::new(Tickets::new(HOUR, 1 << 20));
        let (promise, id) = keep(&tickets, 1);
        assert!(tickets.find_at(&id, Instant::now() + 2 * HOUR).is_some());
        promise.fulfil(Ok(vec![]));
        assert!(tickets.find_at(&id, Instant::now() + HOUR / 2).is_some());
        assert!(tickets.find_at(&id, Instant::now() + HOUR).is_none());
        assert!(tickets.shelf.lock().by_job.is_empty());
    }

    #[test]
    fn the_oldest_outcomes_go_early_when_memory_is_short() {
        let tickets = Arc::new(Tickets::new(HOUR, 25_000));
        let (_unfinished, waiting) = keep(&tickets, 0);
        let ids = [1, 2, 3].map(|job| {
            let (promise, id) = keep(&tickets, job);
            promise.fulfil(Ok(vec![0; 10_000]));
            id
        });
        assert_eq!(ids.map(|id| tickets.find(&id).is_ok()), [false, true, true]);
        assert!(tickets.find(&waiting).is_ok());
    }
}
