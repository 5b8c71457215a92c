//! Algorithms behind the plugin ABI. The modules for Unix compile C with `cc`.

#[cfg(unix)]
mod abi;
#[allow(dead_code)]
#[path = "../elections/support.rs"]
mod elections;
#[cfg(unix)]
mod errors;
#[cfg(unix)]
mod running;
#[cfg_attr(windows, allow(dead_code))]
mod support;
#[cfg(unix)]
mod timed;
mod whole_runs;
