//! Error replies, as `application/problem+json`.

use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use rootmesh_core::{Error, JobError, StoreErrorKind};
use serde_json::json;

use crate::platform::describe_signal;

#[derive(Clone, Debug)]
pub struct Problem {
    status: StatusCode,
    /// Tells apart, for a program, the causes that share a status.
    code: &'static str,
    detail: String,
    exit_code: Option<i32>,
    signal: Option<i32>,
}

impl Problem {
    pub fn new(status: StatusCode, code: &'static str, detail: impl ToString) -> Problem {
        Problem { status, code, detail: detail.to_string(), exit_code: None, signal: None }
    }

    pub fn bad_request(detail: impl ToString) -> Problem {
        Problem::new(StatusCode::BAD_REQUEST, "bad_request", detail)
    }

    pub fn unavailable(code: &'static str, detail: impl ToString) -> Problem {
        Problem::new(StatusCode::SERVICE_UNAVAILABLE, code, detail)
    }

    pub fn stopping() -> Problem {
        Problem::unavailable("stopping", "the server is stopping, and takes no more work")
    }

    pub fn finished() -> Problem {
        Problem::new(StatusCode::CONFLICT, "finished", "the job has its outcome already; GET shows it")
    }

    pub fn json(&self) -> String {
        let Problem { status, code, detail, exit_code, signal } = self;
        let mut json =
            json!({ "title": status.canonical_reason(), "status": status.as_u16(), "code": code, "detail": detail });
        if let Some(exit_code) = exit_code {
            json["exit_code"] = json!(exit_code);
        }
        if let Some(signal) = signal {
            json["signal"] = json!(signal);
        }
        format!("{json}\n")
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let mut response = (self.status, [(CONTENT_TYPE, "application/problem+json")], self.json()).into_response();
        let (name, advice) = match self.status {
            StatusCode::SERVICE_UNAVAILABLE => (RETRY_AFTER, "1"),
            StatusCode::UNAUTHORIZED => (WWW_AUTHENTICATE, "Bearer"),
            _ => return response,
        };
        response.headers_mut().insert(name, HeaderValue::from_static(advice));
        response
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Problem {
        let (status, code) = match error {
            Error::BadSetting { name, problem } => return Problem::bad_request(format!("bad `{name}`: {problem}")),
            Error::ShutDown => return Problem::stopping(),
            Error::UnknownHandler { .. } => (StatusCode::NOT_FOUND, "unknown_handler"),
            Error::UnknownJob { .. } => (StatusCode::NOT_FOUND, "unknown_job"),
            Error::UnknownSchedule { .. } => (StatusCode::NOT_FOUND, "unknown_schedule"),
            Error::CannotRetry { .. } => (StatusCode::CONFLICT, "cannot_retry"),
            Error::Store(ref refusal) => match refusal.kind() {
                StoreErrorKind::TooLarge => (StatusCode::PAYLOAD_TOO_LARGE, "too_large"),
                StoreErrorKind::Unsupported => (StatusCode::BAD_REQUEST, "unsupported"),
                StoreErrorKind::Full => (StatusCode::SERVICE_UNAVAILABLE, "full"),
                StoreErrorKind::Unconfirmed => (StatusCode::SERVICE_UNAVAILABLE, "unconfirmed"),
                _ if refusal.cause().is::<rootmesh_cluster::Error>() => (StatusCode::SERVICE_UNAVAILABLE, "no_cluster"),
                _ => (StatusCode::SERVICE_UNAVAILABLE, "unavailable"),
            },
            Error::UnknownNode { .. } => (StatusCode::NOT_FOUND, "unknown_node"),
            Error::PayloadTooLarge { .. } => (StatusCode::PAYLOAD_TOO_LARGE, "too_large"),
            Error::KeyReused { .. } => (StatusCode::UNPROCESSABLE_ENTITY, "key_reused"),
            Error::Full { .. } => (StatusCode::SERVICE_UNAVAILABLE, "full"),
            Error::TooManyNodes { .. } | Error::ThreadRefused { .. } => (StatusCode::CONFLICT, "too_many_nodes"),
            _ => (StatusCode::INTERNAL_SERVER_ERROR, "internal"),
        };
        Problem::new(status, code, error)
    }
}

impl From<JobError> for Problem {
    fn from(error: JobError) -> Problem {
        let (status, code, exit_code) = match error {
            JobError::Failed { exit_code, .. } => (StatusCode::UNPROCESSABLE_ENTITY, "failed", exit_code),
            // A worker's last words may be about anything that it has seen, so they are for the log alone.
            JobError::Crashed { attempts, signal, exit_code, .. } => {
                let how = match (signal, exit_code) {
                    (Some(signal), _) => format!("killed by {}", describe_signal(signal)),
                    (_, Some(status)) => format!("exited with status {status}"),
                    _ => "the server's log has the cause".to_owned(),
                };
                let detail = JobError::crashed(attempts, how);
                return Problem {
                    exit_code,
                    signal,
                    ..Problem::new(StatusCode::INTERNAL_SERVER_ERROR, "crashed", detail)
                };
            }
            JobError::TimedOut => (StatusCode::GATEWAY_TIMEOUT, "timed_out", None),
            JobError::Cancelled | JobError::Fenced => (StatusCode::CONFLICT, "cancelled", None),
            JobError::ShutDown | JobError::Kept => (StatusCode::SERVICE_UNAVAILABLE, "shut_down", None),
            JobError::ResultGone => (StatusCode::GONE, "result_gone", None),
            _ => (StatusCode::INTERNAL_SERVER_ERROR, "internal", None),
        };
        Problem { exit_code, ..Problem::new(status, code, error) }
    }
}

impl From<PathRejection> for Problem {
    fn from(rejection: PathRejection) -> Problem {
        Problem::bad_request(rejection.body_text())
    }
}

impl From<QueryRejection> for Problem {
    fn from(rejection: QueryRejection) -> Problem {
        Problem::bad_request(rejection.body_text())
    }
}
