//! What a child is started from, and for which job.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::PathBuf;
use std::process::Command;

/// The attempt that a command runs for. The numbers are only compared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Errand {
    pub job: usize,
    pub attempt: usize,
}

/// All that a program is started with.
pub(crate) struct Invocation<'a> {
    /// A path, or a name to look for on the `PATH` of `environment`.
    pub file: &'a OsStr,
    /// The program's name first.
    pub words: Vec<&'a OsStr>,
    pub environment: Vec<(OsString, OsString)>,
    pub directory: Option<PathBuf>,
    /// The most bytes of memory for each of its processes.
    pub max_memory: Option<u64>,
}

pub(super) fn holds_nul() -> io::Error {
    let problem = "a program's name, argument, variable or directory cannot hold a NUL byte";
    io::Error::new(io::ErrorKind::InvalidInput, problem)
}

#[cfg(any(not(target_os = "linux"), rootmesh_portable))]
impl Invocation<'_> {
    /// The standard library's command that runs `file` so, but for the limit on memory.
    pub(super) fn command(&self, file: &OsStr) -> io::Result<Command> {
        let variables = self.environment.iter().flat_map(|(name, value)| [&**name, value]);
        let directory = self.directory.iter().map(|directory| directory.as_os_str());
        let mut texts = self.words.iter().copied().chain(variables).chain(directory);
        if texts.any(|text| text.as_encoded_bytes().contains(&0)) {
            return Err(holds_nul());
        }
        let mut command = Command::new(file);
        command.args(&self.words[1..]).env_clear().envs(self.environment.iter().map(|(name, value)| (name, value)));
        if let Some(directory) = &self.directory {
            command.current_dir(directory);
        }
        Ok(command)
    }
}

pub(crate) enum Launch<'a> {
    Invocation(Invocation<'a>),
    Command(Box<Command>),
}

impl Launch<'_> {
    pub fn name(&self) -> String {
        match self {
            Launch::Invocation(invocation) => invocation.words[0],
            Launch::Command(command) => command.get_program(),
        }
        .to_string_lossy()
        .into_owned()
    }

    pub fn max_memory(&self) -> Option<u64> {
        if let Launch::Invocation(invocation) = self { invocation.max_memory } else { None }
    }
}
