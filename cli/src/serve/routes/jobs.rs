//! Submitting jobs, and collecting and cancelling those that nobody waits for.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::body::Body;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, Request, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, LOCATION, RETRY_AFTER, VARY, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use rootmesh_core::{Error, JobError, JobId, JobOptions, Ticket};
use serde_json::json;

use super::parameters::{self, RawParameters};
use super::preferences::{PREFER, Preferences, unquoted};
use crate::job_views;
use crate::serve::backend::log_failure;
use crate::serve::front::Front;
use crate::serve::problem::Problem;

static PREFERENCE_APPLIED: HeaderName = HeaderName::from_static("preference-applied");
static IDEMPOTENCY_KEY: HeaderName = HeaderName::from_static("idempotency-key");

pub async fn submit(
    State(front): State<Arc<Front>>,
    handler: Result<Path<String>, PathRejection>,
    query: RawParameters,
    request: Request,
) -> Result<Response, Problem> {
    let (head, body) = request.into_parts();
    run(&front, handler.map(|Path(handler)| handler), query, &head.headers, body).await
}

pub async fn run(
    front: &Front,
    handler: Result<String, PathRejection>,
    query: RawParameters,
    headers: &HeaderMap,
    body: Body,
) -> Result<Response, Problem> {
    front.guard.check_submitter(headers)?;
    let (handler, preferences) = (handler?, Preferences::of(headers));
    let [delay, priority] = parameters::take(query, ["delay", "priority"])?;
    let (mut options, delay) = (JobOptions::new(), parameters::parse(delay, job_views::delay_in)?);
    (options.delay, options.priority) = (delay, parameters::parse(priority, job_views::priority_in)?);
    options.key = key_in(headers)?.map(str::to_owned);
    let payload = front.bodies.read(body).await?;
    let (ticket, receipt, _visit) = front.backend.submit(&handler, payload, options, preferences.respond_async).await?;
    // Others may wait for a job that is kept, and its client may come back for it.
    let mut waiting = Waiting { ticket, cancels: receipt.is_none() };
    let outcome = match preferences {
        Preferences { respond_async: false, .. } => Some((&mut waiting.ticket).await),
        Preferences { wait: Some(wait), .. } => outcome_within(&mut waiting.ticket, wait).await,
        Preferences { wait: None, .. } => None,
    };
    waiting.cancels = false;
    // The client is told only the signal or status.
    if let Some(Err(error @ JobError::Crashed { .. })) = &outcome {
        log_failure(waiting.ticket.id(), &handler, error);
    }
    let has_ticket = preferences.respond_async || outcome == Some(Err(JobError::Kept));
    let receipt = receipt.unwrap_or_default();
    let location = has_ticket.then(|| [(LOCATION, format!("/tickets/{receipt}"))]);
    let applied = outcome.is_none().then_some([(&PREFERENCE_APPLIED, "respond-async")]);
    let left = delay.unwrap_or_default().saturating_sub(preferences.wait.unwrap_or_default());
    Ok((location, applied, reply(outcome, (&receipt, waiting.ticket.id()), left)).into_response())
}

/// For every reply that may have a job's data. No cache may keep it, nor a 404 or 410, as it would by default.
pub async fn hold(State(front): State<Arc<Front>>, reply: Response) -> Response {
    let mut reply = front.bodies.hold(reply).await;
    reply.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    reply
}

pub async fn vary(mut reply: Response) -> Response {
    reply.headers_mut().insert(VARY, HeaderValue::from_name(PREFER.clone()));
    reply
}

pub async fn collect(
    State(front): State<Arc<Front>>,
    id: Result<Path<String>, PathRejection>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    front.guard.check_submitter(&headers)?;
    let (id, wait) = (id?, Preferences::of(&headers).wait.unwrap_or_default());
    let mut ticket = redeem(&front, &id).await?;
    let was_done = ticket.is_done();
    let outcome = outcome_within(&mut ticket, wait).await;
    // A failure that a ticket hears is not reported to the hook.
    if let (false, Some(Err(error @ JobError::Crashed { .. }))) = (was_done, &outcome) {
        log::warn!("job {} failed: {:?}", ticket.id(), error.to_string());
    }
    Ok(reply(outcome, (&id, ticket.id()), Duration::ZERO))
}

pub async fn cancel(
    State(front): State<Arc<Front>>,
    id: Result<Path<String>, PathRejection>,
    headers: HeaderMap,
) -> Result<StatusCode, Problem> {
    front.guard.check_submitter(&headers)?;
    let job = redeem(&front, &id?).await?.id();
    match front.backend.mesh.cancel_async(job).await {
        Err(Error::UnknownJob { .. }) => Err(unknown_ticket()),
        is_first => is_first?.then_some(StatusCode::NO_CONTENT).ok_or_else(Problem::finished),
    }
}

fn unknown_ticket() -> Problem {
    Problem::new(StatusCode::NOT_FOUND, "unknown_ticket", "there is no such ticket, or it has expired")
}

async fn redeem(front: &Front, receipt: &str) -> Result<Ticket, Problem> {
    front.backend.mesh.redeem(receipt).await?.ok_or_else(unknown_ticket)
}

/// Cancels the job of a request that is dropped, which is what happens when its client hangs up.
struct Waiting {
    ticket: Ticket,
    cancels: bool,
}

impl Drop for Waiting {
    fn drop(&mut self) {
        if self.cancels {
            self.ticket.cancel();
        }
    }
}

pub fn key_in(headers: &HeaderMap) -> Result<Option<&str>, Problem> {
    let Some(key) = headers.get(&IDEMPOTENCY_KEY) else { return Ok(None) };
    let key = str::from_utf8(key.as_bytes()).ok().map(unquoted).filter(|key| !key.is_empty());
    key.map(Some).ok_or_else(|| Problem::bad_request("the Idempotency-Key is empty, or is not UTF-8"))
}

/// None if the job is still unfinished, which it also is if the server stops and its store keeps it.
async fn outcome_within(ticket: &mut Ticket, wait: Duration) -> Option<Result<Vec<u8>, JobError>> {
    tokio::time::timeout(wait, ticket).await.ok().filter(|outcome| *outcome != Err(JobError::Kept))
}

/// `delay` is how long the job is known not to start for.
fn reply(outcome: Option<Result<Vec<u8>, JobError>>, (receipt, job): (&str, JobId), delay: Duration) -> Response {
    match outcome {
        Some(outcome) => outcome.map(result).map_err(Problem::from).into_response(),
        None => {
            let again = [(RETRY_AFTER, delay.as_millis().div_ceil(1000).max(1).to_string())];
            (StatusCode::ACCEPTED, again, Json(json!({ "id": receipt, "job": job.to_string(), "state": "accepted" })))
                .into_response()
        }
    }
}

/// A result is a user's bytes, which no browser may take for a page of ours.
pub fn result(bytes: impl Into<Body>) -> Response {
    let mut response = Response::new(bytes.into());
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/octet-stream"));
    response.headers_mut().insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}
