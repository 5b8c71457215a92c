//! Starts a child that inherits nothing by accident: no signal mask or action, descriptor, terminal or raised limit.
//!
//! `posix_spawn` cannot do all that, and `fork` copies the page tables of the whole host. So an [`Invocation`] starts as
//! `posix_spawn` does inside: in a clone that borrows our memory while this thread waits. A [`Launch::Command`] may hold
//! settings that only the standard library can read, and takes the `fork`.

use std::convert::Infallible;
use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_void};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::ptr;

use rustix::fs::{Mode, OFlags, RawDir, open};
use rustix::io::{Errno, FdFlags, fcntl_setfd};
use rustix::process::{Pid, WaitOptions, chdir, getpid, setpgid, waitpid};
use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};

use super::lifeline::Lifeline;
use super::signals::{reset_all_actions, unblock_all};
use crate::platform::launch::{Invocation, Launch, holds_nul};
use crate::platform::unix::command::start_command;
use crate::platform::unix::inheritance::{leave_terminal, limit_memory, restore_file_limit};
use crate::platform::unix::signals;

const SHELL: &CStr = c"/bin/sh";
const DEFAULT_PATH: &str = "/bin:/usr/bin";
const CLONE_STACK_BYTES: usize = 64 << 10;

unsafe extern "C" {
    /// Under its usual name, ThreadSanitizer takes it for a `fork`.
    #[cfg_attr(target_env = "gnu", link_name = "__clone")]
    fn clone(
        body: extern "C" fn(*mut c_void) -> c_int,
        stack: *mut c_void,
        flags: c_int,
        data: *mut c_void,
        ...
    ) -> c_int;
}

/// Starts the child as the leader of a new group, which it ties to `lifeline`.
pub fn launch(launch: &mut Launch<'_>, streams: [BorrowedFd<'_>; 3], lifeline: &Lifeline) -> io::Result<Pid> {
    match launch {
        Launch::Invocation(invocation) => invocation.start(streams, lifeline),
        Launch::Command(command) => {
            // SAFETY: `disinherit` makes only system calls, and neither allocates nor locks.
            let leader = unsafe { start_command(command, streams, disinherit) }?;
            // It fails only for a process that is gone.
            let _ = lifeline.tie(leader);
            Ok(leader)
        }
    }
}

/// What the clone reads, made beforehand because it may not allocate.
struct Plan<'a> {
    files: Vec<CString>,
    /// The words after a spare place, for the shell that runs a script with no `#!`.
    words: Vec<*const c_char>,
    environment: Vec<*const c_char>,
    directory: Option<CString>,
    max_memory: Option<u64>,
    streams: [BorrowedFd<'a>; 3],
    lifeline: &'a Lifeline,
    failure: Option<Errno>,
}

impl Invocation<'_> {
    fn start(&self, streams: [BorrowedFd<'_>; 3], lifeline: &Lifeline) -> io::Result<Pid> {
        let words = self.words.iter().map(|word| c_string(&[word])).collect::<io::Result<Vec<_>>>()?;
        let variables = self.environment.iter().map(|(name, value)| c_string(&[name, "=".as_ref(), value]));
        let variables = variables.collect::<io::Result<Vec<_>>>()?;
        let mut plan = Plan {
            files: self.candidates().iter().map(|file| c_string(&[file.as_ref()])).collect::<io::Result<_>>()?,
            words: [SHELL.as_ptr()].into_iter().chain(pointers(&words)).collect(),
            environment: pointers(&variables).collect(),
            directory: self.directory.as_ref().map(|directory| c_string(&[directory.as_ref()])).transpose()?,
            max_memory: self.max_memory,
            streams,
            lifeline,
            failure: None,
        };
        let mut stack = Box::<[u128]>::new_uninit_slice(CLONE_STACK_BYTES / size_of::<u128>());
        let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
        let leader = signals::blocking_all_but(&[], || {
            // SAFETY: this thread waits until the clone has called `exec` or ended, so the stack and the plan outlive
            // its use of them. It makes only system calls, and no handler of the host can run in it.
            match unsafe { clone(become_program, stack.as_mut_ptr_range().end.cast(), flags, (&raw mut plan).cast()) } {
                -1 => Err(io::Error::last_os_error()),
                pid => Ok(Pid::from_raw(pid).expect("only the clone gets 0")),
            }
        })?;
        let Some(failure) = plan.failure else { return Ok(leader) };
        let _ = rustix::io::retry_on_intr(|| waitpid(Some(leader), WaitOptions::empty()));
        Err(failure.into())
    }

    fn candidates(&self) -> Vec<PathBuf> {
        if self.file.is_empty() || self.file.as_bytes().contains(&b'/') {
            return vec![self.file.into()];
        }
        let path = self.environment.iter().find(|(name, _)| name == "PATH");
        let folders = std::env::split_paths(path.map_or(DEFAULT_PATH.as_ref(), |(_, path)| path.as_os_str()));
        folders.map(|folder| folder.join(self.file)).collect()
    }
}

