//! The first process of a child's job object, and the wait for it.

use std::io;
use std::os::windows::io::AsRawHandle;
use std::process::{Child, ExitStatus};
use std::time::Duration;

use windows_sys::Win32::System::Threading::TerminateProcess;

use super::exit::KILLED;
use super::inlet::Inlet;
use super::outlet::Outlet;
use super::overlapped::{Transfer, await_any, is_set};

pub(in crate::platform) struct Process(pub(super) Child);

impl Process {
    /// Call it once it has exited.
    pub fn reap(&mut self) -> Option<ExitStatus> {
        self.0.wait().ok()
    }

    pub fn kill(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateProcess(self.0.as_raw_handle(), KILLED) };
    }

    /// Nobody has to reap it.
    pub fn abandon(&self) {}
}

/// Waits until the process has exited, an output has bytes or has ended, or the input has room. It says which of the
/// first three.
pub(in crate::platform) fn wait_for_news(
    process: Option<&Process>,
    outputs: [Option<&Outlet>; 2],
    input: Option<&Inlet>,
    wait: Duration,
) -> io::Result<[bool; 3]> {
    let exit = process.map(|process| process.0.as_raw_handle());
    let [output, errors] = outputs.map(|outlet| outlet.map(Outlet::watch).transpose());
    let watches = [output?, errors?];
    if !watches.iter().any(|watch| matches!(watch, Some(None))) {
        let transfers = watches.iter().flatten().flatten().chain(input.and_then(|input| input.writing.as_ref()));
        await_any(&Vec::from_iter(transfers.map(Transfer::event).chain(exit)), Some(wait))?;
    }
    let [output, errors] = watches.map(|watch| watch.is_some_and(|watch| watch.is_none_or(|watch| watch.is_over())));
    Ok([exit.is_some_and(is_set), output, errors])
}
