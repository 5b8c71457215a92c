//! The cluster as a mesh's store. Each call is passed to the NATS thread.

use std::fmt;
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;

use parking_lot::Mutex;
use rootmesh_core::store::{Abilities, End, Hold, Host, NewJob, Register, Reply, Revision, Status, Store, Watched};
use rootmesh_core::{Error as MeshError, Filter, JobError, JobId, Page, StoredJob};
use serde_json::Value;

use crate::config::Config;
use crate::driver::{self, Link};
use crate::error::Error;
use crate::pull::News;
use crate::registers::key_of;
use crate::server::Failure;
use crate::session::{Phase, Session};
use crate::submit::Submitter;

/// A cluster on NATS, as the [store](rootmesh_core::Builder::store) of one mesh. It connects when that mesh starts.
///
/// ```no_run
/// use rootmesh_cluster::{Config, Nats};
/// use rootmesh_core::Mesh;
///
/// let mesh = Mesh::builder()
///     .handler("upper", |job| Ok(job.payload().to_ascii_uppercase()))
///     .store(Nats::new(Config::new("nats://127.0.0.1:4222", "demo")))
///     .start()?;
/// assert_eq!(mesh.submit("upper", "mesh")?.wait()?, b"MESH");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Nats {
    config: Mutex<Option<Config>>,
    runs_jobs: bool,
    link: OnceLock<Link>,
    thread: Mutex<Option<JoinHandle<()>>>,
}

impl Nats {
    /// The mesh becomes a member: it runs the cluster's jobs for its handlers, and may lead.
    pub fn new(config: Config) -> Nats {
        Nats { config: Mutex::new(Some(config)), runs_jobs: true, link: OnceLock::new(), thread: Mutex::default() }
    }

    /// The mesh only submits, collects and lists.
    #[doc(hidden)]
    #[must_use]
    pub fn submit_only(self) -> Nats {
        Nats { runs_jobs: false, ..self }
    }

    fn link(&self) -> &Link {
        self.link.get().expect("a store is attached before it is used")
    }

    pub(crate) fn session(&self) -> &Session {
        &self.link().submitter.session
    }

    /// Has the mesh's shutdown hand back the jobs that are running, and not wait for them.
    pub(crate) fn recall_on_shutdown(&self) {
        self.session().recalls.store(true, Ordering::Relaxed);
    }

    /// Runs `work` on the NATS thread, and replies with what it gives. Leaving does not wait for it.
    pub(crate) fn ask<T: 'static, F>(&self, reply: Reply<T>, work: impl FnOnce(Arc<Session>) -> F)
    where
        F: Future<Output = Result<T, Error>> + Send + 'static,
    {
        let work = work(Arc::clone(&self.link().submitter.session));
        self.link().runtime.spawn(async move { reply.send(work.await.map_err(Into::into)) });
    }

    /// Runs `work` on the NATS thread. Leaving waits for it.
    fn perform<F: Future<Output = ()> + Send + 'static>(&self, work: impl FnOnce(Arc<Submitter>) -> F) {
        let Link { submitter, runtime, duties, .. } = self.link();
        if *submitter.session.phase.borrow() < Phase::Stopping {
            duties.spawn_on(work(Arc::clone(submitter)), runtime);
        }
    }

    fn tell(&self, news: News) {
        let _ = self.link().puller.send(news);
    }
}

impl Store for Nats {
    fn attach(&self, host: Arc<dyn Host>) -> Result<Abilities, MeshError> {
        let config = self.config.lock().take().ok_or(Error::setting("store", "it has a mesh already; make another"))?;
        let (link, thread) = driver::start(config, host, self.runs_jobs)?;
        *self.thread.lock() = Some(thread);
        let Session { id, names, settings, .. } = &*self.link.get_or_init(|| link).submitter.session;
        Ok(Abilities {
            member: id.clone(),
            cluster: Some(names.cluster.clone()),
            runs_jobs: self.runs_jobs,
            // A child on the queue would wait behind every other job, while its parent keeps its place.
            children_stay_local: true,
            has_steps: false,
            lease: settings.lease,
            max_crashes: settings.max_crashes,
            prefetch: settings.prefetch,
        })
    }

    fn check(&self, job: &NewJob) -> Result<(), MeshError> {
        Ok(self.link().submitter.record_of(job).map(drop)?)
    }

    fn insert(&self, jobs: Vec<(NewJob, Reply<Watched>)>) {
        self.perform(|submitter| async move { submitter.insert_all(jobs).await });
    }

    fn watch(&self, id: JobId, reply: Reply<Watched>) {
        let submitter = Arc::clone(&self.link().submitter);
        self.link().runtime.spawn(async move { submitter.watch(id, reply).await });
    }

    fn unwatch(&self, id: JobId) {
        self.link().submitter.waiting.unwatch(id);
    }

    fn handle_delivered(&self, id: JobId) {
        self.session().note_delivered(id);
    }

    fn wake(&self) {
        self.session().advance(Phase::Open);
        self.tell(News::Room);
    }

    fn begin(&self, hold: Hold, reply: Reply<()>) {
        self.tell(News::Begin(hold, reply));
    }

    fn settle(&self, hold: Hold, end: End) {
        self.tell(News::Settle(hold, end));
    }

    /// The withdrawal goes on after a reply that says that the server is silent. A deadline waits only briefly for that.
    fn withdraw(&self, id: JobId, why: JobError, reply: Reply<bool>) {
        self.perform(|submitter| async move {
            let Session { server, settings, .. } = &*submitter.session;
            let patience = if why == JobError::TimedOut { server.timeout } else { settings.server_timeout };
            let mut withdrawal = std::pin::pin!(submitter.session.withdraw(id, why));
            match tokio::time::timeout(patience, &mut withdrawal).await {
                Ok(is_first) => reply.send(is_first.ok_or(MeshError::UnknownJob { id })),
                Err(_) => {
                    reply.send(Err(Failure::Silent(format!("waited {patience:?}"))
                        .during(format!("end job {id}"))
                        .into()));
                    withdrawal.await;
                }
            }
        });
    }

    fn find(&self, id: JobId, reply: Reply<StoredJob>) {
        self.ask(reply, |session| async move { session.find(id).await });
    }

    fn list(&self, filter: Filter, reply: Reply<Page>) {
        self.ask(reply, |session| async move { session.list(&filter).await });
    }

    fn read(&self, register: &Register, reply: Reply<Option<(Revision, Value)>>) {
        let key = key_of(register);
        self.ask(reply, |session| async move { session.read_register(&key).await });
    }

    fn swap(&self, register: &Register, after: Revision, value: Value, reply: Reply<Option<Revision>>) {
        let key = key_of(register);
        self.ask(reply, |session| async move { session.swap_register(&key, after, &value).await });
    }

    fn status(&self) -> Status {
        self.session().status()
    }

    fn detach(&self) {
        self.session().advance(Phase::Stopping);
        let thread = self.thread.lock().take();
        if let Some(thread) = thread.filter(|thread| thread.thread().id() != std::thread::current().id()) {
            let _ = thread.join();
        }
    }
}

impl fmt::Debug for Nats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Nats").finish_non_exhaustive()
    }
}
