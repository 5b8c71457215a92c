//! What the command does as the owner of its process: for Ctrl-Z, as process 1, and when a signal ends it.

use std::ffi::c_int;
use std::os::unix::process::ExitStatusExt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{io, panic, process, thread};

use rootmesh_core::host;
use signal_hook::consts::{SIGCHLD, SIGINT, SIGTERM, SIGTSTP};
use signal_hook::iterator::{Handle, Signals};
use signal_hook::low_level::emulate_default_handler;

use crate::platform::MAIN_STACK_BYTES;

static HANDLES_STOPS: AtomicBool = AtomicBool::new(false);

/// Says that the subcommand listens for `SIGINT` and `SIGTERM` from now on. Until then they end the process, even
/// process 1, for which the kernel would drop them.
pub(super) fn take_over_stops() {
    HANDLES_STOPS.store(true, Ordering::SeqCst);
}

fn is_init() -> bool {
    process::id() == 1
}

/// Runs `body` clear of the signal state that the parent left. As process 1 of a container, the main thread meanwhile
/// reaps the orphans that it inherits.
pub fn run_as_main<T: Send>(body: impl FnOnce() -> anyhow::Result<T> + Send) -> anyhow::Result<T> {
    struct Closing(Handle);
    impl Drop for Closing {
        fn drop(&mut self) {
            self.0.close();
        }
    }
    host::reset_signals();
    if !is_init() {
        return body();
    }
    let mut signals = Signals::new([SIGCHLD, SIGINT, SIGTERM])?;
    let closing = Closing(signals.handle());
    thread::scope(|scope| {
        let main = thread::Builder::new().stack_size(MAIN_STACK_BYTES).spawn_scoped(scope, move || {
            let _closing = closing;
            body()
        })?;
        host::reap_orphans();
        for signal in signals.forever() {
            if signal != SIGCHLD && !HANDLES_STOPS.load(Ordering::SeqCst) {
                die_of(signal);
            }
            host::reap_orphans();
        }
        main.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
    })
}

/// Children have process groups of their own, which the terminal's Ctrl-Z does not reach. This passes it on.
pub fn share_ctrl_z() -> io::Result<()> {
    if !host::is_ignored(SIGTSTP) {
        let mut stops = Signals::new([SIGTSTP])?;
        let stop = |signal| host::with_children_stopped(|| _ = emulate_default_handler(signal));
        thread::Builder::new().spawn(move || stops.forever().for_each(stop))?;
    }
    Ok(())
}

/// As in "signal 9 (SIGKILL)".
pub fn describe_signal(signal: c_int) -> String {
    process::ExitStatus::from_raw(signal).to_string().replace(':', "")
}

/// Process 1 cannot die of its own signal, so it exits with the status that a shell would show.
pub(super) fn die_of(signal: c_int) -> ! {
    if !is_init() {
        let _ = emulate_default_handler(signal);
    }
    process::exit(128 + signal)
}
