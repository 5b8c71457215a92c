//! The handle to a cluster.

use std::fmt;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use futures_util::StreamExt;
use parking_lot::Mutex;
use rootmesh_core::outside::Outside;
use rootmesh_core::{Builder, Error as MeshError, JobId, JobOptions, Mesh, Payload, Ticket};

use crate::config::Config;
use crate::driver::{self, Link, Local};
use crate::error::Error;
use crate::layout;
use crate::session::{Phase, Session};
use crate::status::Status;
use crate::submit::Submitter;

/// Jobs of one batch that are on their way to the server at once.
const IN_FLIGHT: usize = 256;

/// Gives a mesh's [`Builder`] the method that starts it as a member of a cluster.
pub trait Join: sealed::Sealed {
    /// Starts the mesh, and returns once it is a member. It then runs the cluster's jobs for the handlers that it has.
    ///
    /// Its leader tasks and schedules run only while this process leads the cluster, and its fences are held against the
    /// cluster's epoch. It needs no `elect_with` for that. Give every member the same leader tasks and schedules.
    fn join(self, config: Config) -> Result<Cluster, Error>;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for rootmesh_core::Builder {}
}

impl Join for Builder {
    fn join(self, config: Config) -> Result<Cluster, Error> {
        let (local, schedules) = Outside::start(self)?;
        Cluster::start(config, Some((Arc::new(local), schedules)))
    }
}

/// A cheap handle to this process's part in a cluster.
///
/// Dropping the last one hands back the lease and the cluster's jobs at once, as [`Cluster::leave`] does. Jobs that were
/// submitted to [`Cluster::mesh`] are in no queue, so it waits for those as a [`Mesh::shutdown`] does.
#[derive(Clone)]
pub struct Cluster {
    link: Arc<Link>,
    options: Arc<JobOptions>,
    owner: Option<Arc<Owner>>,
}

struct Owner {
    link: Arc<Link>,
    threads: Mutex<Vec<JoinHandle<()>>>,
}

impl Drop for Owner {
    fn drop(&mut self) {
        let session = &self.link.submitter.session;
        // A local job may wait for a cluster's ticket, which only the thread of the callbacks can end.
        if let Some(local) = session.local.as_ref().filter(|_| !self.link.is_forked() && !is_callback()) {
            session.advance(Phase::Stopping);
            local.mesh.shutdown();
        } else {
            leave(&self.link, Duration::ZERO);
        }
        self.join_threads();
    }
}

fn leave(link: &Link, timeout: Duration) {
    if link.is_forked() {
        return;
    }
    let session = &link.submitter.session;
    session.advance(Phase::Leaving);
    if timeout.is_zero() {
        session.advance(Phase::Stopping);
    }
    session.local.iter().for_each(|local| _ = local.mesh.shutdown_within(timeout));
    session.advance(Phase::Stopping);
}

fn is_callback() -> bool {
    thread::current().name() == Some(driver::COURIER)
}

impl Owner {
    /// A callback cannot wait for its own thread, and must not wait for a caller that does.
    fn join_threads(&self) {
        if self.link.is_forked() {
            std::mem::forget(std::mem::take(&mut *self.threads.lock()));
        } else if !is_callback() {
            self.threads.lock().drain(..).for_each(|thread| _ = thread.join());
        }
    }
}

