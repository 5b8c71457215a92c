//! Moves a worker process's frames out of the way of its own prints.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;

/// Returns the standard input and output. From now on the rest of the program reads nothing from the first, and what it
/// writes to the second goes to standard error.
pub(crate) fn take_standard_streams() -> io::Result<(File, File)> {
    let input = io::stdin().as_fd().try_clone_to_owned()?;
    let output = io::stdout().as_fd().try_clone_to_owned()?;
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    rustix::stdio::dup2_stdout(io::stderr())?;
    Ok((input.into(), output.into()))
}
