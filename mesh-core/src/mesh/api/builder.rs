//! Sets up a mesh and starts it.

use std::fmt;
use std::path::PathBuf;
use std::pin::Pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::handle::Mesh;
use super::periodic::{self, Periodic};
use crate::election::Algorithm;
use crate::mesh::control::membership;
use crate::mesh::control::supervisor::{add_nodes, start_leader_tasks};
use crate::mesh::control::timekeeper::start_timer;
use crate::mesh::error::{Error, HandlerError, JobError};
use crate::mesh::handlers::Handler;
use crate::mesh::ids::{Epoch, JobId};
use crate::mesh::job::Job;
use crate::mesh::leadership::{Schedule, Term};
use crate::mesh::settings::{Settings, UNLIMITED};
use crate::mesh::state::{Parts, Shared};
use crate::mesh::store::{Keeper, Link, Planned, Store};

/// Sets up a [`Mesh`]. Most users set nothing, or only [`workers`](Builder::workers), and get a shape that fits.
#[derive(Default)]
#[must_use]
pub struct Builder {
    parts: Parts,
    schedules: Vec<(String, Schedule)>,
    store: Option<Arc<dyn Store>>,
}

impl Mesh {
    /// A builder with every default.
    pub fn builder() -> Builder {
        Builder::default()
    }
}

macro_rules! setters {
    ($($name:ident: $kind:ty,)*) => {$(
        #[doc = concat!("Sets [`Settings::", stringify!($name), "`].")]
        pub fn $name(mut self, $name: $kind) -> Builder {
            self.parts.settings.$name = $name.into();
            self
        }
    )*};
}

impl Builder {
    setters! {
        workers: usize,
        nodes: usize,
        workers_per_node: usize,
        min_roots: usize,
        max_children: usize,
        work_stealing: bool,
        resend_after: Duration,
        max_jobs: usize,
        max_bytes: usize,
        max_payload: usize,
        stack_size: usize,
        abandon_after: Duration,
        max_abandoned: usize,
        max_restarts: usize,
        restart_window: Duration,
        election_timeout: Duration,
        shutdown_timeout: Duration,
        keep_keys: Duration,
        max_key_bytes: usize,
        keep_failed: Duration,
        max_failed_bytes: usize,
        measure_latency: bool,
        max_trace_bytes: usize,
    }

    /// Replaces all settings.
    pub fn settings(mut self, settings: Settings) -> Builder {
        self.parts.settings = settings;
        self
    }

    /// Has the roots elect a leader with `algorithm`. Without it, the mesh has no leader. Jobs never wait for one.
    pub fn elect_with(mut self, algorithm: impl Algorithm) -> Builder {
        self.parts.algorithm = Some(Arc::new(algorithm));
        self
    }

    /// Keeps named jobs in `store`, where they outlive this process and any mesh on the same store may run them.
    ///
    /// One of those meshes leads: leader tasks and schedules run there alone, and need no `elect_with`.
    pub fn store(mut self, store: impl Store) -> Builder {
        self.store = Some(Arc::new(store));
        self
    }

    /// Says how the futures of [async tasks](crate::Task::run_async) get onto your runtime. With tokio, that is
    /// `move |future| drop(runtime.spawn(future))`.
    pub fn spawner(
        mut self,
        spawn: impl Fn(Pin<Box<dyn Future<Output = ()> + Send>>) + Send + Sync + 'static,
    ) -> Builder {
        self.parts.spawner = Some(Box::new(spawn));
        self
    }

