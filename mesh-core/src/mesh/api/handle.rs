//! The handle to a mesh: what it shows, and how it ends.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::figures;
use super::group::Group;
use super::ticket::Ticket;
use crate::mesh::control::shutdown;
use crate::mesh::dispatch::{Here, Running};
use crate::mesh::error::Error;
use crate::mesh::job::{JobOptions, Typed};
use crate::mesh::observe::{Event, Events, JobEvents, NodeSnapshot, Snapshot, prometheus_text};
use crate::mesh::settings::Settings;
use crate::mesh::state::{Shared, ShutdownReport};
use crate::mesh::store::{Keeper, Link};
use crate::mesh::sync::Ordering;

/// A cheap handle to a running mesh. Dropping the last one is a [`Mesh::shutdown`].
///
/// A job may run more than once. Every accepted job gets exactly one outcome.
#[derive(Clone)]
pub struct Mesh {
    pub(crate) shared: Arc<Shared>,
    pub(super) options: Option<Arc<JobOptions>>,
    /// Whether its named jobs go to the mesh's store.
    is_on_store: bool,
    /// The job whose context gave this handle.
    pub(super) parent: Option<Arc<Running>>,
    _owner: Option<Arc<Owner>>,
}

/// Shuts the mesh down when the last handle goes. The mesh's own threads hold none.
struct Owner(Mesh);

impl Drop for Owner {
    fn drop(&mut self) {
        self.0.shutdown();
    }
}

impl Mesh {
    pub(super) fn owning(shared: Arc<Shared>) -> Mesh {
        let borrowed = Mesh { shared, options: None, is_on_store: false, parent: None, _owner: None };
        Mesh { _owner: Some(Arc::new(Owner(borrowed.clone()))), ..borrowed }
    }

    /// The mesh whose thread this is, for a job, callback or leader task to submit to. This handle does not keep the
    /// mesh alive.
    pub fn current() -> Option<Mesh> {
        Here::get().map(|here| Mesh::inside(&here.shared, None))
    }

    pub(super) fn inside(shared: &Arc<Shared>, parent: Option<Arc<Running>>) -> Mesh {
        let link = shared.mandate.as_ref().and_then(|_| Keeper::of(shared).link.get());
        let is_on_store = link.is_some_and(|link| !link.abilities().children_stay_local);
        Mesh { shared: Arc::clone(shared), options: None, is_on_store, parent, _owner: None }
    }

    /// A handle to the same mesh that submits with `options`, on top of any that this one has.
    pub fn with(&self, options: JobOptions) -> Mesh {
        let options = self.options.as_ref().map(|own| options.or(own)).unwrap_or(options);
        Mesh { options: Some(Arc::new(options)), ..self.clone() }
    }

    /// The mesh, unless this is a forked child: there its threads are gone, and any of its locks may be held for ever.
    #[inline]
    pub(super) fn usable(&self) -> Result<&Arc<Shared>, Error> {
        if self.shared.generation.is_current() { Ok(&self.shared) } else { Err(Error::Forked) }
    }

    pub(super) fn on_store(&self, is_on_store: bool) -> Mesh {
        Mesh { is_on_store, ..self.clone() }
    }

    /// The way to the store, if this handle's named jobs go there.
    #[inline]
    pub(super) fn link(&self) -> Option<&Link> {
        if self.is_on_store { Keeper::of(&self.shared).link.get().map(|link| &**link) } else { None }
    }

    /// This handle's options on top of the handler's.
    #[inline]
    pub(super) fn options_of(&self, handler: u16, may_have_key: bool) -> Result<Option<Arc<JobOptions>>, Error> {
        let defaults = &self.usable()?.handlers.get(handler).options;
        let Some(own) = &self.options else { return Ok(defaults.clone()) };
        own.check()?;
        if own.key.is_some() && !may_have_key {
            return Err(Error::setting("key", "only a single job for a named handler can have one"));
        }
        Ok(Some(defaults.as_ref().map_or_else(|| Arc::clone(own), |defaults| Arc::new(own.or(defaults)))))
    }

    #[inline]
    pub(super) fn ticket<T>(&self, job: Typed<T>) -> Ticket<T> {
        Ticket::new(job, Arc::downgrade(&self.shared))
    }

    /// A new group, for jobs to be [submitted to](JobOptions::group).
    pub fn group(&self) -> Group {
        Group::new()
    }

    /// The names of its handlers, sorted.
    pub fn handlers(&self) -> Vec<String> {
        self.shared.handlers.names()
    }

    /// The settings that it was started with.
    pub fn settings(&self) -> &Settings {
        &self.shared.settings
    }

