//! The SQLite store.

mod deaths;
#[cfg(target_os = "linux")]
mod disks;
mod files;
mod format;
mod keeping;
mod kills;
mod sharing;
mod steps;
#[path = "../stores/suite/mod.rs"]
mod suite;
mod support;

suite::tests!(support::File::new());
