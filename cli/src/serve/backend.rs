//! Where jobs go.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rootmesh_core::{Builder, JobOptions, Mesh, Snapshot, Ticket};
use serde::Serialize;

use super::handlers::NamedHandler;
use super::problem::Problem;

pub struct Backend {
    pub mesh: Mesh,
    stopping: AtomicBool,
}

/// What `GET /mesh` shows.
#[derive(Serialize)]
pub struct Picture {
    #[serde(flatten)]
    mesh: Snapshot,
    handlers: Vec<String>,
}

impl Backend {
    pub async fn start(mut builder: Builder, handlers: Vec<NamedHandler>) -> anyhow::Result<Backend> {
        for NamedHandler { name, handler, schedule } in handlers {
            if let Some(schedule) = schedule {
                builder = builder.schedule(&name, schedule);
            }
            builder = builder.add_handler(name, handler);
        }
        Ok(Backend { mesh: builder.measure_latency(true).start()?, stopping: AtomicBool::new(false) })
    }

    /// Never waits for room.
    pub async fn submit(&self, handler: &str, payload: Vec<u8>, key: Option<&str>) -> Result<Ticket, Problem> {
        let keyed = key.map(|key| self.mesh.with(JobOptions::new().key(key)));
        Ok(keyed.as_ref().unwrap_or(&self.mesh).try_submit(handler, payload)?)
    }

    pub async fn picture(&self) -> Picture {
        Picture { mesh: self.mesh.snapshot(), handlers: self.mesh.handlers() }
    }

    pub async fn metrics(&self) -> String {
        self.mesh.metrics()
    }

    /// Whether a job that is submitted now can run.
    pub fn check_ready(&self) -> Result<(), Problem> {
        if self.stopping.load(Ordering::Relaxed) {
            return Err(Problem::stopping());
        }
        if self.mesh.snapshot().nodes.len() < 2 {
            return Err(Problem::unavailable("too_few_nodes", "jobs need a root and a leaf; add a node"));
        }
        Ok(())
    }

    /// Refuses new jobs, gives accepted ones `deadline` to finish, and returns how many did not.
    pub async fn stop(&self, deadline: Duration) -> u64 {
        self.stopping.store(true, Ordering::Relaxed);
        self.mesh.shutdown_async(deadline).await.cut_short
    }
}
