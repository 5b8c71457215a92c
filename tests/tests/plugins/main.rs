//! Algorithms behind the plugin ABI.

mod abi;
#[allow(dead_code)]
#[path = "../elections/support.rs"]
mod elections;
mod errors;
mod running;
mod support;
mod timed;
mod whole_runs;
