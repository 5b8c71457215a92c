//! Bodies on their way in and out, within limits of size, pace and total memory.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::http::StatusCode;
use axum::http::header::LOCATION;
use axum::response::{IntoResponse, Response};
use http_body_util::BodyExt;
use rootmesh_core::{Error, Settings};
use tokio::time::{Instant, timeout_at};

use super::problem::Problem;

/// A body may fall behind this pace by the client's time-out, and no further.
const LEAST_BYTES_PER_SECOND: u32 = 16 << 10;
/// A reply up to this size is always sent. The limit on connections bounds those.
const SMALL_REPLY_BYTES: usize = 16 << 10;

pub struct Bodies {
    largest: usize,
    patience: Duration,
    /// Bytes of all unfinished requests and unsent replies. Only those that have arrived count, so a mere claim takes
    /// no room.
    held: Arc<AtomicUsize>,
    max_held: usize,
}

/// One body's part of [`Bodies::held`].
struct Share {
    held: Arc<AtomicUsize>,
    bytes: usize,
}

impl Share {
    /// Returns what all hold now.
    fn grow(&mut self, bytes: usize) -> usize {
        self.bytes += bytes;
        self.held.fetch_add(bytes, Relaxed) + bytes
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.held.fetch_sub(self.bytes, Relaxed);
    }
}

/// A reply's bytes, which count until the connection has written the last of them.
struct Unsent {
    bytes: Bytes,
    _share: Share,
}

impl AsRef<[u8]> for Unsent {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Bodies {
    pub fn new(settings: &Settings, patience: Duration) -> Bodies {
        let largest = settings.max_payload.min(settings.max_bytes);
        Bodies { largest, patience, held: Arc::default(), max_held: settings.max_bytes }
    }

    fn share(&self) -> Share {
        Share { held: Arc::clone(&self.held), bytes: 0 }
    }

    /// Counts a reply while it waits for its client, or replaces it by a refusal. One that is alone always goes.
    pub async fn hold(&self, reply: Response) -> Response {
        let size = reply.body().size_hint().lower() as usize;
        if size <= SMALL_REPLY_BYTES {
            return reply;
        }
        let (mut share, (head, body)) = (self.share(), reply.into_parts());
        if share.grow(size) > self.max_held.max(size) {
            let detail = format!(
                "the job has run, but its reply of {size} bytes does not fit in `max_bytes`, which is {}, beside those \
                 that wait for other clients; try again, with a key or a ticket to spare a second run",
                self.max_held
            );
            let ticket = head.headers.get(LOCATION).map(|ticket| [(LOCATION, ticket.clone())]);
            return (ticket, Problem::unavailable("full", detail)).into_response();
        }
        let bytes = body.collect().await.expect("a job's reply is in memory").to_bytes();
        Response::from_parts(head, Bytes::from_owner(Unsent { bytes, _share: share }).into())
    }

    pub async fn read(&self, mut body: Body) -> Result<Vec<u8>, Problem> {
        self.check_size(usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX))?;
        let mut payload = Vec::new();
        let mut share = self.share();
        let mut deadline = Instant::now() + self.patience;
        while let Some(frame) = timeout_at(deadline, body.frame()).await.map_err(|_| too_slow())? {
            let frame = frame.map_err(|cause| Problem::bad_request(format!("the body is malformed: {cause}")))?;
            let Some(bytes) = frame.data_ref() else { continue };
            self.check_size(payload.len() + bytes.len())?;
            payload.extend_from_slice(bytes);
            if body.is_end_stream() {
                break;
            }
            if share.grow(bytes.len()) > self.max_held {
                return Err(Error::Full { limit: "max_bytes", value: self.max_held }.into());
            }
            let earned = Duration::from_secs(bytes.len() as u64) / LEAST_BYTES_PER_SECOND;
            deadline = (deadline + earned).min(Instant::now() + self.patience);
        }
        payload.shrink_to_fit();
        Ok(payload)
    }

    fn check_size(&self, bytes: usize) -> Result<(), Error> {
        if bytes > self.largest { Err(Error::PayloadTooLarge { bytes, limit: self.largest }) } else { Ok(()) }
    }
}

fn too_slow() -> Problem {
    let detail = format!("the body stalled, or came slower than {LEAST_BYTES_PER_SECOND} bytes a second");
    Problem::new(StatusCode::REQUEST_TIMEOUT, "too_slow", detail)
}
