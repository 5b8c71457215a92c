//! Connects to a file, tells whose it is, and makes a store of an empty one.

use std::time::{Duration, Instant};

use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
use rusqlite::{Connection, ErrorCode, MAIN_DB, OpenFlags, Transaction, TransactionBehavior};

use super::location::Location;
use super::presence;
use crate::error::SqliteError;
use crate::options::Durability;

pub(crate) const FORMAT: i64 = 1;
const APPLICATION_ID: i64 = i32::from_be_bytes(*b"RMsh") as i64;
const SMALLEST_DATABASE: u64 = 512;
/// Reading all of a larger file would delay the start. Its damage is reported when it is met.
const LARGEST_CHECKED: u64 = 16 << 20;
/// How long opening waits for another connection's lock.
const PATIENCE: Duration = Duration::from_secs(60);

fn number(db: &Connection, sql: &str) -> rusqlite::Result<i64> {
    db.prepare_cached(sql)?.query_row([], |row| row.get(0))
}

/// `None` if the database is no store.
pub(crate) fn format_of(db: &Connection) -> rusqlite::Result<Option<i64>> {
    if number(db, "PRAGMA application_id")? == APPLICATION_ID {
        return number(db, "PRAGMA user_version").map(Some);
    }
    match number(db, "SELECT count(*) FROM sqlite_schema WHERE name = 'rootmesh_format'")? {
        0 => Ok(None),
        _ => number(db, "SELECT version FROM rootmesh_format").map(Some),
    }
}

fn is_blank(db: &Connection) -> rusqlite::Result<bool> {
    let marks = ["SELECT count(*) FROM sqlite_schema", "PRAGMA application_id", "PRAGMA user_version"];
    marks.into_iter().try_fold(true, |is_blank, sql| Ok(is_blank && number(db, sql)? == 0))
}

/// Repeats `work` while the file is locked. SQLite's own time-out does not cover every such case.
pub(crate) fn patiently<T>(mut work: impl FnMut() -> rusqlite::Result<T>) -> rusqlite::Result<T> {
    let start = Instant::now();
    loop {
        match work() {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) && start.elapsed() < PATIENCE => {
                std::thread::sleep(Duration::from_millis(1));
            }
            done => return done,
        }
    }
}

/// SQLite's own handler soon sleeps for 100 ms at a time, and so misses the gaps between a busy writer's commits.
fn wait_briefly(tries: i32) -> bool {
    std::thread::sleep(Duration::from_micros(200));
    tries < 40
}

pub(crate) fn set_durability(db: &Connection, durability: Durability) -> rusqlite::Result<()> {
    db.pragma_update(None, "synchronous", if durability == Durability::PowerCut { "FULL" } else { "NORMAL" })
}

/// A connection to a store of this format, in WAL mode, whose commits wait for the disk.
pub(crate) fn connect(location: &Location, adopt: bool, is_thorough: bool) -> Result<Connection, SqliteError> {
    let (path, failed) = (location.path.clone(), |error| location.error(error));
    presence::check_not_inherited(location)?;
    let (wal_bytes, bytes) = (location.wal_bytes(), location.bytes()?);
    // SQLite would take either for a new database, and delete the log.
    if bytes == 0 && wal_bytes.is_some_and(|bytes| bytes > 0) {
        let cause = "it is empty, but the -wal file beside it is not; delete both to start afresh".to_owned();
        return Err(SqliteError::Damaged { path, cause });
    } else if (1..SMALLEST_DATABASE).contains(&bytes) {
        return Err(SqliteError::NotOurs { path });
    }
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut db = Connection::open_with_flags(&path, flags).map_err(failed)?;
    db.busy_handler(Some(wait_briefly)).map_err(failed)?;
    // On macOS a plain `fsync` leaves the data in the drive's cache. Other systems ignore this.
    db.pragma_update(None, "fullfsync", true).map_err(failed)?;
    db.set_prepared_statement_cache_capacity(64);
    // Closing would move a log into a file that may not be ours.
    db.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, wal_bytes.is_some()).map_err(failed)?;
    if db.is_readonly(MAIN_DB).map_err(failed)? {
        return Err(SqliteError::cannot_open(&path, std::io::ErrorKind::PermissionDenied));
    }
    match patiently(|| find_or_create(&db, adopt)) {
        Ok(Some(FORMAT)) => {}
        Ok(Some(found)) if found > FORMAT => return Err(SqliteError::NewerFormat { path, found, known: FORMAT }),
        Ok(Some(found)) => return Err(SqliteError::Damaged { path, cause: format!("its `user_version` is {found}") }),
        Err(error) if error.sqlite_error_code() != Some(ErrorCode::NotADatabase) => return Err(failed(error)),
        _ => return Err(SqliteError::NotOurs { path }),
    }
    let reads_all = is_thorough && bytes + wal_bytes.unwrap_or(0) <= LARGEST_CHECKED;
    if let Some(cause) = patiently(|| find_damage(&db, reads_all)).map_err(failed)? {
        return Err(SqliteError::Damaged { path, cause });
    }
    let mode: String = patiently(|| db.query_row("PRAGMA journal_mode = WAL", [], |row| row.get(0))).map_err(failed)?;
    if mode != "wal" {
        return Err(SqliteError::NotLocal { path, file_system: "a file system without shared memory".to_owned() });
    }
    db.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false).map_err(failed)?;
    patiently(|| set_durability(&db, Durability::PowerCut)).map_err(failed)?;
    Ok(db)
}

fn find_or_create(db: &Connection, adopt: bool) -> rusqlite::Result<Option<i64>> {
    // One transaction reads and then writes, so of two processes that find the file blank, one is told to try again.
    let db = Transaction::new_unchecked(db, TransactionBehavior::Deferred)?;
    let (format, is_blank) = (format_of(&db)?, is_blank(&db)?);
    if format.is_some() || !(is_blank || adopt) {
        return Ok(format);
    }
    if !adopt {
        db.pragma_update(None, "application_id", APPLICATION_ID)?;
        db.pragma_update(None, "user_version", FORMAT)?;
    }
    db.execute_batch(include_str!("schema.sql"))?;
    db.commit().map(|()| Some(FORMAT))
}

fn find_damage(db: &Connection, reads_all: bool) -> rusqlite::Result<Option<String>> {
    for line in include_str!("schema.sql").lines().filter(|line| line.starts_with("CREATE")) {
        let name = line.split(' ').find(|word| word.starts_with("rootmesh_"));
        if !db.prepare_cached("SELECT 1 FROM sqlite_schema WHERE name = ?")?.exists([name])? {
            return Ok(Some(format!("it lacks {}", name.unwrap_or_default())));
        }
    }
    if !reads_all {
        return Ok(None);
    }
    let verdict: String = db.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
    Ok(verdict.lines().last().filter(|&line| line != "ok").map(str::to_owned))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::options::Options;

    #[test]
    fn a_connection_asks_the_drive_to_empty_its_cache() {
        let folder = tempfile::tempdir().unwrap();
        let location = Location::prepare(&folder.path().join("jobs.db"), &Options::default()).unwrap();
        assert_eq!(number(&connect(&location, false, true).unwrap(), "PRAGMA fullfsync"), Ok(1));
    }
}
