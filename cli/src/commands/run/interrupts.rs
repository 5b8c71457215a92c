//! Ends the commands when a signal ends the run.

use std::sync::Arc;
use std::thread;

use rootmesh_core::{Mesh, host};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

use super::output::Console;
use crate::process;

pub struct Interrupts {
    handle: signal_hook::iterator::Handle,
    thread: thread::JoinHandle<()>,
}

impl Interrupts {
    /// If a signal has come, this never returns: the process dies of it.
    pub fn end(self) {
        self.handle.close();
        let _ = self.thread.join();
    }
}

/// Children have process groups of their own, so the terminal's Ctrl-C does not reach them. This ends and reaps them,
/// and then dies of the signal as the shell expects.
pub fn stop_on_signals(mesh: &Mesh, console: Arc<Console>) -> anyhow::Result<Interrupts> {
    let unless_ignored = [SIGHUP, SIGQUIT].into_iter().filter(|&signal| !host::is_ignored(signal));
    let mut signals = Signals::new([SIGINT, SIGTERM].into_iter().chain(unless_ignored))?;
    process::take_over_stops();
    let (handle, mesh) = (signals.handle(), mesh.clone());
    let thread = thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            console.remove_bar();
            mesh.shutdown();
            process::die_of(signal);
        }
    });
    Ok(Interrupts { handle, thread })
}
