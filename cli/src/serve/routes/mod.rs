//! What each request does. `openapi.json` describes the same routes.

mod admin;
mod control;
mod jobs;
mod pages;
mod parameters;
mod preferences;

use std::convert::Infallible;
use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::extract::{Query, State};
use axum::http::{Method, Request, StatusCode};
use axum::middleware::{map_response, map_response_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{delete, get, post};
use hyper::body::Incoming;
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;

use super::front::Front;
use super::problem::Problem;

#[derive(Clone)]
pub struct Routes {
    front: Arc<Front>,
    router: TowerToHyperService<Router>,
}

impl Routes {
    pub fn new(front: Arc<Front>) -> Routes {
        Routes { router: TowerToHyperService::new(router(Arc::clone(&front))), front }
    }

    /// A plain submission goes around the router, whose layers and extractors cost more than its job does.
    pub async fn answer(&self, request: Request<Incoming>) -> Result<Response, Infallible> {
        let Routes { front, router } = self;
        if let Err(problem) = front.guard.check_site(request.version(), request.headers()) {
            return Ok(problem.into_response());
        }
        let Some(handler) = plain_handler_in(&request) else { return Box::pin(router.call(request)).await };
        let (handler, (head, body)) = (handler.to_owned(), request.into_parts());
        let reply = jobs::run(front, Ok(handler), Ok(Query::default()), &head.headers, Body::new(body)).await;
        Ok(jobs::hold(State(Arc::clone(front)), jobs::vary(reply.into_response()).await).await)
    }
}

/// The handler's name, if the request submits a job and has nothing to decode.
fn plain_handler_in<B>(request: &Request<B>) -> Option<&str> {
    let is_plain = |name: &&str| !name.is_empty() && !name.contains(['/', '%']);
    let name = request.uri().path().strip_prefix("/jobs/").filter(is_plain)?;
    (request.method() == Method::POST && request.uri().query().is_none()).then_some(name)
}

fn router(front: Arc<Front>) -> Router {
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
