//! The SQLite store.

#[path = "../stores/suite.rs"]
mod suite;
mod support;

suite::tests!(support::File::new());
