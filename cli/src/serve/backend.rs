//! The mesh behind the server: its start, its health and its stop.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

use rootmesh_core::{Builder, Error, JobError, JobId, JobOptions, Mesh, Ticket};
use tokio::sync::watch;

use super::handlers::NamedHandler;
use super::problem::Problem;

pub struct Backend {
    pub mesh: Mesh,
    stopping: AtomicBool,
    /// Each [`Visit`] holds a receiver.
    visits: watch::Sender<()>,
}

/// A request that has submitted a job and is not answered yet. A stop waits for it.
pub struct Visit {
    _counted: watch::Receiver<()>,
}

/// The cause may quote a client, who must not forge lines of the log.
pub fn log_failure(job: JobId, handler: &str, error: &JobError) {
    log::warn!("job {job} of {handler} failed: {:?}", error.to_string());
}

impl Backend {
    pub fn start(builder: Builder, handlers: Vec<NamedHandler>) -> Result<Backend, Error> {
        let mut builder = builder.measure_latency(true).on_failure(log_failure);
        for NamedHandler { name, handler, schedule } in handlers {
            if let Some(schedule) = schedule {
                builder = builder.schedule(&name, schedule);
            }
            builder = builder.add_handler(name, handler);
        }
        Ok(Backend { mesh: builder.start()?, stopping: AtomicBool::new(false), visits: watch::Sender::new(()) })
    }

    /// Never waits for room. A job that is detached or has a key is kept, and has a receipt.
    pub async fn submit(
        &self,
        handler: &str,
        payload: Vec<u8>,
        mut options: JobOptions,
        is_detached: bool,
    ) -> Result<(Ticket, Option<String>, Visit), Problem> {
        // In this order, a stop either is seen here or sees the visit.
        let visit = Visit { _counted: self.visits.subscribe() };
        self.check_not_stopping()?;
        let key = options.key.take();
        let mesh = if options == JobOptions::new() { &self.mesh } else { &self.mesh.with(options) };
        let (ticket, receipt) = mesh.offer(handler, payload, key.as_deref(), is_detached).await?;
        Ok((ticket, receipt, visit))
    }

    /// Whether a job that is submitted now would be accepted, and could run.
    pub fn check_ready(&self) -> Result<(), Problem> {
        self.check_not_stopping()?;
        let (snapshot, max_jobs) = (self.mesh.snapshot(), self.mesh.settings().max_jobs);
        if let Some(problem) = snapshot.problem {
            let is_clusters = snapshot.cluster.is_some_and(|cluster| cluster.problem.is_some());
            Err(Problem::unavailable(if is_clusters { "no_cluster" } else { "unavailable" }, problem))
        } else if snapshot.nodes.len() < 2 {
            Err(Problem::unavailable("too_few_nodes", "jobs need a root and a leaf; add a node"))
        } else if snapshot.unfinished >= max_jobs as u64 {
            Err(Error::Full { limit: "max_jobs", value: max_jobs }.into())
        } else {
            Ok(())
        }
    }

    /// Refuses new jobs, gives accepted ones `time` to finish, and returns how many were cut short.
    pub async fn stop(&self, time: Duration) -> u64 {
        let start = Instant::now();
        self.mesh.expect_stop();
        self.stopping.store(true, SeqCst);
        // A mesh that shuts down takes no more jobs from its store, and a waiting request's may still be there.
        let _ = tokio::time::timeout(time, self.visits.closed()).await;
        let unanswered = self.visits.receiver_count() as u64;
        self.mesh.shutdown_async(time.saturating_sub(start.elapsed())).await.cut_short.max(unanswered)
    }

    fn check_not_stopping(&self) -> Result<(), Problem> {
        if self.stopping.load(SeqCst) { Err(Problem::stopping()) } else { Ok(()) }
    }
}
