//! Talks to a child process over its three pipes, on one thread and without ever blocking on just one of them, and
//! sees it and its group to their end.

use std::fs::File;
use std::io::{self, IoSlice};
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionbio, ioctl_fionread, retry_on_intr};
use rustix::pipe::{SpliceFlags, splice};
use rustix::process::{PidfdFlags, Signal, WaitOptions, kill_process, pidfd_open, waitpid};

use super::budget::Budget;
use super::census::{Errand, Private, census, reap_strays};
use super::group::{Fate, ProcessGroup};
use super::launch::{Launch, STARTING};
use super::leftovers::{Leftovers, Looks};
use super::lifeline::Lifeline;
use super::output::{Errors, Listener, Stream, Watcher};

/// How long what a command leaves behind may do nothing before it is ended.
pub(crate) const IDLE_LIMIT: Duration = Duration::from_secs(3);
/// Less processor time than this within [`IDLE_LIMIT`] is doing nothing.
const BUSY_TICKS: u64 = 3;
/// How often a wait looks whether another thread has signalled the child. It is well within the grace.
const GLANCE: Duration = Duration::from_millis(500);
/// How long a killed group may take to go.
const TIME_TO_DIE: Duration = Duration::from_secs(1);

/// Why a wait for a child ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// The caller had seen enough of the output.
    Enough,
    /// The child has exited, and all that it wrote has been read.
    Exited,
    TimeUp,
    /// Another thread has signalled it.
    Interrupted,
    /// Its group has used more processor time than it may.
    Overspent,
}

/// What a child is connected to.
pub(crate) struct Wiring {
    /// Whether its input is a pipe from us, and not `/dev/null`.
    pub has_input: bool,
    pub errors_kept: usize,
    pub listener: Option<Listener>,
    /// None for a child that stays between jobs.
    pub errand: Option<Errand>,
}

enum Leader {
    /// With the descriptor that tells of its exit.
    Running(Private),
    /// With its status, unless the host took that.
    Reaped(Option<ExitStatus>),
    /// It outlived `SIGKILL`, or could not be sent it.
    Astray,
}

pub(crate) struct Child {
    leader: Leader,
    pub group: Arc<ProcessGroup>,
    _lifeline: Lifeline,
    /// The child's end and ours. While we hold the first, no write raises `SIGPIPE`, which would end a C host.
    input: Option<[Private; 2]>,
    written: u64,
    budget: Option<Budget>,
    pub output: Stream,
    pub errors: Arc<Mutex<Errors>>,
    /// The inodes of the three pipes.
    pipes: [Option<u64>; 3],
    _watcher: Option<Watcher>,
}

impl Child {
    pub fn spawn(launch: &mut Launch<'_>, wiring: Wiring) -> io::Result<Child> {
        reap_strays();
        let input = wiring.has_input.then(Private::pipe).transpose()?;
        let ([output, their_output], [errors, their_errors]) = (Private::pipe()?, Private::pipe()?);
        let inode = |pipe: &Private| rustix::fs::fstat(pipe).ok().map(|status| status.st_ino);
        let pipes = [input.as_ref().and_then(|[end, _]| inode(end)), inode(&output), inode(&errors)];
        let needs_watcher = wiring.errand.is_none() && wiring.listener.is_some();
        let (output, lifeline) = (Stream::new(output)?, Lifeline::new()?);
        let errors = Arc::new(Mutex::new(Errors::new(Stream::new(errors)?, wiring.errors_kept, wiring.listener)));
        let watcher = needs_watcher.then(|| Watcher::start(Arc::clone(&errors))).transpose()?;
        // This one keeps a place for the exit's descriptor too: once the child runs, it is too late to fail.
        let [nothing] = Private::open(|| Ok([File::open("/dev/null")?.into()]))?;
        let their_input = match &input {
            Some([theirs, ours]) => ioctl_fionbio(ours, true).map(|()| theirs)?,
            None => &nothing,
        };

        let starting = STARTING.read();
        let pid = launch.start([their_input, &their_output, &their_errors].map(AsFd::as_fd), &lifeline)?;
        let group = Arc::new(ProcessGroup::new(pid, wiring.errand));
        drop((starting, their_output, their_errors));
        let leader = match nothing.replace(|| Ok(pidfd_open(pid, PidfdFlags::empty())?)) {
            Ok(exit) => Leader::Running(exit),
            Err(error) if Errno::from_io_error(&error) == Some(Errno::SRCH) => Leader::Reaped(None),
            Err(error) => {
                group.kill();
                group.forget();
                let _ = retry_on_intr(|| waitpid(Some(pid), WaitOptions::empty()));
                return Err(io::Error::other(format!("cannot watch the child process: {error}")));
            }
        };
        Ok(Child {
            leader,
            group,
            _lifeline: lifeline,
            input,
            written: 0,
            budget: None,
            output,
            errors,
            pipes,
            _watcher: watcher,
        })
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
        while self.is_running() {
            self.write(&mut input, last)?;
            let wait = deadline.map_or(GLANCE, |deadline| deadline.saturating_duration_since(Instant::now()));
            if wait.is_zero() {
                return Ok(Stop::TimeUp);
            }
            let glance = self.budget.as_ref().map_or(GLANCE, |budget| budget.until_next_look().min(GLANCE));
            self.take_news(!input.is_empty(), wait.min(glance))?;
            if let Some(stop) = self.reason_to_stop(&enough) {
                return Ok(stop);
            }
        }
        Ok(Stop::Exited)
    }

