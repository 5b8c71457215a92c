//! The SQLite store.

mod deaths;
mod disks;
mod files;
mod keeping;
mod kills;
mod sharing;
#[path = "../stores/suite.rs"]
mod suite;
mod support;

suite::tests!(support::File::new());
