//! Windows.

mod stops;
mod streams;

use std::{io, panic, thread};

pub use self::stops::{Interrupts, Stops};
pub use self::streams::{Blocking, duplicate, open_as_only_writer};
use super::MAIN_STACK_BYTES;

/// Runs `body` with more stack than the 1 MiB of the main thread.
pub fn run_as_main<T: Send>(body: impl FnOnce() -> anyhow::Result<T> + Send) -> anyhow::Result<T> {
    thread::scope(|scope| {
        let main = thread::Builder::new().stack_size(MAIN_STACK_BYTES).spawn_scoped(scope, body)?;
        main.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
    })
}

/// Here Ctrl-Z stops no program.
pub fn share_ctrl_z() -> io::Result<()> {
    Ok(())
}

/// The signal is one that ended a job on another member of a cluster.
pub fn describe_signal(signal: i32) -> String {
    format!("signal {signal}")
}