    /// Once the child has exited, collects output until what it left behind has ended too, or has been idle for
    /// [`IDLE_LIMIT`]. That may read the child's input too, so it gets what is unwritten of `input`.
    pub fn await_leftovers(&mut self, input: &[u8], enough: impl Fn(&[u8]) -> bool) -> io::Result<Stop> {
        let mut input = &mut [IoSlice::new(input)][..];
        IoSlice::advance_slices(&mut input, self.written as usize);
        // Idle time is summed from the pauses, so that time under Ctrl-Z does not count.
        let (mut looks, mut idle, mut ticks) = (Looks::new(), Duration::ZERO, 0);
        loop {
            let survey = self.survey_if_due(&mut looks);
            if self.is_gone(survey.as_ref()) && self.output.pipe.is_none() && self.errors_have_ended() {
                return Ok(Stop::Exited);
            }
            match survey {
                Some(survey) if survey.are_finishing || survey.ticks.abs_diff(ticks) >= BUSY_TICKS => {
                    (idle, ticks) = (Duration::ZERO, survey.ticks);
                }
                Some(_) if idle >= IDLE_LIMIT => return Ok(Stop::TimeUp),
                Some(_) => idle += looks.pause,
                None => {}
            }
            self.write(&mut input, true)?;
            self.take_news(!input.is_empty(), looks.pause)?;
            if let Some(stop) = self.reason_to_stop(&enough) {
                return Ok(stop);
            }
        }
    }

    /// A spent budget comes first, or a child that keeps writing would never be held to it.
    fn reason_to_stop(&mut self, enough: impl Fn(&[u8]) -> bool) -> Option<Stop> {
        if self.budget.as_mut().is_some_and(|budget| budget.is_overspent(self.group.leader)) {
            Some(Stop::Overspent)
        } else if enough(&self.output.bytes) {
            Some(Stop::Enough)
        } else {
            (!self.group.is_spared()).then_some(Stop::Interrupted)
        }
    }

    /// Limits the processor time of its group: from now on, or since the child's birth.
    pub fn limit_time(&mut self, limit: Option<Duration>, counts_from_birth: bool) {
        self.budget = limit.map(|limit| Budget::new(limit, counts_from_birth));
    }

    /// Empties the child's input, and returns whether it had read none of it.
    pub fn take_back_input(&mut self) -> bool {
        let sink = Private::open(|| Ok([File::options().write(true).open("/dev/null")?.into()]));
        if let (Some([theirs, _]), Ok([sink])) = (&self.input, sink) {
            // A `read` would block if the child got there first, since the descriptor's flags are the child's too.
            let taken = splice(theirs, None, &sink, None, self.written as usize, SpliceFlags::NONBLOCK);
            self.written -= taken.unwrap_or(0) as u64;
        }
        self.written == 0
    }

