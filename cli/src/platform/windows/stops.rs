//! The console's events that ask the command to stop.

use std::{io, process, thread};

use tokio::signal::windows::{
    CtrlBreak, CtrlC, CtrlClose, CtrlShutdown, ctrl_break, ctrl_c, ctrl_close, ctrl_shutdown,
};
use tokio::sync::oneshot;
use windows_sys::Win32::Foundation::STATUS_CONTROL_C_EXIT;

/// For a subcommand that cleans up, and then ends as a program that Ctrl-C has killed.
pub struct Interrupts {
    close: oneshot::Sender<()>,
    thread: thread::JoinHandle<()>,
}

impl Interrupts {
    pub fn listen(clean_up: impl FnOnce() + Send + 'static) -> io::Result<Interrupts> {
        let runtime = tokio::runtime::Builder::new_current_thread().build()?;
        let mut stops = runtime.block_on(async { Stops::listen() })?;
        let (close, closed) = oneshot::channel();
        let wait = async move {
            tokio::select! {
                biased;
                () = stops.next() => true,
                _ = closed => false,
            }
        };
        let thread = thread::Builder::new().spawn(move || {
            if runtime.block_on(wait) {
                clean_up();
                process::exit(STATUS_CONTROL_C_EXIT);
            }
        })?;
        Ok(Interrupts { close, thread })
    }

    /// If an event has come, this never returns.
    pub fn end(self) {
        drop(self.close);
        let _ = self.thread.join();
    }
}

/// For a subcommand that stops in its own time. After a close or a shutdown, Windows grants only a few seconds.
pub struct Stops(CtrlC, CtrlBreak, CtrlClose, CtrlShutdown);

impl Stops {
    pub fn listen() -> io::Result<Stops> {
        Ok(Stops(ctrl_c()?, ctrl_break()?, ctrl_close()?, ctrl_shutdown()?))
    }

    pub async fn next(&mut self) {
        tokio::select! {
            _ = self.0.recv() => {}
            _ = self.1.recv() => {}
            _ = self.2.recv() => {}
            _ = self.3.recv() => {}
        }
    }
}
