//! What the kernel says of this process and its children.

use std::fs;
use std::path::{Path, PathBuf};

/// The folder of each thread under `/proc`.
pub fn thread_folders() -> impl Iterator<Item = PathBuf> {
    fs::read_dir("/proc/self/task").expect("/proc is mounted").flatten().map(|entry| entry.path())
}

/// The number that follows `field` in the `status` file of a process's or a thread's folder.
pub fn status_figure(folder: impl AsRef<Path>, field: &str) -> Option<u64> {
    let status = fs::read_to_string(folder.as_ref().join("status")).ok()?;
    status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':')?.split_whitespace().next()?.parse().ok())
}

/// The memory that is in RAM.
pub fn resident_bytes() -> u64 {
    1024 * status_figure("/proc/self", "VmRSS").expect("/proc is mounted")
}

/// The ids of this process's children, dead but unreaped ones included.
pub fn children() -> Vec<u32> {
    let processes = fs::read_dir("/proc").expect("/proc is mounted").flatten();
    let own = processes.filter(|entry| status_figure(entry.path(), "PPid") == Some(std::process::id().into()));
    own.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

/// The number of open descriptors.
pub fn descriptors() -> usize {
    fs::read_dir("/proc/self/fd").expect("/proc is mounted").count()
}
