//! Linux and macOS.

mod process;
mod stops;
mod streams;

pub use self::process::{describe_signal, run_as_main, share_ctrl_z};
pub use self::stops::{Interrupts, Stops};
pub use self::streams::{Blocking, duplicate, open_as_only_writer};