    /// Adds a function as the handler called `name`.
    pub fn handler(
        self,
        name: impl Into<String>,
        function: impl Fn(&Job<'_>) -> Result<Vec<u8>, HandlerError> + Send + Sync + 'static,
    ) -> Builder {
        self.add_handler(name, Handler::new(function))
    }

    /// Adds any kind of [`Handler`] under `name`. Two handlers or tasks of one name fail the start.
    pub fn add_handler(mut self, name: impl Into<String>, handler: Handler) -> Builder {
        self.parts.handlers.push((name.into(), handler));
        self
    }

    /// Adds a function that is started on a thread of its own for each term, and should return when the term ends.
    ///
    /// The next term does not wait for it, so it should [fence](crate::JobOptions::fence) what it submits to
    /// [`Mesh::current`]. If it panics, it is started again a second later, while the term lasts.
    pub fn leader_task(mut self, task: impl Fn(&Term) + Send + Sync + 'static) -> Builder {
        self.parts.leader_tasks.push(Arc::new(task));
        self
    }

    /// Has the leader submit a job to `handler` for each slot of `schedule`. A mesh that has neither a store nor an
    /// algorithm does so itself.
    pub fn schedule(mut self, handler: impl Into<String>, schedule: Schedule) -> Builder {
        self.schedules.push((handler.into(), schedule));
        self
    }

    /// Sets the function that hears of failed jobs that nobody waits for: their id, handler and error. Without it, they
    /// are logged as warnings. It runs where a [callback](crate::Ticket::on_done) would, or where the ticket is dropped.
    pub fn on_failure(mut self, hook: impl Fn(JobId, &str, &JobError) + Send + Sync + 'static) -> Builder {
        self.parts.on_failure = Some(Box::new(hook));
        self
    }

    /// Writes each job's way, and the nodes' joins, deaths and elections, to `file` in the Trace Event format, which
    /// Perfetto opens. It replaces the file, and keeps the newest that fits in [`Settings::max_trace_bytes`].
    pub fn trace(mut self, file: impl Into<PathBuf>) -> Builder {
        self.parts.trace = Some(file.into());
        self
    }

    /// Starts the mesh, and returns once every node has joined.
    pub fn start(self) -> Result<Mesh, Error> {
        let Builder { mut parts, schedules, store } = self;
        let plan = |(handler, schedule)| Planned { handler, schedule, last: Arc::default() };
        let agenda: Vec<Planned> = schedules.iter().cloned().map(plan).collect();
        let periodic: Arc<[Periodic]> = agenda.iter().cloned().map(Periodic::new).collect();
        let leads_alone =
            store.is_none() && parts.algorithm.is_none() && parts.leader_tasks.is_empty() && !schedules.is_empty();
        parts.mandate = (store.is_some() || leads_alone).then(Arc::default);
        if !schedules.is_empty() {
            let periodic = Arc::clone(&periodic);
            parts.leader_tasks.push(Arc::new(move |term| {
                let Some(mesh) = Mesh::current() else { return };
                match Keeper::of(&mesh.shared).link.get() {
                    Some(link) => link.serve_schedules(term),
                    None => periodic::lead(&periodic, &mesh, term),
                }
            }));
        }
        let shared = Shared::new(parts)?;
        periodic.iter().try_for_each(|periodic| periodic.check(&shared))?;
        let keeper = Keeper::of(&shared);
        keeper.agenda.get_or_init(|| agenda);
        start_timer(&shared)?;
        let mesh = Mesh::owning(Arc::clone(&shared)).on_store(store.is_some());
        let link =
            store.zip(shared.mandate.clone()).map(|(store, mandate)| Link::attach(&shared, store, mandate, schedules));
        let link = link.transpose()?.map(|link| keeper.link.get_or_init(|| link));
        if link.is_none_or(|link| link.abilities().runs_jobs) {
            membership::change(&shared, |registry| registry.starting = true);
            add_nodes(&shared, shared.layout.nodes)?;
            membership::change(&shared, |registry| registry.starting = false);
        }
        match (link, &shared.mandate) {
            (Some(link), _) => link.start(&shared)?,
            (None, Some(mandate)) => {
                let term = mandate.begin(Epoch(1), Instant::now() + UNLIMITED, &shared.changed);
                term.iter().for_each(|term| start_leader_tasks(&shared, term));
            }
            (None, None) => {}
        }
        Ok(mesh)
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("settings", &self.parts.settings).finish_non_exhaustive()
    }
}
