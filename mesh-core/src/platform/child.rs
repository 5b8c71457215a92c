//! Talks to a child process over its three pipes, on one thread and without ever blocking on just one of them.

use std::io::{self, IoSlice, PipeReader, PipeWriter};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use rustix::buffer::spare_capacity;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionbio, ioctl_fionread};
use rustix::process::{Pid, PidfdFlags, pidfd_open};

use super::group::ProcessGroup;

const READ_BYTES: usize = 16 << 10;

/// Why an exchange ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// The caller had seen enough of the output.
    Enough,
    /// The child has exited, and all that it wrote has been read.
    Exited,
    TimeUp,
}

/// What a child has written to one pipe.
pub(crate) struct Stream {
    pipe: Option<PipeReader>,
    pub bytes: Vec<u8>,
}

impl Stream {
    fn new(pipe: PipeReader) -> io::Result<Stream> {
        ioctl_fionbio(&pipe, true)?;
        Ok(Stream { pipe: Some(pipe), bytes: Vec::new() })
    }

    /// Reads once, and returns how many bytes came.
    fn read(&mut self) -> io::Result<usize> {
        let Some(pipe) = &self.pipe else { return Ok(0) };
        self.bytes.reserve(READ_BYTES);
        match rustix::io::read(pipe, spare_capacity(&mut self.bytes)) {
            Ok(0) => self.pipe = None,
            Ok(bytes) => return Ok(bytes),
            Err(Errno::AGAIN | Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        Ok(0)
    }

    /// Reads what is in the pipe now. A grandchild may go on writing, so it does not wait for the end.
    fn read_rest(&mut self) -> io::Result<()> {
        let rest = self.pipe.as_ref().map_or(Ok(0), ioctl_fionread)?;
        self.bytes.reserve(rest as usize);
        self.read().map(drop)
    }

    fn keep_last(&mut self, bytes: usize) {
        self.bytes.drain(..self.bytes.len().saturating_sub(bytes));
    }
}

pub(crate) struct Child {
    process: std::process::Child,
    exit: OwnedFd,
    input: Option<PipeWriter>,
    /// Our own copy of the child's end. While it is open, no write raises `SIGPIPE`, which would end a C host.
    unread_input: PipeReader,
    written: u64,
    pub output: Stream,
    /// The last `errors_kept` bytes of its error output.
    pub errors: Stream,
    errors_kept: usize,
}

impl Child {
    /// Starts `command` in a process group of its own. Drop the group before the child.
    pub fn spawn(mut command: Command, errors_kept: usize) -> io::Result<(Child, ProcessGroup)> {
        let ((unread_input, input), (output, their_output)) = (io::pipe()?, io::pipe()?);
        let (errors, their_errors) = io::pipe()?;
        ioctl_fionbio(&input, true)?;
        let (output, errors) = (Stream::new(output)?, Stream::new(errors)?);
        command.stdin(unread_input.try_clone()?).stdout(their_output).stderr(their_errors).process_group(0);
        let mut group = ProcessGroup::prepare()?;
        let mut process = command.spawn()?;
        let pid = Pid::from_child(&process);
        match group.adopt(pid).and_then(|()| Ok(pidfd_open(pid, PidfdFlags::empty())?)) {
            Ok(exit) => {
                let input = Some(input);
                Ok((Child { process, exit, input, unread_input, written: 0, output, errors, errors_kept }, group))
            }
            Err(error) => {
                drop(group);
                process.wait().and(Err(error))
            }
        }
    }

    /// Writes `input` and collects output, until `enough` says so of the output, the child exits or time is up.
    /// With `last`, the child's input ends after `input`.
    pub fn exchange(
        &mut self,
        mut input: &mut [IoSlice<'_>],
        last: bool,
        deadline: Option<Instant>,
        enough: impl Fn(&[u8]) -> bool,
    ) -> io::Result<Stop> {
        IoSlice::advance_slices(&mut input, 0);
        loop {
            self.write(&mut input)?;
            if last && input.is_empty() {
                self.input = None;
            }
            let wait = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            if wait == Some(Duration::ZERO) {
                return Ok(Stop::TimeUp);
            }
            let [exited, has_output, has_errors] = self.wait_for_news(!input.is_empty(), wait)?;
            if exited {
                self.output.read_rest()?;
                self.errors.read_rest()?;
            }
            if has_output {
                self.output.read()?;
            }
            if has_errors {
                self.errors.read()?;
            }
            self.errors.keep_last(self.errors_kept);
            if enough(&self.output.bytes) {
                return Ok(Stop::Enough);
            } else if exited {
                return Ok(Stop::Exited);
            }
        }
    }

    fn write(&mut self, input: &mut &mut [IoSlice<'_>]) -> io::Result<()> {
        let Some(pipe) = self.input.as_ref().filter(|_| !input.is_empty()) else { return Ok(()) };
        match rustix::io::writev(pipe, input) {
            Ok(bytes) => {
                self.written += bytes as u64;
                IoSlice::advance_slices(input, bytes);
                Ok(())
            }
            Err(Errno::AGAIN | Errno::INTR) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }

    /// Whether the child has exited, has output, and has error output. It also returns when there is room to write.
    fn wait_for_news(&self, writing: bool, wait: Option<Duration>) -> io::Result<[bool; 3]> {
        // A closed pipe's place is taken by a descriptor on which nothing is asked for.
        let idle = self.exit.as_fd();
        let entry = |pipe, events| match pipe {
            Some(pipe) => PollFd::from_borrowed_fd(pipe, events),
            None => PollFd::from_borrowed_fd(idle, PollFlags::empty()),
        };
        let mut entries = [
            entry(Some(self.exit.as_fd()), PollFlags::IN),
            entry(self.output.pipe.as_ref().map(AsFd::as_fd), PollFlags::IN),
            entry(self.errors.pipe.as_ref().map(AsFd::as_fd), PollFlags::IN),
            entry(self.input.as_ref().map(AsFd::as_fd), PollFlags::OUT),
        ];
        let timeout = wait.and_then(|wait| Timespec::try_from(wait).ok());
        match poll(&mut entries[..if writing { 4 } else { 3 }], timeout.as_ref()) {
            Ok(_) | Err(Errno::INTR) => Ok([0, 1, 2].map(|at| !entries[at].revents().is_empty())),
            Err(error) => Err(error.into()),
        }
    }

    /// The bytes written to the child so far.
    pub fn written(&self) -> u64 {
        self.written
    }

    /// The bytes that the child has read so far.
    pub fn consumed(&self) -> u64 {
        self.written - ioctl_fionread(&self.unread_input).unwrap_or(0)
    }

    /// Reaps a child whose group has been dropped.
    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        self.process.wait().map_err(|error| match Errno::from_io_error(&error) {
            Some(Errno::CHILD) => io::Error::other(
                "the child's exit status is lost; the host must not ignore SIGCHLD, or wait for children not its own",
            ),
            _ => error,
        })
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let _ = self.process.wait();
    }
}

/// The signal that killed a process, and how it ended in words.
pub(crate) fn describe_exit(status: ExitStatus) -> (Option<i32>, String) {
    match status.code() {
        Some(code) => (None, format!("exited with status {code}")),
        None => (status.signal(), format!("was killed by {status}").replace("signal:", "signal")),
    }
}
