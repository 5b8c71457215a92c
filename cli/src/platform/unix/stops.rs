//! The signals that ask the command to stop.

use std::{io, thread};

use rootmesh_core::host;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::{Handle, Signals};
use tokio::signal::unix::{Signal, SignalKind, signal};

use super::process::{die_of, take_over_stops};

/// For a subcommand that cleans up, and then dies of the signal as the shell expects.
pub struct Interrupts {
    handle: Handle,
    thread: thread::JoinHandle<()>,
}

impl Interrupts {
    pub fn listen(clean_up: impl FnOnce() + Send + 'static) -> io::Result<Interrupts> {
        let unless_ignored = [SIGHUP, SIGQUIT].into_iter().filter(|&signal| !host::is_ignored(signal));
        let mut signals = Signals::new([SIGINT, SIGTERM].into_iter().chain(unless_ignored))?;
        take_over_stops();
        let handle = signals.handle();
        let thread = thread::Builder::new().spawn(move || {
            if let Some(signal) = signals.forever().next() {
                clean_up();
                die_of(signal);
            }
        })?;
        Ok(Interrupts { handle, thread })
    }

    /// If a signal has come, this never returns: the process dies of it.
    pub fn end(self) {
        self.handle.close();
        let _ = self.thread.join();
    }
}

/// For a subcommand that stops in its own time.
pub struct Stops([Signal; 2]);

impl Stops {
    pub fn listen() -> io::Result<Stops> {
        let stops = Stops([signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?]);
        take_over_stops();
        Ok(stops)
    }

    pub async fn next(&mut self) {
        let [terminate, interrupt] = &mut self.0;
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    }
}
