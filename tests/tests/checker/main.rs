//! The exhaustive checker.

mod algorithms;
mod bugs;
mod claims;
#[allow(dead_code)]
#[path = "../elections/support.rs"]
mod elections;
mod inert;
mod known;
mod limits;
mod planted;
mod purity;
mod races;
mod replays;
mod support;
mod threads;
mod timed;
mod timed_planted;
