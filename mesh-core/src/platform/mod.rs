//! All that depends on the operating system: forks, child processes and standard streams. This is the Linux version,
//! which needs a kernel from 5.3 on.

#![allow(unsafe_code)]

#[cfg(not(target_os = "linux"))]
compile_error!("Rootmesh runs on Linux only; its `platform` module has no version for this system yet");

mod child;
mod fork;
mod group;
mod main_thread;
mod streams;

pub(crate) use child::{Child, Stop, describe_exit};
pub(crate) use fork::Generation;
pub(crate) use group::ProcessGroup;
pub use main_thread::anchor_main_thread;
pub(crate) use streams::take_standard_streams;
