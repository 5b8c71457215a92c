//! What a new job says about the past: that it repeats another, or that it has failed already.

use rootmesh_core::store::NewJob;

use super::Edit;
use super::admission::{Admission, look_at};
use super::columns::row_id;

impl Edit<'_> {
    /// Follows [`Edit::admit`].
    pub fn remark(&mut self, job: &NewJob, admission: Admission) -> rusqlite::Result<Admission> {
        let Admission::New { id, .. } = admission else { return Ok(admission) };
        if let Some(failed) = job.retry_of {
            let sql = "UPDATE rootmesh_jobs SET retried_as = ? WHERE id = ?";
            self.db.prepare_cached(sql)?.execute((row_id(id), row_id(failed)))?;
        }
        let Some((error, history)) = job.failure.as_deref() else { return Ok(admission) };
        self.finish(id, &Err(error.clone()), Some(history))?;
        Ok(Admission::Known(look_at(self.db, id)?))
    }
}
