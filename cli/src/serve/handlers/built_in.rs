//! The handlers that every server has.

use std::thread;
use std::time::{Duration, Instant};

use rootmesh_core::{Handler, HandlerError, Job};

const ECHO: &str = "echo";
pub const SLEEP: &str = "sleep";
pub const NAMES: [&str; 2] = [ECHO, SLEEP];

/// How long a sleeping job takes to notice that it was cancelled.
const NAP: Duration = Duration::from_millis(20);

pub fn handler(name: &str) -> Option<Handler> {
    match name {
        ECHO => Some(Handler::new(|job| Ok(job.payload().to_vec()))),
        SLEEP => Some(Handler::new(sleep)),
        _ => None,
    }
}

/// Holds its worker for as many milliseconds as the payload says, and returns the payload.
fn sleep(job: &Job<'_>) -> Result<Vec<u8>, HandlerError> {
    let milliseconds = str::from_utf8(job.payload()).ok().and_then(|text| text.trim().parse::<f64>().ok());
    let length = milliseconds.and_then(|milliseconds| Duration::try_from_secs_f64(milliseconds / 1000.0).ok());
    let length = length.ok_or("the payload must be a number of milliseconds, such as 250")?;
    let start = Instant::now();
    while let Some(left) = length.checked_sub(start.elapsed()).filter(|_| !job.is_cancelled()) {
        thread::sleep(left.min(NAP));
    }
    Ok(job.payload().to_vec())
}
