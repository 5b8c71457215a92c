//! Inserts a job, unless its key or slot stands for one.

use rootmesh_core::store::{NewJob, Slot, Watched, time_left};
use rootmesh_core::{Error, JobId, JobOptions};
use rusqlite::types::Value;
use rusqlite::{Connection, OptionalExtension, params};

use super::Edit;
use super::columns::{
    FOLLOWING, RUNNING, SCHEDULED, WAITING, digest, due_of, id_at, json, json_at, nanos, rank_of, row_id, time_at,
    wide_at,
};
use super::endings::{claim_end_at, outcome_at};
use super::registers::name_of_schedule;
use super::steps::unknown_among;

const LARGEST_INLINE: usize = 1024;

/// Holds the place of the columns that a job's end fills. A row that grew would have its full page split.
const PADDING: [u8; 16] = [0; 16];

pub(crate) enum Admission {
    New {
        id: JobId,
        is_held: bool,
    },
    /// A new step, as it stands.
    Step(Watched),
    Known(Result<Watched, Error>),
}

/// The job as it is now, or else [`Error::UnknownJob`].
pub(crate) fn look_at(db: &Connection, id: JobId) -> rusqlite::Result<Result<Watched, Error>> {
    let sql = "SELECT state, error, result, handler, token, options, iif(state = 5, NULL, accepted)
               FROM rootmesh_jobs WHERE id = ?";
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
        if let Some(inputs) = &job.inputs
            && let Some(unknown) = unknown_among(self.db, inputs)?
        {
            return Ok(Admission::Known(Err(unknown)));
        }
        self.counts.last_id += 1;
        self.counts.add_job(&job.handler);
        let id = JobId(self.counts.last_id as u64);
        let (state, due, holder) = match due_of(&job.options, self.now) {
            _ if job.inputs.is_some() => (FOLLOWING, None, None),
            Some(due) => (SCHEDULED, Some(due), None),
            None => holder().map_or((WAITING, None, None), |holder| (RUNNING, None, Some(holder))),
        };
        let inline = self.keep_if_large(id, &job.payload)?.filter(|_| state != FOLLOWING);
        let sql = "INSERT OR FAIL INTO rootmesh_jobs (id, state, handler, rank, due, holder, accepted, uid, token, key,
                       fingerprint, slot_time, slot_epoch, retry_of, options, payload, result)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        self.db.prepare_cached(sql)?.execute(params![
            row_id(id),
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
            inline,
            &PADDING[job.payload.len().min(PADDING.len())..],
        ])?;
        let Some(inputs) = &job.inputs else { return Ok(Admission::New { id, is_held: holder.is_some() }) };
        self.tie(id, inputs)?;
        Ok(look_at(self.db, id)?.map_or_else(|error| Admission::Known(Err(error)), Admission::Step))
    }

    /// Returns a payload that is small enough for its job's own row.
    pub(super) fn keep_if_large<'p>(&self, id: JobId, payload: &'p [u8]) -> rusqlite::Result<Option<&'p [u8]>> {
        if payload.len() <= LARGEST_INLINE {
            return Ok(Some(payload));
        }
        self.db.prepare_cached("INSERT INTO rootmesh_payloads VALUES (?, ?)")?.execute((row_id(id), payload))?;
        Ok(None)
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
