//! A program to run as a child process.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::mesh::error::Error;
use crate::mesh::settings::in_range;
use crate::platform::{CAN_LIMIT_MEMORY, Invocation, Launch, is_same_variable};

/// The variables in which Rootmesh takes tokens and passwords.
const SECRETS: [&str; 3] = ["ROOTMESH_ADMIN_TOKEN", "ROOTMESH_JOB_TOKEN", "ROOTMESH_NATS_URL"];

/// A program with its arguments, for [`Handler::command`](crate::Handler::command) or
/// [`Handler::process`](crate::Handler::process). No shell is involved.
#[derive(Clone, Debug)]
pub struct Program {
    path: OsString,
    /// Where a relative `path` led when the handler was made.
    file: Option<PathBuf>,
    arguments: Vec<OsString>,
    /// Changes to the host's environment, of which later ones win. No value removes the variable.
    environment: Vec<(OsString, Option<OsString>)>,
    pub(super) directory: Option<PathBuf>,
    pub(super) retire_after: Option<u64>,
    pub(super) start_timeout: Option<Duration>,
    pub(super) processes: Option<usize>,
    pub(super) extended_frames: bool,
    pub(super) max_memory: Option<u64>,
    pub(super) max_cpu_time: Option<Duration>,
}

impl Program {
    /// The program at `path`, or of that name on `PATH`. On Windows its ending may be left out, if `PATHEXT` has it.
    pub fn new(path: impl Into<OsString>) -> Program {
        Program {
            path: path.into(),
            file: None,
            arguments: vec![],
            environment: vec![],
            directory: None,
            retire_after: None,
            start_timeout: None,
            processes: None,
            extended_frames: false,
            max_memory: None,
            max_cpu_time: None,
        }
    }

    /// Adds arguments.
    pub fn args(mut self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Program {
        self.arguments.extend(arguments.into_iter().map(Into::into));
        self
    }

    /// Sets a variable, on top of the host's environment.
    pub fn env(self, name: impl Into<OsString>, value: impl Into<OsString>) -> Program {
        self.set_or_remove(name, Some(value))
    }

    pub(super) fn set_or_remove(mut self, name: impl Into<OsString>, value: Option<impl Into<OsString>>) -> Program {
        self.environment.push((name.into(), value.map(Into::into)));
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

    /// As a process handler, a child has this long to load: from its start until it first reads its input. A job's
    /// `timeout` counts only from then. Default: a minute, or the `timeout` if that is longer; with no `timeout`, no limit.
    pub fn start_timeout(mut self, time: Duration) -> Program {
        self.start_timeout = Some(time);
        self
    }

    /// As a process handler, it has at most this many children, which all workers share. Jobs that find them all busy
    /// wait without holding a worker. Default: one child for each worker.
    pub fn processes(mut self, children: usize) -> Program {
        self.processes = Some(children);
        self
    }

    /// As a process handler, it speaks version 2 of the frames: each request has the job's uid, key, attempt and
    /// deadline, and the child may report progress and a permanent error. Default: false.
    pub fn extended_frames(mut self, extended: bool) -> Program {
        self.extended_frames = extended;
        self
    }

    /// Each of its processes may allocate this many bytes, touched or not, 1 MiB or more. Past that the system refuses it
    /// memory, which ends most programs. Mapped files and shared memory do not count.
    ///
    /// macOS has no such limit, and there it is refused.
    pub fn max_memory(mut self, bytes: u64) -> Program {
        self.max_memory = Some(bytes);
        self
    }

    /// Its processes together may use this much processor time for one attempt, which crashes past that.
    pub fn max_cpu_time(mut self, time: Duration) -> Program {
        self.max_cpu_time = Some(time);
        self
    }

    pub(super) fn check_settings(&self, stays_running: bool) -> Result<(), Error> {
        let for_workers = [
            ("start_timeout", self.start_timeout.is_some()),
            ("processes", self.processes.is_some()),
            ("extended_frames", self.extended_frames),
        ];
        if let Some((name, _)) = for_workers.into_iter().find(|&(_, is_set)| is_set && !stays_running) {
            return Err(Error::setting(name, "only a `process` can have it; a `command` starts anew for each job"));
        }
        for (name, time) in [("start_timeout", self.start_timeout), ("max_cpu_time", self.max_cpu_time)] {
            if time == Some(Duration::ZERO) {
                return Err(Error::setting(name, "no program can keep to 0; give it some time, or leave it out"));
            }
        }
        if self.max_memory.is_some() && !CAN_LIMIT_MEMORY {
            return Err(Error::setting(
                "max_memory",
                "this system cannot limit what a process allocates; leave it out",
            ));
        }
        if let Some(bytes) = self.max_memory.filter(|&bytes| bytes < 1 << 20) {
            return Err(Error::setting("max_memory", format!("no program runs in {bytes} bytes; give 1 MiB or more")));
        }
        in_range("processes", self.processes, 1, usize::MAX)
    }

    /// Says now whether the program can be found, and its limits can be kept. A missing program otherwise fails
    /// each job.
    pub fn check(&self) -> Result<(), Error> {
        self.check_settings(true)?;
        let own_path = self
            .environment
            .iter()
            .rev()
            .find(|(name, _)| is_same_variable(name, "PATH".as_ref()))
            .and_then(|(_, path)| path.clone());
        let directory = std::env::current_dir().unwrap_or_default().join(self.directory.clone().unwrap_or_default());
        which::which_in(&self.path, own_path.or_else(|| std::env::var_os("PATH")), directory)
            .map(drop)
            .map_err(|_| self.cannot_run("there is no such executable file"))
    }

    pub(super) fn cannot_run(&self, cause: impl ToString) -> Error {
        Error::UnknownProgram { program: self.path.to_string_lossy().into_owned(), cause: cause.to_string() }
    }

    /// The program as a handler runs it: found again after the host's `chdir`, and without our secrets unless it was
    /// given them.
    pub(super) fn for_handler(mut self) -> Program {
        let pinned = |path: &Path| std::path::absolute(path).ok().filter(|path| path.exists());
        match &self.directory {
            Some(directory) => self.directory = pinned(directory).or(self.directory),
            None if self.path.to_string_lossy().contains(std::path::is_separator) => {
                // On Windows the path may lack the file's ending.
                self.file = pinned(self.path.as_ref()).or_else(|| which::which(&self.path).ok());
            }
            None => {}
        }
        self.environment.splice(..0, SECRETS.map(|name| (name.into(), None)));
        self
    }

    pub(super) fn launch(&self) -> Launch<'_> {
        let mut environment: Vec<_> = std::env::vars_os().collect();
        for (name, value) in &self.environment {
            environment.retain(|(other, _)| !is_same_variable(other, name));
            environment.extend(value.clone().map(|value| (name.clone(), value)));
        }
        Launch::Invocation(Invocation {
            file: self.file.as_deref().map_or(&*self.path, Path::as_os_str),
            words: [&self.path].into_iter().chain(&self.arguments).map(AsRef::<OsStr>::as_ref).collect(),
            environment,
            directory: self.directory.clone(),
            max_memory: self.max_memory,
        })
    }
}
