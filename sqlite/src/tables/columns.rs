//! Values as the columns hold them.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rootmesh_core::store::later;
use rootmesh_core::{JobId, JobOptions, JobState, Priority};
use rusqlite::types::Type;
use rusqlite::{Error, Row};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

/// Each at the place of its number.
pub(super) const STATES: [JobState; 6] = [
    JobState::Waiting,
    JobState::Scheduled,
    JobState::Running,
    JobState::Failed,
    JobState::Succeeded,
    JobState::Waiting,
];
pub(super) const WAITING: i64 = 0;
pub(super) const SCHEDULED: i64 = 1;
pub(super) const RUNNING: i64 = 2;
pub(super) const FAILED: i64 = 3;
pub(super) const SUCCEEDED: i64 = 4;
pub(super) const FOLLOWING: i64 = 5;

/// SQLite's limit on a row is 10⁹ bytes.
pub(crate) const LARGEST_BLOB: usize = 900 << 20;

pub(super) const RANKS: [u8; 3] = [0, 1, 2];

/// Why a job that has ended is kept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shelf {
    Results,
    Failures,
    Keys,
}

pub(crate) fn rank_of(options: &JobOptions) -> u8 {
    match options.priority.unwrap_or_default() {
        Priority::High => 0,
        Priority::Normal => 1,
        Priority::Low => 2,
    }
}

/// An id past the range becomes negative, which no row's is.
pub(super) fn row_id(id: JobId) -> i64 {
    id.0 as i64
}

pub(super) fn id_at(row: &Row, column: usize) -> rusqlite::Result<JobId> {
    row.get(column).map(|id: i64| JobId(id as u64))
}

pub(super) fn nanos(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos().try_into().unwrap_or(i64::MAX)
}

/// For a job whose delay begins `now`.
pub(super) fn due_of(options: &JobOptions, now: SystemTime) -> Option<i64> {
    options.delay.filter(|delay| !delay.is_zero()).map(|delay| nanos(later(now, delay)))
}

pub(super) fn time_at(row: &Row, column: usize) -> rusqlite::Result<Option<SystemTime>> {
    Ok(row.get::<_, Option<i64>>(column)?.map(|nanos| UNIX_EPOCH + Duration::from_nanos(nanos.max(0) as u64)))
}

pub(super) fn wide_at(row: &Row, column: usize) -> rusqlite::Result<Option<u128>> {
    Ok(row.get::<_, Option<[u8; 16]>>(column)?.map(u128::from_be_bytes))
}

pub(super) fn json(value: &impl Serialize) -> rusqlite::Result<String> {
    serde_json::to_string(value).map_err(|cause| Error::ToSqlConversionFailure(cause.into()))
}

pub(super) fn json_at<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<Option<T>> {
    let value = row.get_ref(column)?.as_bytes_or_null()?.map(serde_json::from_slice).transpose();
    value.map_err(|cause| Error::FromSqlConversionFailure(column, Type::Text, cause.into()))
}

pub(super) fn digest(bytes: impl AsRef<[u8]>) -> [u8; 32] {
    Sha256::digest(bytes).into()
}
