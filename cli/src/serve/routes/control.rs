//! What the admin token allows: adding, crashing and killing nodes, and sending test load.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{FromRequestParts, Path, Query};
use axum::http::StatusCode;
use axum::http::header::LOCATION;
use axum::http::request::Parts;
use axum::response::IntoResponse;
use rootmesh_core::{Error, JobOptions, Mesh, NodeId};
use serde::Deserialize;
use serde_json::json;
use tokio::sync::Semaphore;

use crate::serve::front::Front;
use crate::serve::handlers::SLEEP;
use crate::serve::problem::Problem;

const MAX_TEST_JOBS: u32 = 10_000;
/// Test jobs that may be unfinished. More are left out, so that a backlog of them cannot fill the mesh.
static TEST_JOBS: Semaphore = Semaphore::const_new(500);

/// The server, for a request that bears the admin token.
pub struct Admin(Arc<Front>);

impl FromRequestParts<Arc<Front>> for Admin {
    type Rejection = Problem;

    async fn from_request_parts(head: &mut Parts, front: &Arc<Front>) -> Result<Admin, Problem> {
        front.guard.check_admin(&head.headers).map(|()| Admin(Arc::clone(front)))
    }
}

impl Admin {
    /// Such a call waits for other threads or for the store, which the server's own threads may not do.
    pub async fn call<T: Send + 'static>(
        self,
        call: impl FnOnce(&Mesh) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Problem> {
        let answer = tokio::task::spawn_blocking(move || call(&self.0.backend.mesh)).await;
        Ok(answer.map_err(|cause| Problem::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", cause))??)
    }
}

pub async fn add_node(admin: Admin) -> Result<impl IntoResponse, Problem> {
    let id = admin.call(Mesh::add_node).await?;
    Ok((StatusCode::CREATED, [(LOCATION, format!("/nodes/{id}"))], Json(json!({ "id": id }))))
}

pub async fn kill(admin: Admin, id: Result<Path<u64>, PathRejection>) -> Result<StatusCode, Problem> {
    let node = NodeId(*id?);
    admin.call(move |mesh| mesh.kill(node).map(|()| StatusCode::NO_CONTENT)).await
}

pub async fn crash(admin: Admin, id: Result<Path<u64>, PathRejection>) -> Result<StatusCode, Problem> {
    let node = NodeId(*id?);
    admin.call(move |mesh| mesh.crash(node).map(|()| StatusCode::NO_CONTENT)).await
}

#[derive(Deserialize)]
pub struct Load {
    jobs: u32,
}

/// Spreads `sleep` jobs of 5 to 35 ms over the next second. The dashboard asks again for each second.
pub async fn send_load(Admin(front): Admin, load: Result<Query<Load>, QueryRejection>) -> Result<StatusCode, Problem> {
    let jobs = load?.jobs;
    if !(1..=MAX_TEST_JOBS).contains(&jobs) {
        return Err(Problem::bad_request(format!("`jobs` is {jobs}; use from 1 to {MAX_TEST_JOBS}")));
    }
    front.backend.check_ready()?;
    tokio::spawn(async move {
        let mut ticks = tokio::time::interval(Duration::from_secs(1) / jobs);
        for _ in 0..jobs {
            ticks.tick().await;
            let Ok(place) = TEST_JOBS.try_acquire() else { continue };
            let front = Arc::clone(&front);
            tokio::spawn(async move {
                let milliseconds = fastrand::u32(5..=35).to_string();
                let accepted = front.backend.submit(SLEEP, milliseconds.into(), JobOptions::new(), false).await;
                if let Ok((ticket, _, _visit)) = accepted {
                    let _ = ticket.await;
                }
                drop(place);
            });
        }
    });
    Ok(StatusCode::ACCEPTED)
}
