//! Everything that the threads and handles of one mesh share. Two meshes share nothing.

use std::path::PathBuf;
use std::pin::Pin;
use std::sync::{Arc, OnceLock, Weak};

use serde::{Deserialize, Serialize};

use super::custodian::Custodian;
use super::errands::Errands;
use super::intake::Intake;
use super::registry::Registry;
use super::roster::Roster;
use super::timer::{Alarm, Timer};
use super::waits::Waits;
use crate::election::{Algorithm, Poll};
use crate::mesh::error::{Error, JobError};
use crate::mesh::handlers::{Handler, Handlers};
use crate::mesh::ids::{Epoch, JobId, JobUid};
use crate::mesh::job::JobList;
use crate::mesh::leadership::{Mandate, Office, Term};
use crate::mesh::node::{Board, Pending};
use crate::mesh::observe::{Counters, JobListeners, Listeners, Reports, Tallies, Tracer};
use crate::mesh::settings::{Layout, Settings};
use crate::mesh::sync::{AtomicBool, AtomicU64, CachePadded, Mutex, Ordering, RwLock, Signal};
use crate::platform::Generation;

pub(crate) type LeaderTask = Arc<dyn Fn(&Term) + Send + Sync>;
pub(crate) type Spawner = Box<dyn Fn(Pin<Box<dyn Future<Output = ()> + Send>>) + Send + Sync>;
pub(crate) type FailureHook = Box<dyn Fn(JobId, &str, &JobError) + Send + Sync>;

/// How a shutdown went.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ShutdownReport {
    /// Whether the mesh has stopped. It has not if the call came from one of its own threads or blocked its async jobs'
    /// runtime, since neither can wait for itself; the shutdown then goes on behind the caller.
    pub complete: bool,
    /// Jobs that did not get to finish, and ended as [`JobError::ShutDown`].
    pub cut_short: u64,
    /// Threads that are stuck in a user's code and were left running.
    pub abandoned: usize,
}

/// What a mesh is built from.
#[derive(Default)]
pub(crate) struct Parts {
    pub settings: Settings,
    pub handlers: Vec<(String, Handler)>,
    pub algorithm: Option<Arc<dyn Algorithm>>,
    pub leader_tasks: Vec<LeaderTask>,
    pub mandate: Option<Arc<Mandate>>,
    pub on_failure: Option<FailureHook>,
    pub spawner: Option<Spawner>,
    pub trace: Option<PathBuf>,
}

pub(crate) struct Shared {
    pub own: Weak<Shared>,
    pub settings: Settings,
    pub layout: Layout,
    pub generation: Generation,
    pub uids: JobUid,
    pub handlers: Handlers,
    pub leader_tasks: Vec<LeaderTask>,
    /// If there is one, leader tasks and fences follow it, and not the roots' elections.
    pub mandate: Option<Arc<Mandate>>,
    pub on_failure: Option<FailureHook>,
    pub spawner: Option<Spawner>,
    pub measures_latency: AtomicBool,
    epoch: Arc<AtomicU64>,

    pub custodian: OnceLock<Box<dyn Custodian<Shared>>>,
    pub intake: Intake,
    pub registry: CachePadded<RwLock<Registry>>,
    /// Jobs for which there was no leaf anywhere.
    pub parked: CachePadded<Mutex<JobList>>,
    /// The board of every node, if leaves steal.
    pub common_board: Option<Arc<Board<Pending>>>,
    pub timer: Arc<Timer>,
    pub roster: Arc<Roster>,
    pub waits: CachePadded<Waits>,
    pub errands: Errands,

    pub progress: Reports,
    pub tallies: Tallies,
    pub listeners: Arc<Listeners>,
    pub job_listeners: JobListeners,
    pub tracer: Mutex<Option<Tracer>>,
    /// Notified after every change to the registry, the leadership and `report`.
    pub changed: Arc<Signal>,
    pub report: OnceLock<ShutdownReport>,
}

impl Shared {
    /// A mesh with no nodes and no threads yet.
    pub fn new(parts: Parts) -> Result<Arc<Shared>, Error> {
        let Parts { settings, handlers, algorithm, leader_tasks, mandate, on_failure, spawner, trace } = parts;
        let layout = settings.layout()?;
        match algorithm.as_ref().map(|algorithm| Poll::objection(&algorithm.declaration())) {
            Some(Some(problem)) => return Err(Error::setting("algorithm", problem)),
            None if !leader_tasks.is_empty() && mandate.is_none() => {
                return Err(Error::setting("algorithm", "leader tasks need a leader; call `elect_with`, or `store`"));
            }
            _ => {}
        }
        let handlers = Handlers::new(handlers)?;
        if let Some(entry) = handlers.iter().find(|entry| entry.handler.is_async && spawner.is_none()) {
            let problem = format!("the task {:?} is async; call `spawner` with a way onto your runtime", entry.name);
            return Err(Error::setting("spawner", problem));
        }
        Generation::watch();
        let (timer, listeners) = (Arc::new(Timer::new()), Arc::new(Listeners::new()));
        for (entry, number) in handlers.iter().zip(0..=u16::MAX) {
            if let Some((cap, rate)) = entry.cap.as_ref().zip(entry.handler.rate) {
                let timer = Arc::clone(&timer);
                cap.set_rate(rate, Box::new(move |wait| _ = timer.set_after(wait, Alarm::Rate(number), None)));
            }
        }
        let job_listeners = JobListeners::new();
        let tracer = trace.map(|path| Tracer::start(&path, settings.max_trace_bytes, &listeners, &job_listeners));
        let tracer = tracer.transpose()?;
        let office = Office::new(algorithm, Arc::clone(&listeners));
        Ok(Arc::new_cyclic(|own| Shared {
            own: Weak::clone(own),
            generation: Generation::current(),
            uids: JobUid::random(),
            measures_latency: AtomicBool::new(settings.measure_latency),
            epoch: Arc::clone(&office.epoch),
            custodian: OnceLock::new(),
            intake: Intake::new(&settings, handlers.iter().len()),
            registry: CachePadded::new(RwLock::new(Registry::new(layout, office))),
            parked: CachePadded::default(),
            common_board: settings.work_stealing.then(|| Arc::new(Board::new())),
            roster: Arc::default(),
            waits: CachePadded::new(Waits::new(layout.all_workers())),
            errands: Errands::default(),
            tallies: Tallies::default(),
            changed: Arc::default(),
            report: OnceLock::new(),
            settings,
            handlers,
            layout,
            leader_tasks,
            mandate,
            on_failure,
            spawner,
            progress: Reports::default(),
            timer,
            listeners,
            job_listeners,
            tracer: Mutex::new(tracer),
        }))
    }

    /// The epoch that fences are held against.
    pub fn epoch(&self) -> Epoch {
        self.mandate.as_ref().map_or_else(|| self.election_epoch(), |mandate| mandate.epoch())
    }

    pub fn election_epoch(&self) -> Epoch {
        Epoch(self.epoch.load(Ordering::SeqCst))
    }

    /// Called when a job has been set aside. A drain that waits for it alone may now be waiting in vain.
    pub fn reconsider_drain(&self) {
        if self.intake.is_draining() {
            self.timer.poke();
        }
    }

    pub fn counters(&self) -> Counters {
        self.tallies.read(self.intake.first_submissions(), self.handlers.iter().map(|entry| &*entry.outcomes))
    }
}
