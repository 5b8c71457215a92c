//! Reads jobs for people to look at.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::SystemTime;

use rootmesh_core::store::later;
use rootmesh_core::{Filter, JobId, JobOptions, JobUid, Page, StoredJob};
use rusqlite::{Connection, OptionalExtension};

use super::columns::{RANKS, STATES, id_at, json_at, row_id, time_at, wide_at};
use super::endings::error_at;

fn describe(db: &Connection, id: JobId) -> rusqlite::Result<Option<StoredJob>> {
    let sql = "SELECT uid, handler, state, options, attempts, errors, error, accepted, due, ended, retry_of,
                   retried_as
               FROM rootmesh_jobs WHERE id = ?";
    let job = db.prepare_cached(sql)?.query_row([row_id(id)], |row| {
        let mut job = StoredJob::default();
        (job.id, job.uid, job.handler) = (id, wide_at(row, 0)?.map(JobUid), row.get(1)?);
        job.state = STATES.get(usize::from(row.get::<_, u8>(2)?)).copied().unwrap_or_default();
        // A job whose JSON cannot be read has failed with that cause, and must not hide the rest of its page.
        job.options = json_at(row, 3).ok().flatten().unwrap_or_default();
        job.errors = json_at(row, 5).ok().flatten().unwrap_or_default();
        (job.attempts, job.error) = (row.get(4)?, error_at(row, 6));
        (job.accepted, job.due, job.ended) = (time_at(row, 7)?, time_at(row, 8)?, time_at(row, 9)?);
        job.retry_of = row.get::<_, Option<i64>>(10)?.map(|id| JobId(id as u64));
        job.retried_as = row.get::<_, Option<i64>>(11)?.map(|id| JobId(id as u64));
        Ok(job)
    });
    job.optional()
}

pub fn find(db: &Connection, id: JobId) -> rusqlite::Result<Option<StoredJob>> {
    let Some(mut job) = describe(db, id)? else { return Ok(None) };
    let sql = "SELECT ifnull(payload, (SELECT payload FROM rootmesh_payloads WHERE id = ?1)) FROM rootmesh_jobs WHERE id = ?1";
    job.payload = db.prepare_cached(sql)?.query_row([row_id(id)], |row| row.get(0))?;
    Ok(Some(job))
}

pub fn list(db: &Connection, filter: &Filter, below: JobId) -> rusqlite::Result<Page> {
    let (below, most) = (below.0.try_into().unwrap_or(i64::MAX), filter.limit + 1);
    let mut ids = if filter.state.is_none() && filter.handler.is_none() {
        let mut query = db.prepare_cached("SELECT id FROM rootmesh_jobs WHERE id < ? ORDER BY id DESC")?;
        query.query_map([below], |row| id_at(row, 0))?.take(most).collect::<Result<_, _>>()?
    } else {
        newest_of_each_lane(db, filter, below, most)?
    };
    ids.sort_unstable_by(|a, b| b.cmp(a));
    let jobs = ids.into_iter().take(most).filter_map(|id| describe(db, id).transpose());
    Ok(Page::of(jobs.collect::<Result<_, _>>()?, filter.limit))
}

/// A lane is the jobs of one state, handler and rank, which the index has in the order of their ids. So no filter scans.
fn newest_of_each_lane(db: &Connection, filter: &Filter, below: i64, most: usize) -> rusqlite::Result<Vec<JobId>> {
    let sql = "SELECT id FROM rootmesh_jobs INDEXED BY rootmesh_lanes
               WHERE state = ? AND handler = ? AND rank = ? AND id < ? ORDER BY id DESC";
    let (mut lane, mut ids) = (db.prepare_cached(sql)?, BinaryHeap::new());
    for (_, state) in
        STATES.into_iter().zip(0..).filter(|(state, _)| filter.state.is_none_or(|wanted| wanted == *state))
    {
        for handler in filter.handler.clone().map_or_else(|| handlers_in(db, state), |handler| Ok(vec![handler]))? {
            for rank in RANKS {
                for id in lane.query_map((state, &handler, rank, below), |row| id_at(row, 0))?.take(most) {
                    let id = Reverse(id?);
                    ids.push(id);
                    // The rest of the lane is older still.
                    if ids.len() > most && ids.pop() == Some(id) {
                        break;
                    }
                }
            }
        }
    }
    Ok(ids.into_iter().map(|Reverse(id)| id).collect())
}

/// When the first of a handler's waiting jobs was accepted and its delay had passed.
pub fn oldest_waiting(db: &Connection, handler: &str) -> rusqlite::Result<Option<SystemTime>> {
    let sql = "SELECT accepted, options FROM rootmesh_jobs INDEXED BY rootmesh_lanes
               WHERE state = 0 AND handler = ? AND rank = ? ORDER BY id LIMIT 1";
    let (mut first, mut times) = (db.prepare_cached(sql)?, Vec::new());
    let since = |row: &rusqlite::Row| {
        let delay = json_at::<JobOptions>(row, 1).ok().flatten().and_then(|options| options.delay);
        Ok(time_at(row, 0)?.map(|accepted| later(accepted, delay.unwrap_or_default())))
    };
    for rank in RANKS {
        times.extend(first.query_row((handler, rank), since).optional()?.flatten());
    }
    Ok(times.into_iter().min())
}

fn handlers_in(db: &Connection, state: i64) -> rusqlite::Result<Vec<String>> {
    let sql = "WITH RECURSIVE names(name) AS (
                   SELECT min(handler) FROM rootmesh_jobs WHERE state = ?1
                   UNION ALL
                   SELECT (SELECT min(handler) FROM rootmesh_jobs WHERE state = ?1 AND handler > name)
                   FROM names WHERE name IS NOT NULL)
               SELECT name FROM names WHERE name IS NOT NULL";
    db.prepare_cached(sql)?.query_map([state], |row| row.get(0))?.collect()
}
