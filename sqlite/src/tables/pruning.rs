//! Lets go of jobs that have ended, oldest first and a few at a time.
//!
//! A job leaves its shelf when it is too old or the shelf too heavy. If its key or token still holds, it then moves to
//! the shelf of keys with only its error, so no pressure makes a key give a second job.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rootmesh_core::JobId;
use rusqlite::Connection;

use super::Edit;
use super::columns::{Shelf, id_at, row_id, time_at};
use super::counts::Counts;
use super::endings::claim_end_at;

/// After a start, a host has this long to collect what grew old while it was down.
const TIME_TO_COLLECT: Duration = Duration::from_secs(3600);
/// A heavy shelf is lightened by this share of its bound beyond need, so that not every commit has to prune.
const SLACK: i64 = 8192;
/// Deleting reads every page of a blob.
const BATCH_BYTES: i64 = 64 << 20;

/// How long, and how many bytes.
pub(crate) type Bound = (Duration, usize);

#[derive(Clone, Copy)]
pub(crate) struct Retention {
    pub results: Bound,
    pub failures: Bound,
    pub keep_keys: Duration,
    pub uptime: Duration,
    /// Nothing younger goes, so that other processes can read an outcome first.
    pub least_age: Duration,
}

struct Leaver {
    id: JobId,
    bytes: i64,
    is_claimed: bool,
}

impl Retention {
    /// Its time, its bound and its bytes.
    fn of(&self, shelf: Shelf, counts: &Counts) -> (Duration, i64, i64) {
        let ((keep, most), bytes) = match shelf {
            Shelf::Results => (self.results, counts.result_bytes),
            Shelf::Failures => (self.failures, counts.failure_bytes),
            Shelf::Keys => return (Duration::ZERO, i64::MAX, 0),
        };
        let keep = if self.uptime < keep.min(TIME_TO_COLLECT) { Duration::MAX } else { keep };
        (keep, most.try_into().unwrap_or(i64::MAX), bytes)
    }

    pub fn is_exceeded(&self, counts: &Counts) -> bool {
        [Shelf::Results, Shelf::Failures]
            .map(|shelf| self.of(shelf, counts))
            .iter()
            .any(|(_, most, bytes)| bytes > most)
    }

    pub fn has_work(&self, db: &Connection, counts: &Counts, now: SystemTime) -> rusqlite::Result<bool> {
        let mut shelves = [Shelf::Results, Shelf::Failures, Shelf::Keys].into_iter();
        shelves.try_fold(false, |has_work, shelf| Ok(has_work || !self.leavers(db, counts, shelf, now, 1)?.is_empty()))
    }

    fn leavers(
        &self,
        db: &Connection,
        counts: &Counts,
        shelf: Shelf,
        now: SystemTime,
        batch: usize,
    ) -> rusqlite::Result<Vec<Leaver>> {
        let (keep, most, bytes) = self.of(shelf, counts);
        let excess = if bytes > most { bytes - most + most / SLACK } else { 0 };
        let mut query =
            db.prepare_cached("SELECT id, bytes, ended, claimed FROM rootmesh_jobs WHERE shelf = ? ORDER BY ending")?;
        let (mut rows, mut leavers, mut freed) = (query.query([shelf as u8])?, Vec::new(), 0);
        while leavers.len() < batch
            && freed < BATCH_BYTES
            && let Some(row) = rows.next()?
        {
            let ended = time_at(row, 2)?.unwrap_or(UNIX_EPOCH);
            let is_claimed = claim_end_at(row, 2, self.keep_keys)?.is_some_and(|end| now < end);
            let age = now.duration_since(ended).ok();
            let is_due =
                if shelf == Shelf::Keys { !is_claimed } else { freed < excess || age.is_some_and(|age| age >= keep) };
            if !is_due || age.is_some_and(|age| age < self.least_age) {
                break;
            }
            let bytes = row.get(1)?;
            freed += bytes;
            leavers.push(Leaver { id: id_at(row, 0)?, bytes, is_claimed });
        }
        Ok(leavers)
    }
}

impl Edit<'_> {
    /// Takes at most `batch` jobs off each shelf, and returns whether more may be due.
    pub fn prune(&mut self, retention: &Retention, batch: usize) -> rusqlite::Result<bool> {
        let mut has_more = false;
        for shelf in [Shelf::Results, Shelf::Failures, Shelf::Keys] {
            let leavers = retention.leavers(self.db, &self.counts, shelf, self.now, batch)?;
            let freed: i64 = leavers.iter().map(|leaver| leaver.bytes).sum();
            has_more |= leavers.len() == batch || freed >= BATCH_BYTES;
            match shelf {
                Shelf::Results => self.counts.result_bytes -= freed,
                Shelf::Failures => self.counts.failure_bytes -= freed,
                Shelf::Keys => {}
            }
            let mut delete = self.db.prepare_cached("DELETE FROM rootmesh_jobs WHERE id = ?")?;
            let sql =
                "UPDATE OR FAIL rootmesh_jobs SET shelf = 2, bytes = 0, result = NULL, payload = NULL, errors = NULL
                       WHERE id = ?";
            let mut strip = self.db.prepare_cached(sql)?;
            for Leaver { id, is_claimed, .. } in leavers {
                if shelf == Shelf::Failures {
                    self.drop_large_payload(id)?;
                }
                if is_claimed { &mut strip } else { &mut delete }.execute([row_id(id)])?;
            }
        }
        Ok(has_more)
    }
}
