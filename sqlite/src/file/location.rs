//! Where a store is.
//!
//! Closing any descriptor of a file drops all the POSIX locks that the process has on it, SQLite's too. So only SQLite
//! ever opens a database that exists.

use std::fs::{self, Metadata, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use super::mounts;
use crate::error::SqliteError;
use crate::options::Options;

/// A file's device and inode.
pub(super) type Identity = (u64, u64);

#[derive(Clone, Debug)]
pub(crate) struct Location {
    /// Absolute and without links, so that all processes agree on the names beside it.
    pub path: PathBuf,
    pub(super) identity: Identity,
}

fn identity(file: &Metadata) -> Identity {
    (file.dev(), file.ino())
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
        let path = fs::canonicalize(given).or_else(|_| std::path::absolute(given)).map_err(cannot_open)?;
        if !options.trust_file_system {
            mounts::check_local(path.parent().unwrap_or(&path), &path)?;
        }
        match OpenOptions::new().write(true).create_new(true).mode(0o600).open(&path) {
            Err(cause) if cause.kind() != ErrorKind::AlreadyExists => return Err(cannot_open(cause)),
            created => drop(created),
        }
        let path = fs::canonicalize(path).map_err(cannot_open)?;
        let file = fs::metadata(&path).map_err(cannot_open)?;
        if !file.is_file() {
            return Err(cannot_open(io::Error::other("it is not a regular file; give a name such as jobs.db")));
        }
        mounts::check_not_mounted_alone(&path)?;
        Ok(Location { path, identity: identity(&file) })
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
        match fs::metadata(&self.path) {
            Ok(file) if identity(&file) == self.identity => Ok(file.len()),
            Err(cause) if cause.kind() != ErrorKind::NotFound => Err(SqliteError::cannot_open(&self.path, cause)),
            _ => Err(SqliteError::Moved { path: self.path.clone() }),
        }
    }

    pub fn wal_bytes(&self) -> Option<u64> {
        fs::metadata(self.beside("-wal")).ok().map(|file| file.len())
    }

    pub fn free_bytes(&self) -> u64 {
        let is_root = rustix::process::geteuid().is_root();
        let free = |disk: rustix::fs::StatVfs| disk.f_frsize * if is_root { disk.f_bfree } else { disk.f_bavail };
        rustix::fs::statvfs(&self.path).map_or(u64::MAX, free)
    }
}
