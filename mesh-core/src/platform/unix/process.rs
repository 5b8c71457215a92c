//! The first process of a child's group: its start, the wait for it, and its exit.

use std::io;
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, retry_on_intr};
use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};

use super::census::{Private, STARTING, census, reap_strays};
use super::group::Group;
use super::pipes::{Inlet, Outlet};
use super::table::own_pipe;
use super::way::{self, Exit, Lifeline, Vigil};
use crate::platform::launch::{Errand, Launch};

pub(in crate::platform) struct Process {
    id: Pid,
    exit: Exit,
}

/// Starts a child in a group of its own. There is no process if the host has reaped it already.
pub(in crate::platform) fn start(
    launch: &mut Launch<'_>,
    input: Option<&Inlet>,
    [output, errors]: [Private; 2],
    errand: Option<Errand>,
) -> io::Result<(Group, Option<Process>)> {
    reap_strays();
    let input = input.map(|input| &input.theirs);
    let pipes = [input, Some(&output), Some(&errors)].map(|end| own_pipe(end?.as_fd()));
    // Once the child runs it is too late to fail, so all that is needed then is got now.
    let (lifeline, vigil, nothing) = (Lifeline::new()?, Vigil::new()?, Private::nothing()?);

    let starting = STARTING.read();
    let id = way::launch(launch, [input.unwrap_or(&nothing), &output, &errors].map(AsFd::as_fd), &lifeline)?;
    let group = Group::new(id, errand, lifeline, pipes);
    drop((starting, output, errors));
    match vigil.begin(id, nothing) {
        Ok(exit) => Ok((group, Some(Process { id, exit }))),
        Err(error) if Errno::from_io_error(&error) == Some(Errno::SRCH) => Ok((group, None)),
        Err(error) => {
            group.kill();
            group.forget();
            reap(id);
            Err(io::Error::other(format!("cannot watch the child process: {error}")))
        }
    }
}

fn reap(id: Pid) -> Option<ExitStatus> {
    let (_, status) = retry_on_intr(|| waitpid(Some(id), WaitOptions::empty())).ok()??;
    Some(ExitStatus::from_raw(status.as_raw()))
}

impl Process {
    /// Call it once it has exited. There is no status if the host took that.
    pub fn reap(&mut self) -> Option<ExitStatus> {
        self.exit.finish();
        reap(self.id)
    }

    pub fn kill(&self) {
        let _ = kill_process(self.id, Signal::KILL);
    }

    /// Leaves it to be reaped at some later start.
    pub fn abandon(&self) {
        census().strays.push(self.id);
    }
}

/// Waits until the process has exited, an output has bytes or has ended, or the input has room. It says which of the
/// first three.
pub(in crate::platform) fn wait_for_news(
    process: Option<&Process>,
    outputs: [Option<&Outlet>; 2],
    input: Option<&Inlet>,
    wait: Duration,
) -> io::Result<[bool; 3]> {
    let [output, errors] = outputs.map(|outlet| Some(&outlet?.0));
    let sources = [process.map(|process| &process.exit.signal), output, errors, input.map(|input| &input.ours)];
    let events = [PollFlags::IN, PollFlags::IN, PollFlags::IN, PollFlags::OUT];
    let mut entries = Vec::with_capacity(sources.len());
    entries.extend(sources.iter().zip(events).filter_map(|(source, event)| Some(PollFd::new((*source)?, event))));
    match poll(&mut entries, Timespec::try_from(wait).ok().as_ref()) {
        Ok(_) | Err(Errno::INTR) => {}
        Err(error) => return Err(error.into()),
    }
    let mut news = entries.iter().map(|entry| !entry.revents().is_empty());
    Ok([0, 1, 2].map(|at| sources[at].is_some() && news.next() == Some(true)))
}

/// Whether a start failed for want of descriptors or processes, which the end of another child would free.
pub(crate) fn is_shortage(error: &io::Error) -> bool {
    matches!(Errno::from_io_error(error), Some(Errno::MFILE | Errno::NFILE | Errno::AGAIN))
}

/// Whether a process was killed, and did not choose its status.
pub(crate) fn is_crash(status: ExitStatus) -> bool {
    status.code().is_none()
}

/// The signal that killed a process, and how it ended in words.
pub(crate) fn describe_exit(status: ExitStatus) -> (Option<i32>, String) {
    match status.code() {
        Some(code) => (None, format!("exited with status {code}")),
        None => (status.signal(), format!("was killed by {status}").replace("signal:", "signal")),
    }
}
