//! Jobs that follow others.
//!
//! The transaction that ends an input also gives its steps a copy of its result, or fails them. So a kill finds a step
//! either before that or after it, and pruning an input takes nothing from a step.

use std::rc::Rc;

use rootmesh_core::store::{History, Inputs, Outcome};
use rootmesh_core::{Error, JobError, JobId, JobOptions};
use rusqlite::{Connection, OptionalExtension, params};

use super::Edit;
use super::columns::{LARGEST_BLOB, SCHEDULED, WAITING, due_of, id_at, json_at, nanos, row_id};
use super::endings::outcome_of;

/// A step that has failed without a run. Those of one cause share it.
pub(crate) type Fallen = (JobId, Rc<Outcome>);

/// The first of the inputs that the file lacks.
pub(super) fn unknown_among(db: &Connection, inputs: &Inputs) -> rusqlite::Result<Option<Error>> {
    let mut query = db.prepare_cached("SELECT 1 FROM rootmesh_jobs WHERE id = ?")?;
    for &id in &inputs.jobs {
        if !query.exists([row_id(id)])? {
            return Ok(Some(Error::UnknownJob { id }));
        }
    }
    Ok(None)
}

impl Edit<'_> {
    /// Ends a job, sets off the steps that waited only for it, and adds those that fail with it to `fallen`. Returns
    /// false if it has an outcome already. Without a history, the stored one stays.
    pub fn finish(&mut self, id: JobId, outcome: &Outcome, history: Option<&History>) -> rusqlite::Result<bool> {
        let is_first = self.end(id, outcome, history)?;
        if !is_first || self.counts.steps == 0 {
            return Ok(is_first);
        }
        let mut failing = Vec::new();
        match outcome {
            Ok(result) => {
                for step in self.give_result(id, result)? {
                    failing.extend(self.set_off(step)?.err().map(|error| (step, Rc::new(Err(error)))));
                }
            }
            Err(_) => {
                let steps = self.followers_of(id)?;
                let cause = (!steps.is_empty()).then(|| Rc::new(outcome.clone()));
                failing.extend(steps.into_iter().filter_map(|step| Some((step, cause.clone()?))));
            }
        }
        while let Some((step, cause)) = failing.pop() {
            if self.end(step, &cause, None)? {
                failing.extend(self.followers_of(step)?.into_iter().map(|next| (next, Rc::clone(&cause))));
                self.fallen.push((step, cause));
            }
        }
        Ok(true)
    }

    /// Ties a new step to its inputs. It may be ready at once, or fail.
    pub(super) fn tie(&mut self, step: JobId, inputs: &Inputs) -> rusqlite::Result<()> {
        let (mut missing, mut failure) = (0, None);
        let mut insert = self.db.prepare_cached("INSERT INTO rootmesh_inputs VALUES (?, ?, ?, ?)")?;
        for (&input, place) in inputs.jobs.iter().zip(0_i64..) {
            match outcome_of(self.db, input)?.transpose() {
                Ok(result) => {
                    missing += i64::from(result.is_none());
                    insert.execute((row_id(step), place, row_id(input), result))?;
                }
                Err(error) => {
                    failure = Some(error);
                    break;
                }
            }
        }
        let sql = "INSERT INTO rootmesh_steps VALUES (?, ?, ?)";
        self.db.prepare_cached(sql)?.execute((row_id(step), inputs.is_list, missing))?;
        self.counts.steps += 1;
        if failure.is_none() && missing == 0 {
            failure = self.set_off(step)?.err();
        }
        failure.map_or(Ok(()), |error| self.end(step, &Err(error), None).map(drop))
    }

    /// For a step that waits no longer.
    pub(super) fn untie(&mut self, step: JobId) -> rusqlite::Result<()> {
        self.db.prepare_cached("DELETE FROM rootmesh_inputs WHERE step = ?")?.execute([row_id(step)])?;
        self.db.prepare_cached("DELETE FROM rootmesh_steps WHERE id = ?")?.execute([row_id(step)])?;
        self.counts.steps -= 1;
        Ok(())
    }

    /// A step is there once for each time that it names the input.
    fn followers_of(&self, input: JobId) -> rusqlite::Result<Vec<JobId>> {
        let mut query =
            self.db.prepare_cached("SELECT step FROM rootmesh_inputs WHERE input = ? AND result IS NULL")?;
        query.query_map([row_id(input)], |row| id_at(row, 0))?.collect()
    }

    /// Returns the steps that now have all their results.
    fn give_result(&self, input: JobId, result: &[u8]) -> rusqlite::Result<Vec<JobId>> {
        let (steps, mut ready) = (self.followers_of(input)?, Vec::new());
        if !steps.is_empty() {
            let sql = "UPDATE OR FAIL rootmesh_inputs SET result = ? WHERE input = ? AND result IS NULL";
            self.db.prepare_cached(sql)?.execute((result, row_id(input)))?;
        }
        for step in steps {
            let sql = "UPDATE OR FAIL rootmesh_steps SET missing = missing - 1 WHERE id = ? RETURNING missing = 0";
            if self.db.prepare_cached(sql)?.query_row([row_id(step)], |row| row.get(0)).optional()? == Some(true) {
                ready.push(step);
            }
        }
        Ok(ready)
    }

    /// Makes an ordinary job of a step that has all its results, or returns the error that it must end with.
    fn set_off(&mut self, step: JobId) -> rusqlite::Result<Result<(), JobError>> {
        let sql =
            "SELECT is_list, options, (SELECT ifnull(sum(length(result) + 1), 0) FROM rootmesh_inputs WHERE step = id)
                   FROM rootmesh_steps JOIN rootmesh_jobs USING (id) WHERE id = ?";
        // Options that cannot be read fail the job when it is claimed.
        let read = |row: &rusqlite::Row| Ok((row.get(0)?, json_at(row, 1).ok().flatten(), row.get(2)?));
        let (is_list, options, bytes): (bool, Option<JobOptions>, i64) =
            self.db.prepare_cached(sql)?.query_row([row_id(step)], read)?;
        if bytes > LARGEST_BLOB as i64 {
            return Ok(Err(JobError::failed(format!(
                "its inputs' results have {bytes} bytes, past SQLite's limit of {LARGEST_BLOB}; pass files' names instead"
            ))));
        }
        let mut query = self.db.prepare_cached("SELECT result FROM rootmesh_inputs WHERE step = ? ORDER BY place")?;
        let results = query.query_map([row_id(step)], |row| row.get(0))?.collect::<Result<_, _>>()?;
        let (payload, due) = (Inputs::payload(is_list, results), due_of(&options.unwrap_or_default(), self.now));
        let inline = self.keep_if_large(step, &payload)?;
        let sql = "UPDATE OR FAIL rootmesh_jobs SET state = ?, due = ?, accepted = ?, payload = ? WHERE id = ?";
        let state = if due.is_some() { SCHEDULED } else { WAITING };
        self.db.prepare_cached(sql)?.execute(params![state, due, nanos(self.now), inline, row_id(step)])?;
        self.untie(step).map(Ok)
    }
}
