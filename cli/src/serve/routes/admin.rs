//! What the admin token shows of jobs and schedules, and does to them.

use axum::Json;
use axum::body::{Body, HttpBody};
use axum::extract::Path;
use axum::extract::rejection::PathRejection;
use axum::http::header::{CONTENT_DISPOSITION, LOCATION};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use rootmesh_core::{Error, Filter, JobId, JobOptions, Mesh, Retried};
use serde_json::{Value, json};

use super::control::Admin;
use super::jobs::{key_in, result};
use super::parameters::{self, RawParameters};
use crate::job_views;
use crate::serve::problem::Problem;

type Segment = Result<Path<String>, PathRejection>;

fn filter_of([state, handler, error]: [Option<String>; 3]) -> Result<Filter, Problem> {
    let mut filter = Filter::new();
    (filter.state, filter.handler, filter.error) = (parameters::parse(state, job_views::state_in)?, handler, error);
    Ok(filter)
}

fn selection(query: RawParameters) -> Result<Filter, Problem> {
    filter_of(parameters::take(query, ["state", "handler", "error"])?)
}

/// For a change. A script's variable that is not set, or a filter sent as a form, must not widen it to every job.
fn strict_selection(query: RawParameters, body: &Body) -> Result<Filter, Problem> {
    if !body.is_end_stream() {
        return Err(Problem::bad_request("this route takes no body; a filter goes in the query, as in ?handler=NAME"));
    }
    match query.iter().flat_map(|pairs| &pairs.0).find(|(_, value)| value.is_empty()) {
        Some((name, _)) => {
            Err(Problem::bad_request(format!("the parameter {name:?} is empty; give it a value, or leave it out")))
        }
        None => selection(query),
    }
}

pub async fn list(admin: Admin, query: RawParameters) -> Result<Json<Value>, Problem> {
    let [state, handler, error, limit, after] =
        parameters::take(query, ["state", "handler", "error", "limit", "after"])?;
    let mut filter = filter_of([state, handler, error])?;
    let number = |text: &str| text.parse().map_err(|_| format!("`limit` is {text:?}; use a number from 1 to 1000"));
    (filter.limit, filter.after) = (parameters::parse(limit, number)?.unwrap_or(filter.limit), after);
    admin.call(move |mesh| mesh.jobs(&filter).map(|page| Json(job_views::page(&page)))).await
}

pub async fn failures(admin: Admin, query: RawParameters) -> Result<Json<Value>, Problem> {
    let filter = selection(query)?;
    admin.call(move |mesh| mesh.failures(&filter).map(|failures| Json(job_views::failures(&failures)))).await
}

pub async fn retry_all(admin: Admin, query: RawParameters, body: Body) -> Result<Json<Retried>, Problem> {
    let filter = strict_selection(query, &body)?;
    admin.call(move |mesh| mesh.retry_all(&filter).map(Json)).await
}

pub async fn cancel_all(admin: Admin, query: RawParameters, body: Body) -> Result<Json<Value>, Problem> {
    let filter = strict_selection(query, &body)?;
    admin.call(move |mesh| mesh.cancel_all(&filter).map(|jobs| Json(json!({ "cancelled": jobs })))).await
}

async fn with_job<T: Send + 'static>(
    admin: Admin,
    (id, query): (Segment, RawParameters),
    act: fn(&Mesh, JobId) -> Result<T, Error>,
) -> Result<T, Problem> {
    parameters::take(query, [])?;
    let id = job_views::id_in(&id?).map_err(Problem::bad_request)?;
    admin.call(move |mesh| act(mesh, id)).await
}

pub async fn show(admin: Admin, id: Segment, query: RawParameters) -> Result<Json<Value>, Problem> {
    with_job(admin, (id, query), |mesh, id| mesh.find(id).map(|job| Json(job_views::job(&job)))).await
}

pub async fn payload(admin: Admin, id: Segment, query: RawParameters) -> Result<Response, Problem> {
    let job = with_job(admin, (id, query), Mesh::find).await?;
    let detail = "the job's payload is not kept: it has succeeded, or has made room for later failures";
    let payload = job.payload.ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, "no_payload", detail))?;
    Ok(([(CONTENT_DISPOSITION, format!("attachment; filename=\"job-{}.bin\"", job.id))], result(payload))
        .into_response())
}

pub async fn retry(admin: Admin, id: Segment, query: RawParameters) -> Result<Response, Problem> {
    with_job(admin, (id, query), Mesh::retry).await.map(created)
}

pub async fn cancel(admin: Admin, id: Segment, query: RawParameters) -> Result<StatusCode, Problem> {
    with_job(admin, (id, query), Mesh::cancel).await?.then_some(StatusCode::NO_CONTENT).ok_or_else(Problem::finished)
}

pub async fn pause(admin: Admin, handler: Segment, query: RawParameters) -> Result<StatusCode, Problem> {
    let (Path(handler), []) = (handler?, parameters::take(query, [])?);
    admin.call(move |mesh| mesh.pause(&handler).map(|()| StatusCode::NO_CONTENT)).await
}

pub async fn resume(admin: Admin, handler: Segment, query: RawParameters) -> Result<StatusCode, Problem> {
    let (Path(handler), []) = (handler?, parameters::take(query, [])?);
    admin.call(move |mesh| mesh.resume(&handler).map(|()| StatusCode::NO_CONTENT)).await
}

pub async fn schedules(admin: Admin, query: RawParameters) -> Result<Json<Value>, Problem> {
    parameters::take(query, [])?;
    let schedules = admin.call(Mesh::schedules).await?.into_iter().enumerate().map(|(place, schedule)| {
        let (last, next) = (job_views::time(schedule.last), job_views::time(schedule.next));
        json!({ "id": place.to_string(), "handler": schedule.handler, "times": schedule.times, "last": last, "next": next })
    });
    Ok(Json(json!({ "schedules": schedules.collect::<Value>() })))
}

pub async fn run_schedule(
    admin: Admin,
    id: Segment,
    query: RawParameters,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let (Path(id), []) = (id?, parameters::take(query, [])?);
    let place = id.parse().map_err(|_| Problem::bad_request(format!("{id:?} is not an `id` from /admin/schedules")))?;
    let options = key_in(&headers)?.into_iter().fold(JobOptions::new(), JobOptions::key);
    admin.call(move |mesh| mesh.with(options).run_schedule(place)).await.map(created)
}

fn created(job: JobId) -> Response {
    (StatusCode::CREATED, [(LOCATION, format!("/admin/jobs/{job}"))], Json(json!({ "id": job.to_string() })))
        .into_response()
}
