//! Moves unfinished jobs between waiting, scheduled and running.

use std::time::{SystemTime, UNIX_EPOCH};

use rootmesh_core::store::{Held, History, Hold};
use rootmesh_core::{Epoch, JobId, JobUid};
use rusqlite::{Connection, OptionalExtension, Row};

use super::columns::{id_at, json, json_at, nanos, row_id, time_at, wide_at};

/// Whether a job of any handler waits.
pub fn has_waiting(db: &Connection) -> rusqlite::Result<bool> {
    db.prepare_cached("SELECT 1 FROM rootmesh_jobs WHERE state = 0")?.exists([])
}

/// The first jobs of a handler, each with its rank.
pub fn waiting(db: &Connection, handler: &str, most: usize) -> rusqlite::Result<Vec<(u8, JobId)>> {
    let mut query =
        db.prepare_cached("SELECT rank, id FROM rootmesh_jobs WHERE state = 0 AND handler = ? ORDER BY rank, id")?;
    query.query_map([handler], |row| Ok((row.get(0)?, id_at(row, 1)?)))?.take(most).collect()
}

pub fn is_waiting(db: &Connection, id: JobId) -> rusqlite::Result<bool> {
    db.prepare_cached("SELECT 1 FROM rootmesh_jobs WHERE id = ? AND state = 0")?.exists([row_id(id)])
}

/// Takes a waiting job. The inner error says why its row makes no sense.
pub fn claim(db: &Connection, id: JobId, holder: i64) -> rusqlite::Result<rusqlite::Result<Held>> {
    let sql = "UPDATE OR FAIL rootmesh_jobs SET state = 2, holder = ? WHERE id = ?";
    db.prepare_cached(sql)?.execute((holder, row_id(id)))?;
    let sql = "SELECT uid, handler, options, slot_time, slot_epoch, accepted, attempts, errors, deaths,
                   ifnull(payload, (SELECT payload FROM rootmesh_payloads WHERE id = ?1))
               FROM rootmesh_jobs WHERE id = ?1";
    let read = |row: &Row| {
        Ok(Held {
            hold: Hold(id.0),
            id,
            uid: JobUid(wide_at(row, 0)?.unwrap_or_default()),
            handler: row.get(1)?,
            options: json_at(row, 2)?.unwrap_or_default(),
            slot: time_at(row, 3)?.zip(row.get::<_, Option<i64>>(4)?.map(|epoch| Epoch(epoch as u64))),
            accepted: time_at(row, 5)?.unwrap_or(UNIX_EPOCH),
            history: History { attempts: row.get(6)?, errors: json_at(row, 7)?.unwrap_or_default() },
            deaths: row.get(8)?,
            payload: row.get::<_, Vec<u8>>(9)?.into(),
        })
    };
    db.prepare_cached(sql)?.query_row([row_id(id)], |row| Ok(read(row)))
}

pub fn begin(db: &Connection, id: JobId, holder: i64) -> rusqlite::Result<()> {
    let sql = "UPDATE rootmesh_jobs SET begun = 1 WHERE id = ? AND holder = ?";
    db.prepare_cached(sql)?.execute((row_id(id), holder)).map(drop)
}

pub fn hand_back(db: &Connection, id: JobId, holder: i64) -> rusqlite::Result<()> {
    let sql = "UPDATE OR FAIL rootmesh_jobs SET state = 0, holder = NULL, begun = 0 WHERE id = ? AND holder = ?";
    db.prepare_cached(sql)?.execute((row_id(id), holder)).map(drop)
}

pub fn put_off(db: &Connection, id: JobId, holder: i64, due: SystemTime, history: &History) -> rusqlite::Result<()> {
    let sql = "UPDATE OR FAIL rootmesh_jobs SET state = 1, holder = NULL, begun = 0, due = ?, attempts = ?, errors = ?
               WHERE id = ? AND holder = ?";
    db.prepare_cached(sql)?
        .execute((nanos(due), history.attempts, json(&history.errors)?, row_id(id), holder))
        .map(drop)
}

/// Makes every job of a member wait again, and returns how many there were.
pub(super) fn release_all(db: &Connection, holder: i64, has_died: bool) -> rusqlite::Result<usize> {
    let sql =
        "UPDATE rootmesh_jobs SET state = 0, holder = NULL, begun = 0, deaths = deaths + (? AND (deaths = 0 OR begun))
               WHERE state = 2 AND holder = ?";
    db.prepare_cached(sql)?.execute((has_died, holder))
}

pub fn next_due(db: &Connection) -> rusqlite::Result<Option<SystemTime>> {
    let mut query = db.prepare_cached("SELECT due FROM rootmesh_jobs WHERE due IS NOT NULL ORDER BY due LIMIT 1")?;
    Ok(query.query_row([], |row| time_at(row, 0)).optional()?.flatten())
}

/// Makes a batch of the jobs that are due wait, and returns when the next is.
pub fn promote(db: &Connection, now: SystemTime) -> rusqlite::Result<Option<SystemTime>> {
    let next = next_due(db)?;
    if next.is_none_or(|due| due > now) {
        return Ok(next);
    }
    let sql = "UPDATE rootmesh_jobs SET state = 0, due = NULL
               WHERE id IN (SELECT id FROM rootmesh_jobs WHERE due <= ? ORDER BY due LIMIT 1024)";
    db.prepare_cached(sql)?.execute([nanos(now)])?;
    next_due(db)
}