    /// Its nodes, leader and counters. In a forked child, an empty snapshot.
    pub fn snapshot(&self) -> Snapshot {
        let Ok(shared) = self.usable() else { return Snapshot::default() };
        let registry = shared.registry.read();
        let (nodes, leader, epoch) = (registry.describe(), registry.office.leader(), registry.office.epoch());
        drop(registry);
        let mut leaves = nodes.iter().filter(|(node, _)| node.is_serving()).peekable();
        let is_stuck = leaves.peek().is_some() && leaves.all(|(node, _)| node.is_stuck());
        let named = shared.handlers.iter().zip(shared.intake.submitted_by_handler()).skip(1);
        let backlog = named.map(|(entry, jobs)| (entry.name.to_string(), jobs.saturating_sub(entry.outcomes.total())));
        let nodes = nodes.into_iter().map(|(node, place)| {
            let workers = node.strength();
            NodeSnapshot { workers, running: node.running(), pending: node.pending.count(), ..place }
        });
        let mut snapshot = Snapshot {
            nodes: nodes.collect(),
            leader: leader.map(|leader| leader.node),
            epoch,
            unfinished: shared.intake.unfinished(),
            backlog: backlog.collect(),
            by_handler: figures::of_handlers(shared),
            problem: is_stuck.then(|| "every worker is stuck, and `max_abandoned` is reached".to_owned()),
            cluster: None,
            counters: shared.counters(),
        };
        Keeper::of(shared).link.get().into_iter().for_each(|link| link.describe(shared, &mut snapshot));
        for (handler, &jobs) in &snapshot.backlog {
            snapshot.by_handler.entry(handler.clone()).or_default().backlog = jobs;
        }
        snapshot
    }

    /// Its figures in the Prometheus text format. The latency histogram counts from the first call, or with
    /// `measure_latency` from the start.
    pub fn metrics(&self) -> String {
        self.shared.measures_latency.store(true, Ordering::Relaxed);
        let handlers: Vec<_> = self.shared.handlers.iter().map(|entry| (&*entry.name, &*entry.outcomes)).collect();
        let link = self.usable().ok().and_then(|shared| Keeper::of(shared).link.get());
        prometheus_text(&self.snapshot(), &handlers, &link.map(|link| link.store().gauges()).unwrap_or_default())
    }

    /// What happens in it from now on. If a root leads, the first event is that it gained the leadership.
    pub fn events(&self) -> Events {
        let Ok(shared) = self.usable() else { return Events::ended() };
        let registry = shared.registry.read();
        let leader = registry.office.leader();
        shared
            .listeners
            .subscribe(leader.map(|leader| Event::LeadershipGained { node: leader.node, epoch: leader.epoch }))
    }

    /// Each step that its jobs take from now on. Jobs pay for this only while such a stream exists.
    pub fn job_events(&self) -> JobEvents {
        self.usable().map_or_else(|_| JobEvents::ended(), |shared| shared.job_listeners.subscribe())
    }

    /// [`Mesh::shutdown_within`] the `shutdown_timeout` of its settings. If that is not set, it waits for every job that
    /// is running or ready, but not for a delay or back-off that ends more than 30 seconds from now.
    pub fn shutdown(&self) -> ShutdownReport {
        self.shutdown_within(self.shared.settings.shutdown_timeout)
    }

    /// Refuses new jobs, lets accepted ones finish for `timeout` at most, and ends the rest as
    /// [`JobError::ShutDown`](crate::JobError::ShutDown). Zero cancels them all, and `Duration::MAX` drains the mesh.
    ///
    /// When it returns the mesh's threads are gone, but for those that are stuck in a user's code.
    /// From a job, callback or leader task it only begins the shutdown. It also stops waiting if async jobs are left and
    /// their runtime has stood still for five seconds, as one does whose only thread has made this call.
    ///
    /// With a store it takes no more jobs from there, and hands back those that do not finish in time.
    pub fn shutdown_within(&self, timeout: Duration) -> ShutdownReport {
        let Ok(shared) = self.usable() else { return ShutdownReport::default() };
        shutdown::begin_shutdown(shared, timeout);
        if self.parent.is_some() || Here::within(&**shared).is_some() {
            return shared.report.get().copied().unwrap_or_default();
        }
        let Some(report) = shutdown::await_report(shared) else { return ShutdownReport::default() };
        shared.roster.join_all();
        report
    }

    /// As [`Mesh::shutdown_within`], but blocks no thread.
    pub async fn shutdown_async(&self, timeout: Duration) -> ShutdownReport {
        let Ok(shared) = self.usable() else { return ShutdownReport::default() };
        shutdown::begin_shutdown(shared, timeout);
        shared.changed.until(|| shared.report.get().copied()).await
    }
}

impl fmt::Debug for Mesh {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mesh")
            .field("layout", &self.shared.layout)
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}
