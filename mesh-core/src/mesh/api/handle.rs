//! The handle to a mesh: what it shows, and how it ends.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use crate::mesh::control::shutdown;
use crate::mesh::dispatch::Here;
use crate::mesh::error::Error;
use crate::mesh::job::JobOptions;
use crate::mesh::observe::{Event, Events, NodeSnapshot, Snapshot, prometheus_text};
use crate::mesh::settings::Settings;
use crate::mesh::state::{Shared, ShutdownReport};
use crate::mesh::sync::Ordering;

/// A cheap handle to a running mesh. Dropping the last one is a [`Mesh::shutdown`].
///
/// A job may run more than once. Every accepted job gets exactly one outcome.
#[derive(Clone)]
pub struct Mesh {
    pub(crate) shared: Arc<Shared>,
    pub(super) options: Option<Arc<JobOptions>>,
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
        let borrowed = Mesh { shared, options: None, _owner: None };
        Mesh { _owner: Some(Arc::new(Owner(borrowed.clone()))), ..borrowed }
    }

    /// The mesh whose thread this is, for a job, callback or leader task to submit to. This handle does not keep the
    /// mesh alive.
    pub fn current() -> Option<Mesh> {
        Here::get().map(|here| Mesh { shared: Arc::clone(&here.shared), options: None, _owner: None })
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
        let nodes = nodes.into_iter().map(|(node, place)| {
            let workers = node.strength();
            NodeSnapshot { workers, running: node.running(), pending: node.pending.count(), ..place }
        });
        Snapshot {
            nodes: nodes.collect(),
            leader: leader.map(|leader| leader.node),
            epoch,
            unfinished: shared.intake.unfinished(),
            counters: shared.counters(),
        }
    }

    /// Its figures in the Prometheus text format. The latency histogram counts from the first call, or with
    /// `measure_latency` from the start.
    pub fn metrics(&self) -> String {
        self.shared.measures_latency.store(true, Ordering::Relaxed);
        let handlers: Vec<_> = self.shared.handlers.iter().map(|entry| (&*entry.name, &*entry.outcomes)).collect();
        prometheus_text(&self.snapshot(), &handlers)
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

    /// [`Mesh::shutdown_within`] the `shutdown_timeout` of its settings. If that is not set, it waits for every job that
    /// is running or ready, but not for a delay or back-off that ends more than 30 seconds from now.
    pub fn shutdown(&self) -> ShutdownReport {
        self.shutdown_within(self.shared.settings.shutdown_timeout)
    }

    /// Refuses new jobs, lets accepted ones finish for `timeout` at most, and ends the rest as
    /// [`JobError::ShutDown`](crate::JobError::ShutDown). Zero cancels them all, and `Duration::MAX` drains the mesh.
    ///
    /// When it returns the mesh's threads are gone, but for those that are stuck in a user's code.
    /// From a job, callback or leader task it only begins the shutdown.
    pub fn shutdown_within(&self, timeout: Duration) -> ShutdownReport {
        let Ok(shared) = self.usable() else { return ShutdownReport::default() };
        shutdown::begin_shutdown(shared, timeout);
        if Here::within(&**shared).is_some() {
            return shared.report.get().copied().unwrap_or_default();
        }
        let report = shared.changed.wait(|| shared.report.get().copied());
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
