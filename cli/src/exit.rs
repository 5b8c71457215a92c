//! How the command ends.

use std::io;
use std::process::ExitCode;

use rootmesh_algorithms::CatalogueError;

use crate::output::say;

/// The exit status. A subcommand that returns an error ends with [`Exit::BadInput`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    /// The work ran, and failed.
    Failed = 1,
    BadInput = 2,
    /// A check reached its limit.
    Undecided = 3,
}

impl Exit {
    /// Reports `error`, unless it only means that the reader of our output has seen enough.
    pub fn after(error: &anyhow::Error) -> Exit {
        if error.downcast_ref::<io::Error>().is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe) {
            return Exit::Success;
        }
        let unknown = matches!(error.downcast_ref(), Some(CatalogueError::Unknown { .. }));
        say(format_args!("error: {error:#}{}", if unknown { "; or load yours with --plugin" } else { "" }));
        Exit::BadInput
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> ExitCode {
        ExitCode::from(exit as u8)
    }
}
