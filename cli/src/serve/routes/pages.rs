//! What anyone who reaches the server may read.

use std::sync::Arc;

use axum::Json;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::response::{IntoResponse, Response};
use rootmesh_core::Snapshot;
use serde::Serialize;

use crate::serve::front::Front;
use crate::serve::problem::Problem;

/// The page loads nothing from elsewhere, runs no inline script, submits no form and cannot be framed.
const POLICY: &str = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
const SCRIPT: &str = "text/javascript; charset=utf-8";
const STYLE: &str = "text/css; charset=utf-8";

macro_rules! dashboard_files {
    ($($name:literal: $kind:expr,)*) => { [$(($name, $kind, include_str!(concat!("../dashboard/", $name))),)*] };
}

const DASHBOARD_FILES: &[(&str, &str, &str)] = &dashboard_files! {
    "icon.svg": "image/svg+xml",
    "lists.css": STYLE,
    "mesh.css": STYLE,
    "page.css": STYLE,
    "actions.js": SCRIPT,
    "address.js": SCRIPT,
    "admin.js": SCRIPT,
    "chart.js": SCRIPT,
    "controls.js": SCRIPT,
    "dom.js": SCRIPT,
    "excerpt.js": SCRIPT,
    "failures.js": SCRIPT,
    "handlers.js": SCRIPT,
    "job.js": SCRIPT,
    "jobs.js": SCRIPT,
    "layout.js": SCRIPT,
    "main.js": SCRIPT,
    "map.js": SCRIPT,
    "morph.js": SCRIPT,
    "panels.js": SCRIPT,
    "parts.js": SCRIPT,
    "schedules.js": SCRIPT,
    "server.js": SCRIPT,
    "token.js": SCRIPT,
    "view.js": SCRIPT,
    "words.js": SCRIPT,
};

#[derive(Serialize)]
struct Picture {
    #[serde(flatten)]
    mesh: Snapshot,
    handlers: Vec<String>,
}

pub async fn mesh(State(front): State<Arc<Front>>) -> impl IntoResponse {
    Json(Picture { mesh: front.backend.mesh.snapshot(), handlers: front.backend.mesh.handlers() })
}

pub async fn health(State(front): State<Arc<Front>>) -> Result<&'static str, Problem> {
    front.backend.check_ready().map(|()| "ok\n")
}

pub async fn activity(State(front): State<Arc<Front>>) -> impl IntoResponse {
    Json(front.activity.history())
}

pub async fn metrics(State(front): State<Arc<Front>>) -> impl IntoResponse {
    ([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], front.backend.mesh.metrics())
}

pub async fn openapi() -> Response {
    file("application/json", include_str!("openapi.json"))
}

pub async fn dashboard() -> Response {
    file("text/html; charset=utf-8", include_str!("../dashboard/page.html"))
}

pub async fn dashboard_file(name: Result<Path<String>, PathRejection>) -> Result<Response, Problem> {
    let Path(name) = name?;
    let (_, kind, text) = DASHBOARD_FILES.iter().find(|file| file.0 == name).ok_or_else(unknown_route)?;
    Ok(file(kind, text))
}

pub fn unknown_route() -> Problem {
    Problem::new(StatusCode::NOT_FOUND, "unknown_route", "there is no such route; /openapi.json lists them")
}

fn file(kind: &'static str, text: &'static str) -> Response {
    let headers = [
        (CONTENT_TYPE, kind),
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (CACHE_CONTROL, "no-cache"),
    ];
    (headers, text).into_response()
}
