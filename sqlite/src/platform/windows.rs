//! Locks, free space and remote disks, on Windows.

use std::fs::{self, File};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::path::{Component, Path, Prefix};

use windows_sys::Win32::Foundation::ERROR_SHARING_VIOLATION;
use windows_sys::Win32::Storage::FileSystem::{FILE_SHARE_DELETE, FILE_SHARE_READ};

/// A file that is open for writing. Unlike a lock on its bytes, that begins with its creation and ends with its process.
pub(crate) struct LifeLock {
    _file: File,
}

impl LifeLock {
    /// The file takes its permissions from its folder, as the store did.
    pub fn create(path: &Path, _store: &Path) -> io::Result<LifeLock> {
        File::options()
            .write(true)
            .create_new(true)
            .share_mode(FILE_SHARE_READ)
            .open(path)
            .map(|_file| LifeLock { _file })
    }

    /// Those who ask only read, so they do not take each other for the holder.
    pub fn is_held(path: &Path) -> io::Result<bool> {
        match File::options().read(true).share_mode(FILE_SHARE_READ | FILE_SHARE_DELETE).open(path) {
            Err(cause) if cause.raw_os_error() == Some(ERROR_SHARING_VIOLATION as i32) => Ok(true),
            opened => opened.map(|_| false),
        }
    }

    /// Nobody can delete the file while it is held.
    pub fn has_name(&self) -> bool {
        true
    }
}

pub(crate) fn free_bytes(path: &Path) -> io::Result<u64> {
    fs4::available_space(path)
}

/// A drive letter that stands for a share resolves to the share's own path.
pub(crate) fn remote_file_system(folder: &Path) -> io::Result<Option<String>> {
    let is_share = matches!(
        fs::canonicalize(folder)?.components().next(),
        Some(Component::Prefix(start)) if matches!(start.kind(), Prefix::UNC(..) | Prefix::VerbatimUNC(..))
    );
    Ok(is_share.then(|| "a network share".to_owned()))
}

/// Windows mounts only folders.
pub(crate) fn is_mounted_alone(_file: &Path) -> bool {
    false
}
