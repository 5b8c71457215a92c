//! Where a store is.
//!
//! Closing any descriptor of a file drops all the POSIX locks that the process has on it, SQLite's too. So only SQLite
//! ever opens a database that exists.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use file_id::{FileId, get_file_id};
use rootmesh_core::host::create_private;

use crate::error::SqliteError;
use crate::options::Options;
use crate::platform;

#[derive(Clone, Debug)]
pub(crate) struct Location {
    /// Absolute and without links, so that all processes agree on the names beside it.
    pub path: PathBuf,
    pub(super) identity: FileId,
}

impl Location {
    /// Creates an empty file if there is none.
    pub fn prepare(given: &Path, options: &Options) -> Result<Location, SqliteError> {
        let cannot_open = |cause| SqliteError::cannot_open(given, cause);
        if given == Path::new(":memory:") {
            return Err(cannot_open(io::Error::other(
                "a store needs a file; a mesh with no store keeps jobs in memory",
            )));
        }
        let path = dunce::canonicalize(given).or_else(|_| std::path::absolute(given)).map_err(cannot_open)?;
        if !options.trust_file_system
            && let Some(file_system) = platform::remote_file_system(path.parent().unwrap_or(&path))
                .map_err(|cause| SqliteError::cannot_open(&path, cause))?
        {
            return Err(SqliteError::NotLocal { path, file_system });
        }
        match create_private(&path) {
            Err(cause) if cause.kind() != ErrorKind::AlreadyExists && !path.is_dir() => return Err(cannot_open(cause)),
            created => drop(created),
        }
        let path = dunce::canonicalize(path).map_err(cannot_open)?;
        let file = fs::metadata(&path).map_err(cannot_open)?;
        if !file.is_file() {
            return Err(cannot_open(io::Error::other("it is not a regular file; give a name such as jobs.db")));
        } else if platform::is_mounted_alone(&path) {
            return Err(SqliteError::MountedAlone { path });
        }
        Ok(Location { identity: get_file_id(&path).map_err(cannot_open)?, path })
    }

    /// The path with `suffix` at the end of its name.
    pub fn beside(&self, suffix: &str) -> PathBuf {
        let mut path = self.path.clone().into_os_string();
        path.push(suffix);
        path.into()
    }

    pub fn error(&self, error: rusqlite::Error) -> SqliteError {
        SqliteError::of(&self.path, error)
    }

    /// The file's size, unless the path no longer leads to it.
    pub fn bytes(&self) -> Result<u64, SqliteError> {
        match fs::metadata(&self.path).and_then(|file| Ok((file.len(), get_file_id(&self.path)?))) {
            Ok((bytes, identity)) if identity == self.identity => Ok(bytes),
            Err(cause) if cause.kind() != ErrorKind::NotFound => Err(SqliteError::cannot_open(&self.path, cause)),
            _ => Err(SqliteError::Moved { path: self.path.clone() }),
        }
    }

    pub fn wal_bytes(&self) -> Option<u64> {
        fs::metadata(self.beside("-wal")).ok().map(|file| file.len())
    }

    pub fn free_bytes(&self) -> u64 {
        platform::free_bytes(&self.path).unwrap_or(u64::MAX)
    }
}
