//! What each request does. `openapi.json` describes the same routes.

mod admin;
mod control;
mod jobs;
mod pages;
mod parameters;
mod preferences;

use std::sync::Arc;

use axum::Router;
use axum::http::{Method, StatusCode};
use axum::middleware::{map_response, map_response_with_state};
use axum::routing::{delete, get, post};

use super::front::Front;
use super::problem::Problem;

pub fn router(front: Arc<Front>) -> Router {
    Router::new()
        .route("/jobs/{handler}", post(jobs::submit))
        .route("/tickets/{id}", get(jobs::collect).delete(jobs::cancel))
        .route_layer(map_response(jobs::vary))
        .route("/admin/jobs", get(admin::list))
        .route("/admin/jobs/retry", post(admin::retry_all))
        .route("/admin/jobs/cancel", post(admin::cancel_all))
        .route("/admin/jobs/{id}", get(admin::show).delete(admin::cancel))
        .route("/admin/jobs/{id}/payload", get(admin::payload))
        .route("/admin/jobs/{id}/retry", post(admin::retry))
        .route("/admin/failures", get(admin::failures))
        .route("/admin/handlers/{name}/pause", post(admin::pause))
        .route("/admin/handlers/{name}/resume", post(admin::resume))
        .route("/admin/schedules", get(admin::schedules))
        .route("/admin/schedules/{id}/run", post(admin::run_schedule))
        .route_layer(map_response_with_state(Arc::clone(&front), jobs::hold))
        .route("/nodes", post(control::add_node))
        .route("/nodes/{id}", delete(control::kill))
        .route("/nodes/{id}/crash", post(control::crash))
        .route("/load", post(control::send_load))
        .route("/mesh", get(pages::mesh))
        .route("/metrics", get(pages::metrics))
        .route("/healthz", get(pages::health))
        .route("/openapi.json", get(pages::openapi))
        .route("/", get(pages::dashboard))
        .route("/dashboard/activity", get(pages::activity))
        .route("/dashboard/{file}", get(pages::dashboard_file))
        .fallback(async || pages::unknown_route())
        .method_not_allowed_fallback(async |method: Method| {
            let detail = format!("this route does not take {method}; the Allow header says what it takes");
            Problem::new(StatusCode::METHOD_NOT_ALLOWED, "wrong_method", detail)
        })
        .with_state(front)
}
