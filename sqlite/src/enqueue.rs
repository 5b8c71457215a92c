//! Adds a job through the host's own connection.

use std::path::Path;
use std::time::{Duration, SystemTime};

use rootmesh_core::store::{NewJob, Watched};
use rootmesh_core::{Error, JobId, JobOptions, Payload, StoreError};
use rusqlite::{Connection, Transaction};

use crate::error::SqliteError;
use crate::file::{self, FORMAT};
use crate::store::{Sqlite, check_size};
use crate::tables::{Admission, Edit};

impl Sqlite {
    /// Adds a job inside the host's own transaction on a store's file, so that both commit or neither does. No mesh need
    /// be running. The id is the job's only once the transaction has committed.
    ///
    /// ```
    /// use rootmesh_core::JobOptions;
    /// use rootmesh_sqlite::Sqlite;
    /// use rootmesh_sqlite::rusqlite::{Connection, TransactionBehavior};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("shop.db");
    /// let mut shop = Connection::open(Sqlite::open(path)?.path())?;
    /// let order = shop.transaction_with_behavior(TransactionBehavior::Immediate)?;
    /// order.execute_batch("CREATE TABLE orders (item); INSERT INTO orders VALUES ('tea')")?;
    /// Sqlite::enqueue(&order, "ship", "tea", JobOptions::new())?;
    /// order.commit()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn enqueue(
        transaction: &Transaction,
        handler: &str,
        payload: impl Into<Payload>,
        options: JobOptions,
    ) -> Result<JobId, Error> {
        let path = Path::new(transaction.path().unwrap_or_default()).to_owned();
        let job = NewJob::new(handler, payload.into(), &options)?;
        check_size(&job)?;
        // SQLite rolls a transaction back by itself after some errors. The job would then commit alone.
        if transaction.is_autocommit() {
            return Err(StoreError::unavailable("the transaction has been rolled back; begin another").into());
        }
        // SQLite waits for the write lock only in a transaction that has not read yet.
        let locked = transaction.execute("DELETE FROM rootmesh_format WHERE false", []);
        let failed = |error| SqliteError::of(&path, error);
        match file::format_of(transaction).map_err(failed)? {
            Some(FORMAT) => locked.and_then(|_| admit_whole(transaction, &job)).map_err(failed)?,
            Some(found) if found > FORMAT => Err(SqliteError::NewerFormat { path, found, known: FORMAT }.into()),
            _ => Err(SqliteError::NotOurs { path }.into()),
        }
    }
}

/// Leaves nothing of the job behind if it fails, as the host may commit anyway.
fn admit_whole(db: &Connection, job: &NewJob) -> rusqlite::Result<Result<JobId, Error>> {
    db.execute_batch("SAVEPOINT rootmesh")?;
    let admitted = Edit::new(db, SystemTime::now(), Duration::ZERO).and_then(|mut edit| {
        let admission = edit.admit(job, || None)?;
        edit.close().map(|_| admission)
    });
    let ended =
        db.execute_batch(if admitted.is_ok() { "RELEASE rootmesh" } else { "ROLLBACK TO rootmesh; RELEASE rootmesh" });
    match (admitted?, ended?) {
        (Admission::New { id, .. } | Admission::Step(Watched { id, .. }), ()) => Ok(Ok(id)),
        (Admission::Known(job), ()) => Ok(job.map(|job| job.id)),
    }
}
