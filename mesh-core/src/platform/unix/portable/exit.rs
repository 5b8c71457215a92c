//! Tells of a child's exit through a pipe, which a thread closes once it has waited for the child.
//!
//! The thread does not reap it. So, as with a pidfd, its number stays ours until its owner has heard.

use std::io;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crossbeam_channel::Sender;
use rustix::io::retry_on_intr;
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

use crate::platform::unix::census::Private;
use crate::platform::unix::signals::without_signals;

const PAUSE_WHILE_STOPPED: Duration = Duration::from_millis(50);

/// What must be got before a child starts, to hear of its exit.
pub struct Vigil {
    child: Sender<Pid>,
    exit: Exit,
}

impl Vigil {
    pub fn new() -> io::Result<Vigil> {
        let [signal, held] = Private::pipe()?;
        let (child, started) = crossbeam_channel::bounded(1);
        let keep = move || {
            if let Ok(child) = started.recv() {
                await_exit(child);
            }
            drop(held);
        };
        let thread = without_signals(|| thread::Builder::new().name("rm-exit".to_owned()).spawn(keep))?;
        Ok(Vigil { child, exit: Exit { signal, thread: Some(thread) } })
    }

    pub(in crate::platform::unix) fn begin(self, child: Pid, _spare: Private) -> io::Result<Exit> {
        self.child.send(child).map_err(io::Error::other)?;
        Ok(self.exit)
    }
}

/// It also returns if the host has reaped the child.
fn await_exit(child: Pid) {
    let wait = || retry_on_intr(|| waitid(WaitId::Pid(child), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT));
    // macOS reports a stopped child too, though it was not asked to.
    while matches!(wait(), Ok(Some(status)) if status.stopped() || status.trapped()) {
        thread::sleep(PAUSE_WHILE_STOPPED);
    }
}

pub struct Exit {
    /// It is readable once the child has exited.
    pub(in crate::platform::unix) signal: Private,
    thread: Option<JoinHandle<()>>,
}

impl Exit {
    /// Call it once the child has exited. Otherwise the thread stays for as long as the child.
    pub fn finish(&mut self) {
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}
