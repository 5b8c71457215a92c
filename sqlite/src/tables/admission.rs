//! Inserts a job, unless its key or slot stands for one.

use rootmesh_core::store::{NewJob, Slot, Watched, later, time_left};
use rootmesh_core::{Error, JobId, JobOptions};
use rusqlite::types::Value;
use rusqlite::{Connection, OptionalExtension, params};

use super::Edit;
use super::columns::{
    RUNNING, SCHEDULED, WAITING, digest, id_at, json, json_at, nanos, rank_of, row_id, time_at, wide_at,
};
use super::endings::{claim_end_at, outcome_at};
use super::registers::name_of_schedule;

/// SQLite's limit on a row is 10⁹ bytes.
pub(crate) const LARGEST_BLOB: usize = 900 << 20;
const LARGEST_INLINE: usize = 1024;

/// Holds the place of the columns that a job's end fills. A row that grew would have its full page split.
const PADDING: [u8; 16] = [0; 16];

pub(crate) enum Admission {
    New { id: JobId, is_held: bool },
    Known(Result<Watched, Error>),
}

/// The job as it is now, or else [`Error::UnknownJob`].
pub(crate) fn look_at(db: &Connection, id: JobId) -> rusqlite::Result<Result<Watched, Error>> {
    let sql = "SELECT state, error, result, handler, token, options, accepted FROM rootmesh_jobs WHERE id = ?";
    let job = db.prepare_cached(sql)?.query_row([row_id(id)], |row| {
        let timing = json_at(row, 5).ok().flatten().zip(time_at(row, 6)?);
        let time_left = timing.and_then(|(options, accepted)| time_left(&options, accepted));
        Ok(Watched { id, handler: row.get(3)?, token: wide_at(row, 4)?, outcome: outcome_at(row)?, time_left })
    });
    Ok(job.optional()?.ok_or(Error::UnknownJob { id }))
}

fn key_of_slot(slot: &Slot) -> Value {
    let round = slot.round.map_or(String::new(), |round| round.to_string());
    Value::Blob(digest(format!("{} {} {round}", name_of_schedule(&slot.schedule), nanos(slot.time))).into())
}

impl Edit<'_> {
    /// A new job that is ready goes straight to the member that `holder` gives, if it gives one.
    pub fn admit(&mut self, job: &NewJob, holder: impl FnOnce() -> Option<i64>) -> rusqlite::Result<Admission> {
        let key = job.options.key.clone().map(Value::Text).or_else(|| job.slot.as_ref().map(key_of_slot));
        let fingerprint = key.as_ref().map(|_| digest(&*job.payload));
        if let Some(key) = &key
            && let Some((id, theirs)) = self.owner_of(&job.handler, key)?
        {
            let reused = || Error::KeyReused { key: job.options.key.clone().unwrap_or_default() };
            return Ok(Admission::Known(if theirs == fingerprint { look_at(self.db, id)? } else { Err(reused()) }));
        }
        self.counts.last_id += 1;
        self.counts.add_job(&job.handler);
        let due = job.options.delay.filter(|delay| !delay.is_zero()).map(|delay| nanos(later(self.now, delay)));
        let (id, holder) = (self.counts.last_id, due.is_none().then(holder).flatten());
        let state = due.map(|_| SCHEDULED).or(holder.map(|_| RUNNING)).unwrap_or(WAITING);
        let is_inline = job.payload.len() <= LARGEST_INLINE;
        let sql = "INSERT OR FAIL INTO rootmesh_jobs (id, state, handler, rank, due, holder, accepted, uid, token, key,
                       fingerprint, slot_time, slot_epoch, retry_of, options, payload, result)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        self.db.prepare_cached(sql)?.execute(params![
            id,
            state,
            job.handler,
            rank_of(&job.options),
            due,
            holder,
            nanos(self.now),
            job.uid.0.to_be_bytes(),
            job.token.map(u128::to_be_bytes),
            key,
            fingerprint,
            job.slot.as_ref().map(|slot| nanos(slot.time)),
            job.slot.as_ref().map(|slot| slot.epoch.0 as i64),
            job.retry_of.map(row_id),
            (job.options != JobOptions::default()).then(|| json(&job.options)).transpose()?,
            is_inline.then_some(&*job.payload),
            &PADDING[job.payload.len().min(PADDING.len())..],
        ])?;
        if !is_inline {
            self.db.prepare_cached("INSERT INTO rootmesh_payloads VALUES (?, ?)")?.execute((id, &*job.payload))?;
        }
        Ok(Admission::New { id: JobId(id as u64), is_held: holder.is_some() })
    }

    /// The job that has the key, and its fingerprint. A job whose time is up gives the key back; a slot's never is.
    fn owner_of(&self, handler: &str, key: &Value) -> rusqlite::Result<Option<(JobId, Option<[u8; 32]>)>> {
        let sql = "SELECT id, fingerprint, ended, claimed FROM rootmesh_jobs WHERE handler = ? AND key = ?";
        let read = |row: &rusqlite::Row| Ok((id_at(row, 0)?, row.get(1)?, claim_end_at(row, 2, self.keep_keys)?));
        match self.db.prepare_cached(sql)?.query_row((handler, key), read).optional()? {
            Some((id, _, Some(end))) if matches!(key, Value::Text(_)) && end <= self.now => {
                self.db.prepare_cached("UPDATE rootmesh_jobs SET key = NULL WHERE id = ?")?.execute([row_id(id)])?;
                Ok(None)
            }
            owner => Ok(owner.map(|(id, fingerprint, _)| (id, fingerprint))),
        }
    }
}
