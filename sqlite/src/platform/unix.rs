//! Locks and free space, on every Unix.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

use rootmesh_core::host::create_private;
use rustix::fs::{FlockOperation, fcntl_lock, statvfs};
use rustix::process::{FlockType, fcntl_getlk, geteuid};

/// A POSIX record lock, the only kind that a forked child does not share: under any other, a child that outlived its
/// parent would hide the death.
pub(crate) struct LifeLock(File);

impl LifeLock {
    /// Makes and locks the file, for whoever can read `store`.
    pub fn create(path: &Path, store: &Path) -> io::Result<LifeLock> {
        let (store, file) = (fs::metadata(store)?, create_private(path)?);
        // Only root may give a file away, and only root needs to.
        let _ = fchown(&file, Some(store.uid()), Some(store.gid()));
        let _ = file.set_permissions(store.permissions());
        fcntl_lock(&file, FlockOperation::NonBlockingLockExclusive)?;
        Ok(LifeLock(file))
    }

    /// Never ask of one's own: a process cannot see that, and would drop it by closing the file.
    pub fn is_held(path: &Path) -> io::Result<bool> {
        Ok(fcntl_getlk(File::open(path)?, &FlockType::WriteLock.into())?.is_some())
    }

    /// False once someone has deleted the file.
    pub fn has_name(&self) -> bool {
        self.0.metadata().is_ok_and(|file| file.nlink() > 0)
    }
}

pub(crate) fn free_bytes(path: &Path) -> io::Result<u64> {
    let disk = statvfs(path)?;
    Ok(disk.f_frsize * if geteuid().is_root() { disk.f_bfree } else { disk.f_bavail })
}
