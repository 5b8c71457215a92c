//! Why a file cannot be used.

use std::io;
use std::path::{Path, PathBuf};

use rootmesh_core::{Error, StoreError, StoreErrorKind};
use rusqlite::{ErrorCode, ffi};

/// Why a file cannot be opened or written. A mesh gives it as the [cause](StoreError::cause) of an [`Error::Store`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)] // Each variant's message is its documentation.
pub enum SqliteError {
    #[error("cannot open or create {path:?}: {cause}")]
    CannotOpen { path: PathBuf, cause: String },
    #[error("{path:?} is not a Rootmesh store, and was left as it is; choose another file")]
    NotOurs { path: PathBuf },
    #[error(
        "{path:?} has format {found}, but this Rootmesh reads only up to {known}; upgrade it, or choose another file"
    )]
    NewerFormat { path: PathBuf, found: i64, known: i64 },
    #[error("{path:?} is damaged ({cause}); restore a backup, try `sqlite3 FILE .recover` on a copy, or move it away")]
    Damaged { path: PathBuf, cause: String },
    #[error("{path:?} is on {file_system}, where SQLite's locks and shared memory are not safe; use a local disk")]
    NotLocal { path: PathBuf, file_system: String },
    #[error("{path:?} is mounted by itself, so the log beside it would be lost; mount its folder instead")]
    MountedAlone { path: PathBuf },
    #[error("{path:?} was in use when this process was forked; start meshes after the fork, or exec first")]
    Forked { path: PathBuf },
    #[error("the disk of {path:?} is full; work resumes when there is room")]
    Full { path: PathBuf },
    #[error(
        "the log of {path:?} is past `max_wal_bytes` ({limit}), because another connection keeps a read open; end it"
    )]
    LogFull { path: PathBuf, limit: u64 },
    #[error("{path:?} is locked by another connection; end its transaction, or resume its process")]
    Locked { path: PathBuf },
    #[error("{path:?} was deleted or replaced while in use; restart this process")]
    Moved { path: PathBuf },
    #[error("the disk of {path:?} did not confirm a write, which may or may not last: {cause}")]
    Unconfirmed { path: PathBuf, cause: String },
    #[error("cannot read or write {path:?}: {cause}; check its disk, its quota and its permissions")]
    Io { path: PathBuf, cause: String },
}

impl SqliteError {
    pub(crate) fn of(path: &Path, error: rusqlite::Error) -> SqliteError {
        let (path, cause) = (path.to_owned(), error.to_string());
        let Some(ffi::Error { code, extended_code }) = error.sqlite_error() else {
            return SqliteError::Damaged { path, cause };
        };
        match code {
            ErrorCode::DatabaseBusy | ErrorCode::FileLockingProtocolFailed => SqliteError::Locked { path },
            ErrorCode::DiskFull => SqliteError::Full { path },
            ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase => SqliteError::Damaged { path, cause },
            ErrorCode::CannotOpen | ErrorCode::ReadOnly => SqliteError::CannotOpen { path, cause },
            _ if extended_code.get() == ffi::SQLITE_IOERR_FSYNC => SqliteError::Unconfirmed { path, cause },
            _ => SqliteError::Io { path, cause },
        }
    }

    pub(crate) fn cannot_open(path: &Path, cause: impl Into<io::Error>) -> SqliteError {
        SqliteError::CannotOpen { path: path.to_owned(), cause: cause.into().to_string() }
    }
}

impl From<SqliteError> for Error {
    fn from(error: SqliteError) -> Error {
        let kind = match error {
            SqliteError::Full { .. } | SqliteError::LogFull { .. } => StoreErrorKind::Full,
            SqliteError::Unconfirmed { .. } => StoreErrorKind::Unconfirmed,
            _ => StoreErrorKind::Unavailable,
        };
        StoreError::new(kind, error).into()
    }
}
