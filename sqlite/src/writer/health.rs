//! What is wrong with the file, and when to try it again.

use std::time::{Duration, Instant};

use crate::error::SqliteError;

/// A lock that lasts this long is a problem.
const LONG_LOCK: Duration = Duration::from_secs(5);
/// After this long, callers are refused. One that holds the lock itself would otherwise wait for ever.
const ENDLESS_LOCK: Duration = Duration::from_secs(60);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(super) struct Health {
    /// The file is never written again.
    pub ruin: Option<SqliteError>,
    /// New jobs are refused, and the others go on.
    pub long_log: Option<SqliteError>,
    /// Why a commit failed. It stays until one shows that new jobs can be stored.
    pub failure: Option<SqliteError>,
    lock: Option<(Instant, SqliteError)>,
    /// Only a caller's request is tried before this.
    pub next_try: Option<Instant>,
}

impl Health {
    pub fn problem(&self) -> Option<&SqliteError> {
        let lock = self.lock.as_ref().filter(|(since, _)| since.elapsed() >= LONG_LOCK).map(|(_, error)| error);
        self.ruin.as_ref().or(self.failure.as_ref()).or(self.long_log.as_ref()).or(lock)
    }

    pub fn handle_commit(&mut self, shows_room: bool) {
        (self.lock, self.next_try) = (None, None);
        self.failure.take_if(|_| shows_room);
    }

    /// Returns whether the requests that met the error are to be refused.
    pub fn handle_error(&mut self, error: &SqliteError, now: Instant) -> bool {
        match error {
            SqliteError::Locked { .. } => {
                let lasted = now - self.lock.get_or_insert_with(|| (now, error.clone())).0;
                self.next_try = Some(now + LONGEST_PAUSE.min(lasted / 50));
                return lasted >= ENDLESS_LOCK;
            }
            SqliteError::Damaged { .. } | SqliteError::Moved { .. } | SqliteError::NewerFormat { .. } => {
                self.ruin = Some(error.clone());
            }
            _ => self.failure = Some(error.clone()),
        }
        (self.lock, self.next_try) = (None, Some(now + LONGEST_PAUSE));
        true
    }

    /// Whether the writer is to keep trying until it has had the lock, so that an old refusal does not stand for ever.
    pub fn is_locked(&self) -> bool {
        self.lock.is_some()
    }
}
