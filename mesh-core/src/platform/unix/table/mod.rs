//! What the system says of its processes. POSIX has no way to ask, so each system has its own file.

#[cfg(target_os = "macos")]
mod libproc;
#[cfg(target_os = "linux")]
mod procfs;

#[cfg(target_os = "macos")]
pub(super) use libproc::{Entry, own_pipe};
#[cfg(target_os = "linux")]
pub(super) use procfs::{Entry, own_pipe};

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
compile_error!("Rootmesh runs on Linux, macOS and Windows; it cannot read this system's table of processes");
