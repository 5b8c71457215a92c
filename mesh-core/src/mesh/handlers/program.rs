//! A program to run as a child process, and such a child.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use crate::mesh::error::{Error, JobError};
use crate::mesh::job::{Crash, Job, Tether};
use crate::platform::{Child, describe_exit};

/// How much of a child's error output an outcome carries.
pub(super) const ERROR_TAIL: usize = 4096;

/// A program with its arguments, for [`Handler::command`](crate::Handler::command) or
/// [`Handler::process`](crate::Handler::process). No shell is involved.
#[derive(Clone, Debug)]
pub struct Program {
    path: OsString,
    arguments: Vec<OsString>,
    environment: Vec<(OsString, OsString)>,
    directory: Option<PathBuf>,
    pub(super) retire_after: Option<u64>,
}

impl Program {
    /// The program at `path`, or of that name on `PATH`.
    pub fn new(path: impl Into<OsString>) -> Program {
        Program { path: path.into(), arguments: vec![], environment: vec![], directory: None, retire_after: None }
    }

    /// Adds arguments.
    pub fn args(mut self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Program {
        self.arguments.extend(arguments.into_iter().map(Into::into));
        self
    }

    /// Sets a variable, on top of the host's environment.
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Program {
        self.environment.push((name.into(), value.into()));
        self
    }

    /// Sets the working directory.
    pub fn current_dir(mut self, directory: impl Into<PathBuf>) -> Program {
        self.directory = Some(directory.into());
        self
    }

    /// As a process handler, a child is replaced after this many jobs, which bounds what it can leak.
    pub fn retire_after(mut self, jobs: u64) -> Program {
        self.retire_after = Some(jobs);
        self
    }

    /// Says now whether the program can be found. Otherwise it is each job that fails.
    pub fn check(&self) -> Result<(), Error> {
        let own_path = self.environment.iter().rev().find(|(name, _)| name == "PATH").map(|(_, path)| path.clone());
        let directory = std::env::current_dir().unwrap_or_default().join(self.directory.clone().unwrap_or_default());
        which::which_in(&self.path, own_path.or_else(|| std::env::var_os("PATH")), directory)
            .map(drop)
            .map_err(|_| self.cannot_run("there is no such executable file"))
    }

    pub(super) fn cannot_run(&self, cause: impl ToString) -> Error {
        Error::UnknownProgram { program: self.path.to_string_lossy().into_owned(), cause: cause.to_string() }
    }

    pub(super) fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.args(&self.arguments).envs(self.environment.iter().cloned());
        self.directory.as_ref().map(|directory| command.current_dir(directory));
        command
    }
}

/// A child that is killed, with its process group, when its job is cancelled, its node dies or it is dropped.
pub(super) struct TiedChild {
    name: String,
    tether: Arc<Tether>,
    pub child: Child,
}

impl TiedChild {
    pub fn spawn(command: Command, job: &Job<'_>, errors_kept: usize) -> io::Result<TiedChild> {
        let name = command.get_program().to_string_lossy().into_owned();
        let (child, group) = Child::spawn(command, errors_kept)?;
        Ok(TiedChild { name, tether: job.run.life.tie(group), child })
    }

    pub fn begin(&self, job: &Job<'_>) {
        self.tether.assign(Some(job.run.header.id()));
        if job.is_cancelled() {
            self.tether.kill();
        }
    }

    /// Returns whether the child was spared.
    pub fn end(&self) -> bool {
        self.tether.assign(None)
    }

    pub fn kill_and_reap(&mut self) -> io::Result<std::process::ExitStatus> {
        self.tether.kill();
        self.child.wait()
    }

    pub fn error_tail(&self) -> String {
        let errors = &self.child.errors.bytes;
        String::from_utf8_lossy(&errors[errors.len().saturating_sub(ERROR_TAIL)..]).into_owned()
    }

    /// Kills and reaps the child, and describes that as a crash. `misdeed` is why, if it did not die by itself.
    pub fn crashed(&mut self, job: &Job<'_>, misdeed: Option<String>) -> JobError {
        let status = self.kill_and_reap().ok().filter(|_| misdeed.is_none());
        let (signal, how) = status.map(describe_exit).unwrap_or((None, misdeed.unwrap_or_else(|| "ended".into())));
        JobError::Crashed {
            attempts: job.attempt(),
            cause: format!("{} {how}", self.name),
            signal,
            exit_code: status.and_then(|status| status.code()),
            error_output: self.error_tail(),
        }
    }
}

impl Drop for TiedChild {
    fn drop(&mut self) {
        self.tether.kill();
    }
}

/// Counts the attempt as crashed. Only a child process was lost, so the worker stays.
pub(super) fn report_crash(job: &Job<'_>, error: JobError, pause: Duration) -> JobError {
    job.run.record(Crash { error: error.clone(), takes_worker: false, pause });
    error
}
