//! Gives a job its one outcome, and reads it back.

use std::time::{Duration, SystemTime};

use rootmesh_core::store::{History, Outcome, later};
use rootmesh_core::{JobError, JobId};
use rusqlite::{Connection, OptionalExtension, Row, params};

use super::Edit;
use super::columns::{FAILED, FOLLOWING, SUCCEEDED, Shelf, id_at, json, json_at, nanos, row_id, time_at};

/// What a row and its index entries take besides their texts and blobs, roughly.
const ROW_BYTES: i64 = 128;
/// A leader that takes over asks for the last slot again, however short `keep_keys` is.
const KEEP_SLOTS: Duration = Duration::from_secs(3600);

/// From a row that begins with `state, error, result`.
pub(super) fn outcome_at(row: &Row) -> rusqlite::Result<Option<Outcome>> {
    Ok(match row.get(0)? {
        SUCCEEDED => Some(row.get::<_, Option<Vec<u8>>>(2)?.ok_or(JobError::ResultGone)),
        FAILED => Some(Err(error_at(row, 1).unwrap_or(JobError::ResultGone))),
        _ => None,
    })
}

pub(super) fn error_at(row: &Row, column: usize) -> Option<JobError> {
    json_at(row, column).unwrap_or_else(|cause| Some(JobError::failed(format!("its error cannot be read: {cause}"))))
}

/// `None` while the job is unfinished. One that is no longer kept has ended.
pub(crate) fn outcome_of(db: &Connection, id: JobId) -> rusqlite::Result<Option<Outcome>> {
    let mut query = db.prepare_cached("SELECT state, error, result FROM rootmesh_jobs WHERE id = ?")?;
    Ok(query.query_row([row_id(id)], outcome_at).optional()?.unwrap_or(Some(Err(JobError::ResultGone))))
}

/// Those that are still kept.
pub(crate) fn ended_since(db: &Connection, ending: i64) -> rusqlite::Result<Vec<JobId>> {
    let mut query = db.prepare_cached("SELECT id FROM rootmesh_jobs WHERE shelf IN (0, 1, 2) AND ending > ?")?;
    query.query_map([ending], |row| id_at(row, 0))?.collect()
}

/// When a key or token stops holding, by the `keep_keys` of the process that ended its job or by this one's, whichever is
/// later. The row has `ended, claimed` from `column` on. `None` for a job that is unfinished, or has neither.
pub(super) fn claim_end_at(row: &Row, column: usize, keep_keys: Duration) -> rusqlite::Result<Option<SystemTime>> {
    let times = time_at(row, column)?.zip(time_at(row, column + 1)?);
    Ok(times.map(|(ended, claimed)| claimed.max(later(ended, keep_keys))))
}

impl Edit<'_> {
    /// As [`Edit::finish`], for this job alone.
    pub(super) fn end(&mut self, id: JobId, outcome: &Outcome, history: Option<&History>) -> rusqlite::Result<bool> {
        let sql = "SELECT handler, key IS NOT NULL OR token IS NOT NULL, slot_time IS NOT NULL, length(payload),
                       ifnull(octet_length(options), 0) + 2 * ifnull(octet_length(key), 0), octet_length(errors), state
                   FROM rootmesh_jobs WHERE id = ? AND ending IS NULL";
        let mut query = self.db.prepare_cached(sql)?;
        let mut rows = query.query([row_id(id)])?;
        let Some(row) = rows.next()? else { return Ok(false) };
        let handler = row.get_ref(0)?.as_str()?;
        self.counts.end_job(handler);
        let keep = if row.get(2)? { self.keep_keys.max(KEEP_SLOTS) } else { self.keep_keys };
        let claimed = row.get::<_, bool>(1)?.then(|| nanos(later(self.now, keep)));
        let errors =
            history.filter(|history| !history.errors.is_empty()).map(|history| json(&history.errors)).transpose()?;
        let errors_bytes = errors.as_ref().map(|errors| errors.len() as i64).or(row.get(5)?).unwrap_or(0);
        let inline_bytes: Option<i64> = row.get(3)?;
        let mut bytes = ROW_BYTES + 2 * handler.len() as i64 + row.get::<_, i64>(4)? + errors_bytes;
        let was_following = row.get::<_, i64>(6)? == FOLLOWING;
        drop(rows);
        if was_following {
            self.untie(id)?;
        }

        let (result, error) = (outcome.as_ref().ok(), outcome.as_ref().err().map(json).transpose()?);
        let (state, shelf) = if let Some(result) = result {
            if inline_bytes.is_none() {
                self.drop_large_payload(id)?;
            }
            bytes += result.len() as i64;
            self.counts.result_bytes += bytes;
            (SUCCEEDED, Shelf::Results)
        } else {
            bytes +=
                error.as_ref().map_or(0, String::len) as i64 + inline_bytes.map_or_else(|| self.large_bytes(id), Ok)?;
            self.counts.failure_bytes += bytes;
            (FAILED, Shelf::Failures)
        };
        self.counts.last_ending += 1;
        let sql = "UPDATE OR FAIL rootmesh_jobs SET state = ?2, shelf = ?3, bytes = ?4, ending = ?5, ended = ?6, claimed = ?7,
                       attempts = ifnull(?8, attempts), errors = ifnull(?9, errors), error = ?10, result = ?11,
                       payload = iif(?10 IS NULL, NULL, payload), due = NULL, holder = NULL
                   WHERE id = ?1";
        let (ending, now, attempts) =
            (self.counts.last_ending, nanos(self.now), history.map(|history| history.attempts));
        let values =
            params![row_id(id), state, shelf as u8, bytes, ending, now, claimed, attempts, errors, error, result];
        self.db.prepare_cached(sql)?.execute(values).map(|_| true)
    }

    fn large_bytes(&self, id: JobId) -> rusqlite::Result<i64> {
        let mut query = self.db.prepare_cached("SELECT length(payload) FROM rootmesh_payloads WHERE id = ?")?;
        Ok(query.query_row([row_id(id)], |row| row.get(0)).optional()?.unwrap_or(0))
    }

    pub(super) fn drop_large_payload(&self, id: JobId) -> rusqlite::Result<()> {
        self.db.prepare_cached("DELETE FROM rootmesh_payloads WHERE id = ?")?.execute([row_id(id)]).map(drop)
    }
}