fn c_string(parts: &[&OsStr]) -> io::Result<CString> {
    let mut bytes = Vec::with_capacity(parts.iter().map(|part| part.len()).sum::<usize>() + 1);
    parts.iter().for_each(|part| bytes.extend_from_slice(part.as_bytes()));
    CString::new(bytes).map_err(|_| holds_nul())
}

fn pointers(strings: &[CString]) -> impl Iterator<Item = *const c_char> {
    strings.iter().map(|string| string.as_ptr()).chain([ptr::null()])
}

extern "C" fn become_program(plan: *mut c_void) -> c_int {
    // SAFETY: it is the plan of the thread that waits for us.
    let plan = unsafe { &mut *plan.cast::<Plan<'_>>() };
    let Err(failure) = plan.carry_out();
    plan.failure = Some(failure);
    127
}

impl Plan<'_> {
    fn carry_out(&mut self) -> Result<Infallible, Errno> {
        setpgid(None, None)?;
        self.lifeline.tie(getpid())?;
        let [input, output, errors] = self.streams;
        dup2_stdin(input).and(dup2_stdout(output)).and(dup2_stderr(errors))?;
        if let Some(directory) = &self.directory {
            chdir(directory.as_c_str())?;
        }
        disinherit()?;
        self.max_memory.map_or(Ok(()), limit_memory)?;
        let mut failure = Errno::NOENT;
        for file in &self.files {
            match execute(file, &self.words[1..], &self.environment) {
                Errno::NOEXEC => {
                    self.words[1] = file.as_ptr();
                    return Err(execute(SHELL, &self.words, &self.environment));
                }
                Errno::ACCESS => failure = Errno::ACCESS,
                Errno::NOENT | Errno::NOTDIR | Errno::STALE | Errno::NODEV | Errno::TIMEDOUT => {}
                other => return Err(other),
            }
        }
        Err(failure)
    }
}

fn execute(file: &CStr, words: &[*const c_char], environment: &[*const c_char]) -> Errno {
    // SAFETY: both lists hold C strings, and end with a null pointer.
    unsafe { libc::syscall(libc::SYS_execve, file.as_ptr(), words.as_ptr(), environment.as_ptr()) };
    Errno::from_io_error(&io::Error::last_os_error()).unwrap_or(Errno::INVAL)
}

/// Runs in the child, just before `exec`.
fn disinherit() -> Result<(), Errno> {
    leave_terminal()?;
    close_other_descriptors_on_exec()?;
    restore_file_limit()?;
    reset_all_actions();
    unblock_all();
    Ok(())
}

fn close_other_descriptors_on_exec() -> Result<(), Errno> {
    const FIRST: c_int = libc::STDERR_FILENO + 1;
    // SAFETY: the call takes three integers, and only sets flags.
    if unsafe { libc::syscall(libc::SYS_close_range, FIRST, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) } == 0 {
        return Ok(());
    }
    // Kernels before 5.11 cannot do that, and some containers forbid it.
    let folder = open(c"/proc/self/fd", OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?;
    let mut buffer = [MaybeUninit::uninit(); 1024];
    let mut entries = RawDir::new(folder.as_fd(), &mut buffer);
    while let Some(entry) = entries.next() {
        let number = entry?.file_name().to_str().ok().and_then(|name| name.parse().ok());
        if let Some(number @ FIRST..) = number {
            // SAFETY: the kernel lists it as open, and this process has no other thread to close it.
            let _ = fcntl_setfd(unsafe { BorrowedFd::borrow_raw(number) }, FdFlags::CLOEXEC);
        }
    }
    Ok(())
}
