//! One worker process: its loading, and each request with its reply.

use std::io::IoSlice;
use std::time::{Duration, Instant};

use super::frames::{self, Identity, REPLY_HEAD};
use super::program::Program;
use super::tied::{ERROR_TAIL, OVERSPENT, TiedChild};
use crate::mesh::error::JobError;
use crate::mesh::job::{Job, TaskError};
use crate::mesh::observe::Progress;
use crate::platform::Stop;

/// How long a child that is no longer needed has to exit by itself, once its input has ended.
const TIME_TO_EXIT: Duration = Duration::from_millis(250);
const DEFAULT_START_TIMEOUT: Duration = Duration::from_secs(60);
/// The kernel tells nobody that a pipe is being read, so we look: at first often, and then at this pace.
const LONGEST_LOOK: Duration = Duration::from_millis(16);

/// What an attempt on a worker process needs of its mesh.
pub(crate) trait Host {
    /// Has the attempt's `timeout` count from now on.
    fn start_clock(&self);
    /// Takes that back.
    fn stop_clock(&self);
    fn deadline(&self) -> Option<Instant>;
    fn report(&self, progress: Progress);
}

/// Why a request has no reply.
pub(super) enum Silence {
    Died,
    /// How the child broke the rules.
    Misdeed(String),
    /// It has not loaded in this time.
    SlowStart(Duration),
    /// The job was cancelled before the child had seen any of it. The child goes on loading.
    Withdrawn,
}

impl From<std::io::Error> for Silence {
    fn from(cause: std::io::Error) -> Silence {
        Silence::Misdeed(format!("could not be reached: {cause}"))
    }
}

pub(super) struct Resident {
    pub tied: TiedChild,
    /// The jobs that it has answered.
    pub jobs: u64,
    /// How long jobs have waited for it to load.
    loading_for: Duration,
    has_greeted: bool,
}

impl Drop for Resident {
    fn drop(&mut self) {
        if self.tied.release() {
            let deadline = Instant::now() + TIME_TO_EXIT;
            self.tied.child.limit_time(None, false);
            let _ = self.tied.child.exchange(&mut [], true, Some(deadline), |output| output.len() > ERROR_TAIL);
        }
    }
}

impl Resident {
    pub fn new(tied: TiedChild) -> Resident {
        Resident { tied, jobs: 0, loading_for: Duration::ZERO, has_greeted: false }
    }

    /// One request and its reply.
    pub fn ask(
        &mut self,
        program: &Program,
        job: &Job<'_>,
        host: &dyn Host,
    ) -> Result<Result<Vec<u8>, JobError>, Silence> {
        let (length, start) = ((job.payload().len() as u32).to_le_bytes(), self.tied.child.written());
        if self.jobs == 0 {
            self.await_loading(program, job, [&length, job.payload()])?;
        } else {
            // This job's outcome must not show what the child wrote for earlier ones.
            self.tied.child.errors.lock().start_afresh()?;
        }
        self.tied.begin(job);
        self.tied.child.limit_time(program.max_cpu_time, false);
        host.start_clock();
        let mut identity = Vec::new();
        loop {
            if identity.is_empty() && (self.has_greeted || program.extended_frames) {
                identity = Identity::frame(job, program.extended_frames.then(|| host.deadline()));
            }
            let may_greet = self.jobs == 0 && !self.has_greeted;
            self.converse(job, [&length, job.payload(), &identity], start, may_greet, program.extended_frames)?;
            let output = &mut self.tied.child.output.bytes;
            if may_greet && output.starts_with(&frames::GREETING) {
                output.drain(..frames::GREETING.len());
                self.has_greeted = true;
            } else if let Some(progress) = frames::take_progress(output) {
                host.report(progress);
            } else {
                break;
            }
        }
        let child = &mut self.tied.child;
        if child.written() < start + (length.len() + job.payload().len() + identity.len()) as u64 {
            return Err(Silence::Misdeed("replied before it had read the request".to_owned()));
        }
        let (status, body) = (child.output.bytes[0], child.output.bytes[REPLY_HEAD..].to_vec());
        child.output.bytes.clear();
        child.output.bytes.shrink_to(64 << 10);
        if status == frames::PERMANENT_ERROR {
            job.fail_as(TaskError::permanent(String::from_utf8_lossy(&body)));
        }
        Ok(if status == frames::RESULT { Ok(body) } else { Err(JobError::failed(String::from_utf8_lossy(&body))) })
    }

    /// Offers the child its first request, until it begins to read or to reply. Meanwhile it is not the job's child, so
    /// the job's end does not end it: a worker that loads for longer than jobs may wait would otherwise never get done.
    fn await_loading(&mut self, program: &Program, job: &Job<'_>, request: [&[u8]; 2]) -> Result<(), Silence> {
        let default = || job.run.header.option(|options| options.timeout).map(|time| time.max(DEFAULT_START_TIMEOUT));
        let limit = program.start_timeout.or_else(default);
        let (child, mut look) = (&mut self.tied.child, Duration::from_millis(1));
        loop {
            let (mut unwritten, began) = (&mut request.map(IoSlice::new)[..], Instant::now());
            IoSlice::advance_slices(&mut unwritten, child.written() as usize);
            let is_reply = |output: &[u8]| !frames::GREETING.starts_with(output);
            if child.exchange(unwritten, false, Some(began + look), is_reply)? != Stop::TimeUp || child.consumed() > 0 {
                return Ok(());
            }
            self.loading_for += began.elapsed();
            if let Some(limit) = limit.filter(|&limit| self.loading_for >= limit) {
                self.tied.begin(job);
                return Err(Silence::SlowStart(limit));
            } else if job.is_cancelled() {
                return if child.take_back_input() { Err(Silence::Withdrawn) } else { Ok(()) };
            }
            look = (2 * look).min(LONGEST_LOOK);
        }
    }

    /// Writes what is unwritten of the request that began at `start`, until a whole frame or a greeting has come.
    fn converse(
        &mut self,
        job: &Job<'_>,
        request: [&[u8]; 3],
        start: u64,
        may_greet: bool,
        is_extended: bool,
    ) -> Result<(), Silence> {
        let child = &mut self.tied.child;
        let mut unwritten = &mut request.map(IoSlice::new)[..];
        IoSlice::advance_slices(&mut unwritten, (child.written() - start) as usize);
        let verdict = |output: &[u8]| match frames::is_greeting(output).filter(|_| may_greet) {
            Some(is_whole) => Ok(is_whole),
            None => frames::is_whole_frame(output, job.run.max_result, is_extended),
        };
        let is_enough = |output: &[u8]| verdict(output) != Ok(false);
        let stop = match is_enough(&child.output.bytes) {
            true => Stop::Enough,
            false => child.exchange(unwritten, false, None, is_enough)?,
        };
        match stop {
            // A child that floods us with reports is never waited for, and must be ended all the same.
            Stop::Enough if child.output.bytes[0] == frames::PROGRESS && !child.group.is_spared() => Err(Silence::Died),
            Stop::Enough => verdict(&child.output.bytes).map(drop).map_err(Silence::Misdeed),
            Stop::Overspent => Err(Silence::Misdeed(OVERSPENT.to_owned())),
            _ => Err(Silence::Died),
        }
    }
}
