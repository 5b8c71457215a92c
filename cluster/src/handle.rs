//! The handle to a cluster: a mesh on the NATS store, with the cluster's own errors.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use rootmesh_core::store::Answer;
use rootmesh_core::{Builder, Error as MeshError, Filter, JobId, JobOptions, Mesh, Page, Payload, StoredJob, Ticket};

use crate::config::Config;
use crate::error::Error;
use crate::layout;
use crate::session::Session;
use crate::status::Status;
use crate::store::Nats;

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
        Cluster::start(self, Nats::new(config))
    }
}

/// A cheap handle to this process's part in a cluster.
///
/// Dropping the last one hands back the lease and the cluster's jobs at once, as [`Cluster::leave`] does. Jobs that were
/// submitted to [`Cluster::mesh`] are in no queue, so it waits for those as a [`Mesh::shutdown`] does.
#[derive(Clone)]
pub struct Cluster {
    /// Submits to the store.
    shared: Mesh,
    local: Mesh,
    nats: Arc<Nats>,
    _owner: Option<Arc<Owner>>,
}

/// Leaves when the last handle goes, even if a clone of the mesh is left.
struct Owner(Mesh, Arc<Nats>);

impl Drop for Owner {
    fn drop(&mut self) {
        self.1.recall_on_shutdown();
        self.0.shutdown();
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
        Cluster::start(Mesh::builder(), Nats::new(config).submit_only())
    }

    fn start(builder: Builder, nats: Nats) -> Result<Cluster, Error> {
        let mesh = builder.store(nats).start()?;
        let cluster = Cluster::of(&mesh).ok_or(Error::LEFT)?;
        Ok(Cluster { _owner: Some(Arc::new(Owner(mesh, Arc::clone(&cluster.nats)))), ..cluster })
    }

    fn of(mesh: &Mesh) -> Option<Cluster> {
        let (shared, nats) = mesh.attached::<Nats>()?;
        Some(Cluster { shared, local: mesh.local(), nats, _owner: None })
    }

    /// The cluster of the mesh whose thread this is, for a job or leader task to submit to. This handle does not keep
    /// the process a member.
    pub fn current() -> Option<Cluster> {
        Cluster::of(&Mesh::current()?)
    }

    /// This member's mesh. What is submitted to it stays in this process.
    pub fn mesh(&self) -> Option<&Mesh> {
        self.nats.session().runs_jobs.then_some(&self.local)
    }

    /// A handle to the same cluster that submits with `options`, on top of any that this one has.
    ///
    /// Submitting refuses `priority`. A `key` holds across all processes, for `keep_results`.
    pub fn with(&self, options: JobOptions) -> Cluster {
        Cluster { shared: self.shared.with(options), ..self.clone() }
    }

    /// Queues a job for any member that has `handler`, and returns once the server has stored it.
    ///
    /// The job waits for as long as no such member is up, so set a deadline if that matters.
    pub fn submit(&self, handler: &str, payload: impl Into<Payload>) -> Result<Ticket, Error> {
        Ok(self.shared.submit(handler, payload)?)
    }

    /// As [`Cluster::submit`], but blocks no thread. Once it has been polled, dropping it does not hold the job back.
    pub async fn submit_async(&self, handler: &str, payload: impl Into<Payload>) -> Result<Ticket, Error> {
        Ok(self.shared.submit_async(handler, payload).await?)
    }

    /// Queues a job for each payload, many in one round trip. Each has a ticket or its own refusal, in order.
    pub fn submit_batch(
        &self,
        handler: &str,
        payloads: impl IntoIterator<Item = impl Into<Payload>>,
    ) -> Result<Vec<Result<Ticket, Error>>, Error> {
        Ok(self.shared.submit_each(handler, payloads)?.into_iter().map(|answer| Ok(answer?)).collect())
    }

    /// A ticket for a job that any process has submitted, finished or not, for `keep_results` after its end.
    pub fn collect(&self, id: JobId) -> Result<Ticket, Error> {
        Ok(self.shared.collect(id)?)
    }

    /// As [`Cluster::collect`], but blocks no thread.
    pub async fn collect_async(&self, id: JobId) -> Result<Ticket, Error> {
        Ok(self.shared.collect_async(id).await?)
    }

    /// A page of the cluster's unfinished and kept jobs: see [`Mesh::jobs`].
    pub fn jobs(&self, filter: &Filter) -> Result<Page, Error> {
        Ok(self.shared.jobs(filter)?)
    }

    /// One job, with its payload if it is unfinished or has failed: see [`Mesh::find`].
    pub fn find(&self, id: JobId) -> Result<StoredJob, Error> {
        Ok(self.shared.find(id)?)
    }

    /// Ends a job wherever it is, and returns false if it had ended: see [`Mesh::cancel`].
    pub fn cancel(&self, id: JobId) -> Result<bool, Error> {
        Ok(self.shared.cancel(id)?)
    }

    /// Makes a new job of one that has failed: see [`Mesh::retry`].
    pub fn retry(&self, id: JobId) -> Result<JobId, Error> {
        Ok(self.shared.retry(id)?)
    }

    /// Asks the server for the names that jobs can be submitted to: all that a member has ever offered, sorted.
    pub fn handlers(&self) -> Result<Vec<String>, Error> {
        // A forked child has neither a snapshot nor a thread to ask.
        self.shared.snapshot().cluster.ok_or(MeshError::Forked)?;
        let ask = |session: Arc<Session>| async move { layout::handlers(&session.server, &session.names).await };
        Ok(Answer::to(|reply| self.nats.ask(reply, ask)).wait()?)
    }

    /// The members, the leader and the epoch, as last heard. It does not wait for the server.
    pub fn status(&self) -> Status {
        Status::of(self.shared.snapshot())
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
        self.shared.shutdown_within(timeout);
    }
}

impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Session { names, id, .. } = self.nats.session();
        f.debug_struct("Cluster").field("name", &names.cluster).field("id", id).finish_non_exhaustive()
    }
}