    /// Ends whatever is left of the group: by `SIGTERM`, and after the grace by `SIGKILL`. Meanwhile output is
    /// collected up to `max_output` bytes. The error says why a process is still there.
    pub fn end(&mut self, max_output: usize) -> Result<(), &'static str> {
        self.input = None;
        let mut result = Ok(());
        if !self.is_gone(None) {
            self.group.terminate();
            if !matches!(self.group.fate(), Fate::Doomed(time) if self.goes_by(time, max_output)) {
                result = self.kill(max_output);
            }
        }
        let _ = (self.output.read_rest(), self.errors.lock().flush());
        self.output.bytes.truncate(max_output);
        self.group.forget();
        result
    }

    fn kill(&mut self, max_output: usize) -> Result<(), &'static str> {
        self.group.kill();
        if self.is_running() {
            // It may have moved to another group.
            let _ = kill_process(self.group.leader, Signal::KILL);
        }
        let time = if self.group.fate() == Fate::Unreachable { Duration::ZERO } else { TIME_TO_DIE };
        if self.goes_by(Instant::now() + time, max_output) {
            return Ok(());
        }
        if self.is_running() {
            self.leader = Leader::Astray;
            census().strays.push(self.group.leader);
        }
        // A signal to a group succeeds if it reaches anyone. Now only the others are left.
        self.group.kill();
        Err(match self.group.fate() {
            Fate::Unreachable => "the operation is not permitted, since it runs as another user",
            _ => "it does not react to SIGKILL, and may be waiting for a device",
        })
    }

    fn goes_by(&mut self, deadline: Instant, max_output: usize) -> bool {
        let mut looks = Looks::new();
        loop {
            let wait = deadline.saturating_duration_since(Instant::now());
            let heard = self.take_news(false, wait.min(looks.pause));
            self.output.bytes.truncate(max_output);
            let survey = self.survey_if_due(&mut looks);
            if self.is_gone(survey.as_ref()) {
                return true;
            } else if wait.is_zero() || heard.is_err() {
                return false;
            }
        }
    }

    pub fn is_running(&self) -> bool {
        matches!(self.leader, Leader::Running(_))
    }

    fn survey_if_due(&self, looks: &mut Looks) -> Option<Leftovers> {
        (looks.is_survey_due() && !self.is_running()).then(|| Leftovers::survey(self.group.leader, self.pipes))
    }

    fn is_gone(&self, survey: Option<&Leftovers>) -> bool {
        !self.is_running() && (!self.group.has_members() || survey.is_some_and(|survey| survey.are_all_dead))
    }

    fn errors_have_ended(&self) -> bool {
        self.errors.lock().stream.pipe.is_none()
    }

    fn write(&mut self, input: &mut &mut [IoSlice<'_>], last: bool) -> io::Result<()> {
        if let Some([_, pipe]) = self.input.as_ref().filter(|_| !input.is_empty()) {
            match rustix::io::writev(pipe, input) {
                Ok(bytes) => {
                    self.written += bytes as u64;
                    IoSlice::advance_slices(input, bytes);
                }
                Err(Errno::AGAIN | Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            }
        }
        if last && input.is_empty() {
            self.input = None;
        }
        Ok(())
    }

    /// Waits until the child writes, exits or, if we are `writing`, has room for more. It reads and reaps what there is.
    fn take_news(&mut self, writing: bool, wait: Duration) -> io::Result<()> {
        let [exited, has_output, has_errors] = self.wait_for_news(writing, wait)?;
        if exited {
            let reaped = retry_on_intr(|| waitpid(Some(self.group.leader), WaitOptions::empty()));
            self.leader =
                Leader::Reaped(reaped.ok().flatten().map(|(_, status)| ExitStatus::from_raw(status.as_raw())));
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

    fn wait_for_news(&self, writing: bool, wait: Duration) -> io::Result<[bool; 3]> {
        let errors = self.errors.lock().stream.pipe.clone();
        let exit = if let Leader::Running(exit) = &self.leader { Some(exit) } else { None };
        let input = self.input.as_ref().filter(|_| writing).map(|[_, ours]| ours);
        let sources = [exit, self.output.pipe.as_deref(), errors.as_deref(), input];
        let events = [PollFlags::IN, PollFlags::IN, PollFlags::IN, PollFlags::OUT];
        let mut entries = Vec::with_capacity(sources.len());
        entries.extend(sources.iter().zip(events).filter_map(|(source, event)| Some(PollFd::new((*source)?, event))));
        match poll(&mut entries, Timespec::try_from(wait).ok().as_ref()) {
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        let mut news = entries.iter().map(|entry| !entry.revents().is_empty());
        Ok([0, 1, 2].map(|at| sources[at].is_some() && news.next() == Some(true)))
    }

    /// The bytes written to the child so far.
    pub fn written(&self) -> u64 {
        self.written
    }

    /// The bytes that the child has read so far, while its input is open.
    pub fn consumed(&self) -> u64 {
        self.written - self.input.as_ref().and_then(|[theirs, _]| ioctl_fionread(theirs).ok()).unwrap_or(0)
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

/// Whether a start failed for want of descriptors or processes, which the end of another child would free.
pub(crate) fn is_shortage(error: &io::Error) -> bool {
    matches!(Errno::from_io_error(error), Some(Errno::MFILE | Errno::NFILE | Errno::AGAIN))
}

/// The signal that killed a process, and how it ended in words.
pub(crate) fn describe_exit(status: ExitStatus) -> (Option<i32>, String) {
    match status.code() {
        Some(code) => (None, format!("exited with status {code}")),
        None => (status.signal(), format!("was killed by {status}").replace("signal:", "signal")),
    }
}
