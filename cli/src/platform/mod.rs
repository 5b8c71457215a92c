//! What the command needs of the operating system. `unix` and `windows` offer the same names.
//!
//! What differs only in its rules, such as quoting, is written for all systems and chosen by [`SYSTEM`], so that the
//! tests of each system try the rules of all.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum System {
    Linux,
    /// And every other Unix.
    MacOs,
    Windows,
}

pub const SYSTEM: System = match (cfg!(target_os = "linux"), cfg!(windows)) {
    (true, _) => System::Linux,
    (_, true) => System::Windows,
    _ => System::MacOs,
};

/// What Linux gives a main thread.
const MAIN_STACK_BYTES: usize = 8 << 20;