impl Cluster {
    /// Connects a process that has no mesh, to submit and collect jobs. It never leads.
    ///
    /// ```no_run
    /// use rootmesh_cluster::{Cluster, Config};
    ///
    /// let cluster = Cluster::connect(Config::new("nats://127.0.0.1:4222", "demo"))?;
    /// let id = cluster.submit("upper", "mesh")?.id();
    /// // Later, in this process or any other:
    /// assert_eq!(cluster.collect(id)?.wait()?, b"MESH");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn connect(config: Config) -> Result<Cluster, Error> {
        Cluster::start(config, None)
    }

    fn start(config: Config, local: Option<Local>) -> Result<Cluster, Error> {
        let (link, threads) = driver::start(config, local)?;
        let owner = Owner { link: Arc::clone(&link), threads: Mutex::new(threads.into()) };
        Ok(Cluster { link, options: Arc::default(), owner: Some(Arc::new(owner)) })
    }

    /// The cluster of the mesh whose thread this is, for a job or leader task to submit to. This handle does not keep
    /// the process a member.
    pub fn current() -> Option<Cluster> {
        Some(Cluster { link: Outside::current_grantor()?.downcast().ok()?, options: Arc::default(), owner: None })
    }

    /// This member's mesh. What is submitted to it stays in this process.
    pub fn mesh(&self) -> Option<&Mesh> {
        self.session().local.as_ref().map(|local| &local.mesh)
    }

    /// A handle to the same cluster that submits with `options`, on top of any that this one has.
    ///
    /// Submitting refuses `priority` and `delay`. A `key` holds across all processes, for `keep_results`.
    pub fn with(&self, options: JobOptions) -> Cluster {
        Cluster { options: Arc::new(Outside::merge_options(&options, &self.options)), ..self.clone() }
    }

    /// Queues a job for any member that has `handler`, and returns once the server has stored it.
    ///
    /// The job waits for as long as no such member is up, so set a deadline if that matters.
    pub fn submit(&self, handler: &str, payload: impl Into<Payload>) -> Result<Ticket, Error> {
        pollster::block_on(self.submit_async(handler, payload))
    }

    /// As [`Cluster::submit`], but blocks no thread. Once it has been polled, dropping it does not hold the job back.
    pub async fn submit_async(&self, handler: &str, payload: impl Into<Payload>) -> Result<Ticket, Error> {
        let (handler, options, payload) = (Arc::<str>::from(handler), Arc::clone(&self.options), payload.into());
        self.perform(|submitter| async move {
            submitter.check(&handler, &options).await?;
            submitter.submit(&handler, &options, &payload).await
        })
        .await
    }

    /// Queues a job for each payload, many in one round trip. Each has a ticket or its own refusal, in order.
    pub fn submit_batch(
        &self,
        handler: &str,
        payloads: impl IntoIterator<Item = impl Into<Payload>>,
    ) -> Result<Vec<Result<Ticket, Error>>, Error> {
        if self.options.key.is_some() {
            return Err(Error::setting("key", "only a single job can have one"));
        }
        let (handler, options) = (Arc::<str>::from(handler), Arc::clone(&self.options));
        let payloads: Vec<Payload> = payloads.into_iter().map(Into::into).collect();
        pollster::block_on(self.perform(|submitter| async move {
            submitter.check(&handler, &options).await?;
            // Once the server has failed one job for all of `server_timeout`, the rest are not made to wait as long.
            let outage = std::sync::OnceLock::new();
            let (submitter, handler, options, outage) = (&submitter, &handler, &options, &outage);
            let sends = futures_util::stream::iter(payloads).map(|payload| async move {
                if let Some(cause) = outage.get() {
                    return Err(Error::Server {
                        action: "take earlier jobs, so this one was not sent".to_owned(),
                        cause: String::clone(cause),
                    });
                }
                submitter.submit(handler, options, &payload).await.inspect_err(|error| {
                    if let Error::Unconfirmed { cause, .. } | Error::Server { cause, .. } = error {
                        outage.get_or_init(|| cause.clone());
                    }
                })
            });
            Ok(sends.buffered(IN_FLIGHT).collect().await)
        }))
    }

    /// A ticket for a job that any process has submitted, finished or not, for `keep_results` after its end.
    pub fn collect(&self, id: JobId) -> Result<Ticket, Error> {
        pollster::block_on(self.collect_async(id))
    }

    /// As [`Cluster::collect`], but blocks no thread.
    pub async fn collect_async(&self, id: JobId) -> Result<Ticket, Error> {
        self.perform(|submitter| async move { submitter.collect(id).await }).await
    }

    /// Asks the server for the names that jobs can be submitted to: all that a member has ever offered, sorted.
    pub fn handlers(&self) -> Result<Vec<String>, Error> {
        let ask = |submitter: Arc<Submitter>| async move {
            layout::handlers(&submitter.session.server, &submitter.session.names).await
        };
        pollster::block_on(self.perform(ask))
    }

    /// The members, the leader and the epoch, as last heard. It does not wait for the server.
    pub fn status(&self) -> Status {
        if self.link.is_forked() { Status::default() } else { self.session().status() }
    }

    /// Hands back the lease and this process's jobs at once, for other members to take, and shuts its mesh down.
    ///
    /// Its unfinished tickets end as [`JobError::ShutDown`](rootmesh_core::JobError::ShutDown). Their jobs go on, and
    /// can be [collected](Cluster::collect).
    pub fn leave(&self) {
        self.leave_within(Duration::ZERO);
    }

    /// As [`Cluster::leave`], but the jobs that this process has begun may first finish, for `timeout` at most. The
    /// lease goes back at once all the same. From a job or leader task, it waits for no job.
    pub fn leave_within(&self, timeout: Duration) {
        leave(&self.link, timeout);
        if let Some(owner) = &self.owner {
            owner.join_threads();
        }
    }

    fn session(&self) -> &Session {
        &self.link.submitter.session
    }

    /// Runs `work` on the NATS thread.
    async fn perform<T, F>(&self, work: impl FnOnce(Arc<Submitter>) -> F) -> Result<T, Error>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, Error>> + Send + 'static,
    {
        if self.link.is_forked() {
            return Err(MeshError::Forked.into());
        }
        if *self.session().phase.borrow() == Phase::Stopping {
            return Err(Error::LEFT);
        }
        let (answer, answered) = futures_channel::oneshot::channel();
        let work = work(Arc::clone(&self.link.submitter));
        self.link.runtime.spawn(async move { _ = answer.send(work.await) });
        answered.await.unwrap_or(Err(Error::LEFT))
    }
}

impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Session { names, id, .. } = self.session();
        f.debug_struct("Cluster").field("name", &names.cluster).field("id", id).finish_non_exhaustive()
    }
}
