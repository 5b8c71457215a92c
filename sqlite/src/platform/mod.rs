//! What the store needs of the operating system.
//!
//! | | Linux | Other Unix | Windows |
//! |---|---|---|---|
//! | A member's sign of life | A record lock | A record lock | A file that nobody else can write |
//! | News of a write | inotify | Polling | Polling |
//! | A remote disk is told by | Its kind | Its mount's flags | Its UNC path |

#[cfg(all(unix, not(target_os = "linux")))]
mod bsd;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(not(target_os = "linux"), rootmesh_portable))]
mod no_bell;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(all(unix, not(target_os = "linux")))]
pub(crate) use bsd::{is_mounted_alone, remote_file_system};
#[cfg(all(target_os = "linux", not(rootmesh_portable)))]
pub(crate) use linux::bell::Bell;
#[cfg(target_os = "linux")]
pub(crate) use linux::mounts::{is_mounted_alone, remote_file_system};
#[cfg(any(not(target_os = "linux"), rootmesh_portable))]
pub(crate) use no_bell::Bell;
#[cfg(unix)]
pub(crate) use unix::{LifeLock, free_bytes};
#[cfg(windows)]
pub(crate) use windows::{LifeLock, free_bytes, is_mounted_alone, remote_file_system};
