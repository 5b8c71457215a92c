//! Submitting jobs, and collecting and cancelling those that nobody waits for.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::body::Body;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, Request, State};
use axum::http::header::{CONTENT_TYPE, LOCATION, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use rootmesh_core::{JobError, Ticket};
use serde_json::json;

use crate::serve::backend::log_failure;
use crate::serve::front::Front;
use crate::serve::problem::Problem;

static PREFER: HeaderName = HeaderName::from_static("prefer");
static IDEMPOTENCY_KEY: HeaderName = HeaderName::from_static("idempotency-key");

pub async fn submit(
    State(front): State<Arc<Front>>,
    handler: Result<Path<String>, PathRejection>,
    request: Request,
) -> Result<Response, Problem> {
    let (head, body) = request.into_parts();
    front.guard.check_submitter(&head.headers)?;
    let (Path(handler), key, preferences) = (handler?, key_in(&head.headers)?, Preferences::of(&head.headers));
    let payload = front.bodies.read(body).await?;
    let (ticket, receipt, _visit) = front.backend.submit(&handler, payload, key, preferences.respond_async).await?;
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
    Ok((location, reply(outcome, &receipt)).into_response())
}

pub async fn hold(State(front): State<Arc<Front>>, reply: Response) -> Response {
    front.bodies.hold(reply).await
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
    Ok(reply(outcome, &id))
}

pub async fn cancel(
    State(front): State<Arc<Front>>,
    id: Result<Path<String>, PathRejection>,
    headers: HeaderMap,
) -> Result<StatusCode, Problem> {
    front.guard.check_submitter(&headers)?;
    let job = redeem(&front, &id?).await?.id();
    let too_late = || Problem::new(StatusCode::CONFLICT, "finished", "the job has its outcome already; GET shows it");
    front.backend.mesh.cancel_async(job).await?.then_some(StatusCode::NO_CONTENT).ok_or_else(too_late)
}

async fn redeem(front: &Front, receipt: &str) -> Result<Ticket, Problem> {
    let unknown =
        || Problem::new(StatusCode::NOT_FOUND, "unknown_ticket", "there is no such ticket, or it has expired");
    front.backend.mesh.redeem(receipt).await?.ok_or_else(unknown)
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

/// What we follow of a request's `Prefer` headers. The rest is ignored, as is usual for preferences.
#[derive(Default)]
struct Preferences {
    respond_async: bool,
    wait: Option<Duration>,
}

impl Preferences {
    fn of(headers: &HeaderMap) -> Preferences {
        let mut preferences = Preferences::default();
        let lists = headers.get_all(&PREFER).into_iter().filter_map(|list| list.to_str().ok());
        for preference in lists.flat_map(|list| list.split([',', ';'])) {
            let (name, value) = preference.split_once('=').unwrap_or((preference, ""));
            match name.trim().to_ascii_lowercase().as_str() {
                "respond-async" => preferences.respond_async = true,
                "wait" => preferences.wait = unquoted(value).parse().ok().map(Duration::from_secs),
                _ => {}
            }
        }
        preferences
    }
}

fn key_in(headers: &HeaderMap) -> Result<Option<&str>, Problem> {
    let Some(key) = headers.get(&IDEMPOTENCY_KEY) else { return Ok(None) };
    let key = str::from_utf8(key.as_bytes()).ok().map(unquoted).filter(|key| !key.is_empty());
    key.map(Some).ok_or_else(|| Problem::bad_request("the Idempotency-Key is empty, or is not UTF-8"))
}

fn unquoted(text: &str) -> &str {
    let text = text.trim();
    text.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')).unwrap_or(text)
}

/// None if the job is still unfinished, which it also is if the server stops and its store keeps it.
async fn outcome_within(ticket: &mut Ticket, wait: Duration) -> Option<Result<Vec<u8>, JobError>> {
    tokio::time::timeout(wait, ticket).await.ok().filter(|outcome| *outcome != Err(JobError::Kept))
}

fn reply(outcome: Option<Result<Vec<u8>, JobError>>, receipt: &str) -> Response {
    match outcome {
        Some(outcome) => outcome.map(result).map_err(Problem::from).into_response(),
        None => (StatusCode::ACCEPTED, Json(json!({ "id": receipt, "state": "accepted" }))).into_response(),
    }
}

/// A result is a user's bytes, which no browser may take for a page of ours.
fn result(bytes: impl Into<Body>) -> Response {
    let mut response = Response::new(bytes.into());
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/octet-stream"));
    response.headers_mut().insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}
