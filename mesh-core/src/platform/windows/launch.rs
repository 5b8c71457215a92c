//! Finds a program and starts it in a job object.
//!
//! It starts suspended, and runs only once it is in the job, so nothing that it starts can be outside. The standard
//! library quotes the arguments, by the rules of `cmd.exe` for a batch file.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use windows_sys::Win32::Foundation::{
    ERROR_COMMITMENT_LIMIT, ERROR_NO_SYSTEM_RESOURCES, ERROR_TOO_MANY_OPEN_FILES, HANDLE, NTSTATUS,
    RtlNtStatusToDosError,
};
use windows_sys::Win32::System::Threading::{CREATE_NO_WINDOW, CREATE_SUSPENDED};

use super::group::Group;
use super::inlet::Inlet;
use super::outlet::End;
use super::process::Process;
use crate::platform::launch::{Errand, Invocation, Launch, holds_nul};

#[link(name = "ntdll")]
unsafe extern "system" {
    /// The standard library keeps the handle of the child's thread to itself, and the documented way to get another
    /// lists every thread of the machine.
    fn NtResumeProcess(process: HANDLE) -> NTSTATUS;
}

pub(in crate::platform) fn start(
    launch: &mut Launch<'_>,
    input: Option<&Inlet>,
    [output, errors]: [End; 2],
    errand: Option<Errand>,
) -> io::Result<(Group, Option<Process>)> {
    let mut group = Group::new(launch.max_memory())?;
    let input = input.map(|input| input.theirs.try_clone()).transpose()?.map_or_else(Stdio::null, Stdio::from);
    let streams = [input, output.into(), errors.into()];
    let mut child = match launch {
        Launch::Invocation(invocation) => start_suspended(&mut command_for(invocation)?, streams),
        Launch::Command(command) => start_suspended(command, streams),
    }?;
    if let Err(error) = group.admit(&child, errand).and_then(|()| resume(&child)) {
        let _ = child.kill();
        group.forget();
        return Err(io::Error::other(format!("cannot run the child process in a job object: {error}")));
    }
    Ok((group, Some(Process(child))))
}

/// Looks for the program as `Program::check` does: on the child's `PATH` alone, and with each ending in `PATHEXT`.
fn command_for(invocation: &Invocation<'_>) -> io::Result<Command> {
    let path = invocation.environment.iter().find(|(name, _)| is_same_variable(name, "PATH".as_ref()));
    let directory = std::path::absolute(invocation.directory.as_deref().unwrap_or(".".as_ref()))?;
    let file = which::which_in(invocation.file, path.map(|(_, path)| path), directory)
        .map_err(|_| io::Error::new(io::ErrorKind::NotFound, "there is no such executable file"))?;
    let is_batch =
        file.extension().is_some_and(|ending| ["bat", "cmd"].iter().any(|it| ending.eq_ignore_ascii_case(it)));
    let has_line_break = |word: &&OsStr| word.as_encoded_bytes().iter().any(|byte| b"\r\n".contains(byte));
    if is_batch && invocation.words.iter().any(has_line_break) {
        let problem = "a batch file cannot get an argument with a line break; pass that text as its input";
        return Err(io::Error::new(io::ErrorKind::InvalidInput, problem));
    }
    let Some((script, words)) = invocation.words.split_last().filter(|(_, words)| takes_script(&file, words)) else {
        return invocation.command(file.as_os_str());
    };
    if script.as_encoded_bytes().contains(&0) {
        return Err(holds_nul());
    }
    let (environment, directory) = (invocation.environment.clone(), invocation.directory.clone());
    let mut command =
        Invocation { words: words.to_vec(), environment, directory, ..*invocation }.command(file.as_os_str())?;
    command.raw_arg(OsString::from_iter(["\"".as_ref(), *script, "\"".as_ref()]));
    Ok(command)
}

/// After `/s /c`, cmd.exe runs what stands between the outermost quotes, and knows no escape for those inside.
fn takes_script(file: &Path, words: &[&OsStr]) -> bool {
    file.file_name().is_some_and(|name| name.eq_ignore_ascii_case("cmd.exe"))
        && matches!(words, [.., strip, run] if strip.eq_ignore_ascii_case("/s") && run.eq_ignore_ascii_case("/c"))
}

fn start_suspended(command: &mut Command, [input, output, errors]: [Stdio; 3]) -> io::Result<Child> {
    // With a hidden console of its own it does not get the host's Ctrl-C, and neither it nor its children open a window.
    command.stdin(input).stdout(output).stderr(errors).creation_flags(CREATE_SUSPENDED | CREATE_NO_WINDOW);
    let child = command.spawn();
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    child
}

fn resume(child: &Child) -> io::Result<()> {
    // SAFETY: the handle is open, and the second call only looks a number up.
    unsafe {
        match NtResumeProcess(child.as_raw_handle()) {
            0.. => Ok(()),
            failure => Err(io::Error::from_raw_os_error(RtlNtStatusToDosError(failure) as i32)),
        }
    }
}

pub(crate) fn is_same_variable(one: &OsStr, other: &OsStr) -> bool {
    one.eq_ignore_ascii_case(other)
}

/// Whether a start failed for want of handles or memory, which the end of another child would free.
pub(crate) fn is_shortage(error: &io::Error) -> bool {
    let code = error.raw_os_error().map(i32::cast_unsigned);
    matches!(code, Some(ERROR_TOO_MANY_OPEN_FILES | ERROR_NO_SYSTEM_RESOURCES | ERROR_COMMITMENT_LIMIT))
}
