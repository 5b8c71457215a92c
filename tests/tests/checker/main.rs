//! The exhaustive checker.

mod algorithms;
mod bugs;
#[allow(dead_code)]
#[path = "../elections/support.rs"]
mod elections;
mod limits;
mod planted;
mod races;
mod replays;
mod support;
