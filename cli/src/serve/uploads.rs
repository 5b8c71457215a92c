//! Reads requests' bodies, within limits of size, pace and total memory.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::http::StatusCode;
use http_body_util::BodyExt;
use rootmesh_core::{Error, Settings};
use tokio::time::{Instant, timeout_at};

use super::problem::Problem;

/// A body may fall behind this pace by the client's time-out, and no further.
const LEAST_BYTES_PER_SECOND: u32 = 16 << 10;

pub struct Uploads {
    largest: usize,
    patience: Duration,
    /// Bytes of all unfinished bodies. Only those that have arrived count, so a mere claim takes no room.
    held: AtomicUsize,
    max_held: usize,
}

/// One body's part of [`Uploads::held`].
struct Share<'a> {
    held: &'a AtomicUsize,
    bytes: usize,
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        self.held.fetch_sub(self.bytes, Relaxed);
    }
}

impl Uploads {
    pub fn new(settings: &Settings, patience: Duration) -> Uploads {
        let largest = settings.max_payload.min(settings.max_bytes);
        Uploads { largest, patience, held: AtomicUsize::new(0), max_held: settings.max_bytes }
    }

    pub async fn read(&self, mut body: Body) -> Result<Vec<u8>, Problem> {
        self.check_size(usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX))?;
        let mut payload = Vec::new();
        let mut share = Share { held: &self.held, bytes: 0 };
        let mut deadline = Instant::now() + self.patience;
        while let Some(frame) = timeout_at(deadline, body.frame()).await.map_err(|_| too_slow())? {
            let frame = frame.map_err(|cause| Problem::bad_request(format!("the body is malformed: {cause}")))?;
            let Some(bytes) = frame.data_ref() else { continue };
            self.check_size(payload.len() + bytes.len())?;
            payload.extend_from_slice(bytes);
            if body.is_end_stream() {
                break;
            }
            share.bytes += bytes.len();
            if self.held.fetch_add(bytes.len(), Relaxed) + bytes.len() > self.max_held {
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
