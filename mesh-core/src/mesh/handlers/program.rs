//! A program to run as a child process.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::mesh::error::Error;
use crate::platform::{Invocation, Launch};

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
}

impl Program {
    /// The program at `path`, or of that name on `PATH`.
    pub fn new(path: impl Into<OsString>) -> Program {
        let path = path.into();
        Program { path, file: None, arguments: vec![], environment: vec![], directory: None, retire_after: None }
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

    /// Says now whether the program can be found. Otherwise it is each job that fails.
    pub fn check(&self) -> Result<(), Error> {
        let own_path =
            self.environment.iter().rev().find(|(name, _)| name == "PATH").and_then(|(_, path)| path.clone());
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
            None if self.path.as_encoded_bytes().contains(&b'/') => self.file = pinned(self.path.as_ref()),
            None => {}
        }
        self.environment.splice(..0, SECRETS.map(|name| (name.into(), None)));
        self
    }

    pub(super) fn launch(&self) -> Launch<'_> {
        let mut environment: Vec<_> = std::env::vars_os().collect();
        for (name, value) in &self.environment {
            environment.retain(|(other, _)| other != name);
            environment.extend(value.clone().map(|value| (name.clone(), value)));
        }
        Launch::Invocation(Invocation {
            file: self.file.as_deref().map_or(&*self.path, Path::as_os_str),
            words: [&self.path].into_iter().chain(&self.arguments).map(AsRef::<OsStr>::as_ref).collect(),
            environment,
            directory: self.directory.clone(),
        })
    }
}
