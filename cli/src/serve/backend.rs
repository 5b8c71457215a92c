//! Where jobs go: to this process's mesh, or to the queue of a cluster that the mesh has joined.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rootmesh_cluster::{Config, Status};
use rootmesh_core::{Builder, JobOptions, Mesh, Snapshot, Ticket};
use serde::Serialize;

use super::cluster::{self, Membership};
use super::handlers::NamedHandler;
use super::problem::Problem;

pub struct Backend {
    pub mesh: Mesh,
    membership: Option<Membership>,
    stopping: AtomicBool,
}

/// What `GET /mesh` shows.
#[derive(Serialize)]
pub struct Picture {
    #[serde(flatten)]
    mesh: Snapshot,
    handlers: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cluster: Option<Status>,
}

impl Backend {
    pub fn start(builder: Builder, handlers: Vec<NamedHandler>, cluster: Option<Config>) -> anyhow::Result<Backend> {
        let mut builder = builder.measure_latency(true).on_failure(|job, handler, error| {
            log::error!("job {job} of {handler} failed, and nobody waits for it: {error}");
        });
        for NamedHandler { name, handler, schedule } in handlers {
            if let Some(schedule) = schedule {
                builder = builder.schedule(&name, schedule);
            }
            builder = builder.add_handler(name, handler);
        }
        let (mesh, membership) = match cluster {
            Some(config) => Membership::join(builder, config).map(|joined| (joined.mesh.clone(), Some(joined)))?,
            None => (builder.start()?, None),
        };
        Ok(Backend { mesh, membership, stopping: AtomicBool::new(false) })
    }

    /// Never waits for room.
    pub async fn submit(&self, handler: &str, payload: Vec<u8>, key: Option<&str>) -> Result<Ticket, Problem> {
        if let Some(membership) = &self.membership {
            self.check_not_stopping()?;
            return membership.submit(handler, payload, key).await;
        }
        let keyed = key.map(|key| self.mesh.with(JobOptions::new().key(key)));
        Ok(keyed.as_ref().unwrap_or(&self.mesh).try_submit(handler, payload)?)
    }

    pub fn picture(&self) -> Picture {
        Picture { mesh: self.mesh.snapshot(), handlers: self.mesh.handlers(), cluster: self.cluster() }
    }

    pub fn metrics(&self) -> String {
        self.mesh.metrics() + &self.cluster().as_ref().map(cluster::prometheus_text).unwrap_or_default()
    }

    /// Whether a job that is submitted now can run.
    pub fn check_ready(&self) -> Result<(), Problem> {
        self.check_not_stopping()?;
        if let Some(problem) = self.cluster().and_then(|status| status.problem) {
            return Err(Problem::unavailable("no_cluster", problem));
        }
        if self.mesh.snapshot().nodes.len() < 2 {
            return Err(Problem::unavailable("too_few_nodes", "jobs need a root and a leaf; add a node"));
        }
        Ok(())
    }

    /// Refuses new jobs, gives accepted ones `deadline` to finish, and returns how many did not.
    pub async fn stop(&self, deadline: Duration) -> u64 {
        self.stopping.store(true, Ordering::Relaxed);
        match &self.membership {
            Some(membership) => membership.leave(deadline).await,
            None => self.mesh.shutdown_async(deadline).await.cut_short,
        }
    }

    fn cluster(&self) -> Option<Status> {
        self.membership.as_ref().map(Membership::status)
    }

    fn check_not_stopping(&self) -> Result<(), Problem> {
        if self.stopping.load(Ordering::Relaxed) { Err(Problem::stopping()) } else { Ok(()) }
    }
}
