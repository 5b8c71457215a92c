//! What the writer looks after by the clock: the other members, the log, old jobs, and a failure that may have passed.

use std::collections::BTreeMap;
use std::time::SystemTime;

use super::state::Writer;
use crate::error::SqliteError;
use crate::file::{self, FORMAT};
use crate::tables::{listing, members};

/// SQLite starts its log afresh only when no connection uses it, which among busy ones may be never. Past this size, the
/// writer makes the others wait.
const LONG_LOG: u64 = 32 << 20;
/// A disk that was full has this much free before it counts as well again.
const ELBOW_ROOM: u64 = 1 << 20;

impl Writer {
    /// `has_changed` is whether anyone has committed since the last call.
    pub(super) fn check_members(&mut self, has_changed: bool) -> rusqlite::Result<()> {
        if has_changed {
            if self.company.refresh(&self.db)? {
                self.host.handle_vacancy();
            }
            self.publish_members();
        }
        self.chores.tidy |= self.company.needs_tidying(&self.location);
        Ok(())
    }

    pub(super) fn check_file(&mut self) -> Result<(), SqliteError> {
        let (path, failed) = (&self.location.path, |error| self.location.error(error));
        self.location.bytes()?;
        if let Some(found) = file::format_of(&self.db).map_err(failed)?.filter(|&found| found > FORMAT) {
            return Err(SqliteError::NewerFormat { path: path.clone(), found, known: FORMAT });
        }
        self.company.has_host = members::has_other_tables(&self.db).map_err(failed)?;
        self.company.me.workers = self.host.room().workers;
        self.chores.tidy |= !self.company.presence.is_shown();
        if let Some(retention) = self.retention() {
            self.chores.prune |= retention.has_work(&self.db, &self.counts, SystemTime::now()).map_err(failed)?;
        }
        self.chores.probe = self.health.failure.is_some() && self.location.free_bytes() >= ELBOW_ROOM;
        self.publish_ages().map_err(failed)?;
        self.check_log().map_err(|error| self.location.error(error))
    }

    fn publish_ages(&self) -> rusqlite::Result<()> {
        let mut oldest = BTreeMap::new();
        for handler in self.counts.unfinished.keys() {
            oldest.extend(listing::oldest_waiting(&self.db, handler)?.map(|since| (handler.clone(), since)));
        }
        self.counter.status.lock().oldest = oldest;
        Ok(())
    }

    fn check_log(&mut self) -> rusqlite::Result<()> {
        let (limit, bytes) = (self.options.max_wal_bytes, || self.location.wal_bytes().unwrap_or(0));
        // A log that cannot grow can be used again once it is in the file.
        let mode = match bytes() > LONG_LOG.min(limit) {
            true => Some("TRUNCATE"),
            false => self.health.failure.as_ref().map(|_| "RESTART"),
        };
        let mut is_held_up = false;
        if let Some(mode) = mode {
            is_held_up = self.db.query_row(&format!("PRAGMA wal_checkpoint({mode})"), [], |row| row.get(0))?;
        }
        let is_long = is_held_up && bytes() > limit;
        self.health.long_log = is_long.then(|| SqliteError::LogFull { path: self.location.path.clone(), limit });
        Ok(())
    }
}
