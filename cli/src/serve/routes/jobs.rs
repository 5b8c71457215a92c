//! Submitting jobs, and collecting and cancelling those that nobody waits for.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Json;
use axum::body::Body;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, Request, State};
use axum::http::header::{CONTENT_TYPE, LOCATION, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use rootmesh_core::{JobError, JobId, Ticket};
use serde_json::json;

use crate::serve::front::Front;
use crate::serve::problem::Problem;
use crate::serve::tickets::Kept;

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
    let start = Instant::now();
    let ticket = front.backend.submit(&handler, payload, key).await?;
    let job = ticket.id();
    if preferences.respond_async {
        let activity = Arc::clone(&front.activity);
        let kept = front.tickets.keep(ticket, move |outcome| {
            activity.time(start.elapsed());
            if let Some(error) = outcome.as_ref().err().filter(|&error| *error != JobError::Cancelled) {
                log_failure(job, &handler, error);
            }
        });
        let response = match preferences.wait {
            Some(wait) => state_within(&kept, wait).await,
            None => accepted(&kept),
        };
        return Ok(([(LOCATION, format!("/tickets/{}", kept.id))], response).into_response());
    }
    // Others may wait for a job with a key, and its client may come back for it.
    let mut waiting = Waiting { ticket, cancels: key.is_none() };
    let outcome = (&mut waiting.ticket).await;
    waiting.cancels = false;
    front.activity.time(start.elapsed());
    // The client is told only the signal or status.
    if let Err(error @ JobError::Crashed { .. }) = &outcome {
        log_failure(job, &handler, error);
    }
    Ok(result(outcome?))
}

fn log_failure(job: JobId, handler: &str, error: &JobError) {
    // The cause may quote a client, who must not forge lines of the log.
    log::warn!("job {job} of {handler} failed: {:?}", error.to_string());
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
    let kept = front.tickets.find(&id?)?;
    Ok(state_within(&kept, Preferences::of(&headers).wait.unwrap_or_default()).await)
}

pub async fn cancel(
    State(front): State<Arc<Front>>,
    id: Result<Path<String>, PathRejection>,
    headers: HeaderMap,
) -> Result<StatusCode, Problem> {
    front.guard.check_submitter(&headers)?;
    let kept = front.tickets.find(&id?)?;
    let too_late = || Problem::new(StatusCode::CONFLICT, "finished", "the job has its outcome already; GET shows it");
    kept.canceller.cancel().then_some(StatusCode::NO_CONTENT).ok_or_else(too_late)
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

/// What a waiting request would get, if the outcome is there in time.
async fn state_within(kept: &Kept, wait: Duration) -> Response {
    match tokio::time::timeout(wait, kept.outcome.wait()).await {
        Ok(outcome) => outcome.clone().map(result).into_response(),
        Err(_) => accepted(kept),
    }
}

fn accepted(kept: &Kept) -> Response {
    (StatusCode::ACCEPTED, Json(json!({ "id": kept.id, "state": "accepted" }))).into_response()
}

/// A result is a user's bytes, which no browser may take for a page of ours.
fn result(bytes: impl Into<Body>) -> Response {
    let mut response = Response::new(bytes.into());
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/octet-stream"));
    response.headers_mut().insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}
