//! Starts a child, and keeps up with what it writes and whether it still runs.

use std::io;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use crate::platform::budget::Budget;
use crate::platform::group::ProcessGroup;
use crate::platform::launch::{Errand, Launch};
use crate::platform::leftovers::{Leftovers, Looks};
use crate::platform::output::{Errors, Listener, Stream, Watcher};
use crate::platform::system::{self, Inlet, Outlet, Process};

/// What a child is connected to.
pub(crate) struct Wiring {
    /// Whether its input is a pipe from us, and not the null device.
    pub has_input: bool,
    pub errors_kept: usize,
    pub listener: Option<Listener>,
    /// None for a child that stays between jobs.
    pub errand: Option<Errand>,
}

pub(super) enum Leader {
    Running(Process),
    /// With its status, unless the host took that.
    Reaped(Option<ExitStatus>),
    /// It outlived being killed, or could not be.
    Astray,
}

impl Leader {
    pub fn process(&self) -> Option<&Process> {
        if let Leader::Running(process) = self { Some(process) } else { None }
    }
}

pub(crate) struct Child {
    pub(super) leader: Leader,
    pub group: Arc<ProcessGroup>,
    pub(super) input: Option<Inlet>,
    pub(super) written: u64,
    pub(super) budget: Option<Budget>,
    pub output: Stream,
    pub errors: Arc<Mutex<Errors>>,
    _watcher: Option<Watcher>,
}

impl Child {
    pub fn spawn(launch: &mut Launch<'_>, wiring: Wiring) -> io::Result<Child> {
        let stays = wiring.errand.is_none();
        let input = wiring.has_input.then(|| Inlet::new(stays)).transpose()?;
        let ((output, their_output), (errors, their_errors)) = (Outlet::new()?, Outlet::new()?);
        let needs_watcher = stays && wiring.listener.is_some();
        let errors = Arc::new(Mutex::new(Errors::new(Stream::new(errors), wiring.errors_kept, wiring.listener)));
        let watcher = needs_watcher.then(|| Watcher::start(Arc::clone(&errors))).transpose()?;
        let (group, process) = system::start(launch, input.as_ref(), [their_output, their_errors], wiring.errand)?;
        Ok(Child {
            leader: process.map_or(Leader::Reaped(None), Leader::Running),
            group: Arc::new(ProcessGroup::new(group)),
            input,
            written: 0,
            budget: None,
            output: Stream::new(output),
            errors,
            _watcher: watcher,
        })
    }

    /// Waits until the child writes, exits or, if we are `writing`, has room for more. It reads and reaps what there is.
    pub(super) fn take_news(&mut self, writing: bool, wait: Duration) -> io::Result<()> {
        let errors = self.errors.lock().stream.pipe.clone();
        let outputs = [self.output.pipe.as_deref(), errors.as_deref()];
        let input = self.input.as_ref().filter(|_| writing);
        let [exited, has_output, has_errors] = system::wait_for_news(self.leader.process(), outputs, input, wait)?;
        drop(errors);
        if exited && let Leader::Running(process) = &mut self.leader {
            self.leader = Leader::Reaped(process.reap());
            self.output.read_rest()?;
            self.errors.lock().read(Stream::read_rest)?;
        }
        if has_output {
            self.output.read()?;
        }
        if has_errors {
            self.errors.lock().read(Stream::read)?;
        }
        Ok(())
    }

    pub fn is_running(&self) -> bool {
        matches!(self.leader, Leader::Running(_))
    }

    pub(super) fn survey_if_due(&self, looks: &mut Looks) -> Option<Leftovers> {
        (looks.is_survey_due() && !self.is_running()).then(|| self.group.members.survey())
    }

    pub(super) fn is_gone(&self, survey: Option<&Leftovers>) -> bool {
        !self.is_running() && (!self.group.has_members() || survey.is_some_and(|survey| survey.are_all_dead))
    }

    /// How the child ended, after [`Child::end`].
    pub fn status(&self) -> io::Result<ExitStatus> {
        match self.leader {
            Leader::Reaped(Some(status)) => Ok(status),
            Leader::Reaped(None) => Err(io::Error::other(
                "the child's exit status is lost; the host must not ignore SIGCHLD, or wait for children not its own",
            )),
            Leader::Running(_) | Leader::Astray => Err(io::Error::other("the child cannot be killed")),
        }
    }
}
