//! A handler whose jobs go to a child process that stays running.

use std::io::IoSlice;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::frames::{self, Identity, REPLY_HEAD};
use super::program::Program;
use super::tied::{ERROR_TAIL, TiedChild, log_lines, report_crash};
use crate::mesh::error::JobError;
use crate::mesh::job::Job;
use crate::platform::{Stop, Wiring};

const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// How long a child that is no longer needed has to exit by itself, once its input has ended.
const TIME_TO_EXIT: Duration = Duration::from_millis(250);

/// One worker's child.
pub(super) struct Resident {
    tied: TiedChild,
    jobs: u64,
    wants_identities: bool,
}

impl Drop for Resident {
    fn drop(&mut self) {
        if self.tied.release() {
            let deadline = Instant::now() + TIME_TO_EXIT;
            let _ = self.tied.child.exchange(&mut [], true, Some(deadline), |output| output.len() > ERROR_TAIL);
        }
    }
}

/// The program did not start the last time that any worker tried.
struct Outage {
    cause: JobError,
    pause: Duration,
    next_try: Instant,
}

pub(super) struct ProcessHandler {
    program: Program,
    /// Where the host was when the first child started. Later ones start there too, since arguments may be paths.
    first_directory: OnceLock<Option<PathBuf>>,
    outage: Mutex<Option<Outage>>,
}

impl ProcessHandler {
    pub fn new(program: Program) -> ProcessHandler {
        let program = program.for_handler().env(frames::VERSION_VARIABLE, frames::VERSION);
        let program = program.env(frames::IDENTITY_VARIABLE, "1");
        ProcessHandler { program, first_directory: OnceLock::new(), outage: Mutex::new(None) }
    }

    pub fn call(&self, kept: &mut Option<Resident>, job: &Job<'_>) -> Result<Vec<u8>, JobError> {
        let mut resident = kept.take().map_or_else(|| self.start(job), Ok)?;
        let before = resident.tied.child.written();
        let reply = match resident.ask(job) {
            Ok(reply) => reply,
            Err(misdeed) => {
                let died_unasked = misdeed.is_none() && resident.tied.child.consumed() == before && !job.is_cancelled();
                let error = resident.tied.crashed(job, misdeed);
                return match (died_unasked, resident.jobs) {
                    (false, _) => Err(report_crash(job, error, Duration::ZERO)),
                    (true, 0) => Err(self.note_outage(job, error)),
                    // It died between jobs, which is no fault of this one.
                    (true, _) => self.call(kept, job),
                };
            }
        };
        if resident.jobs == 0 {
            *self.outage.lock() = None;
        }
        resident.jobs += 1;
        if resident.tied.release() && self.program.retire_after.is_none_or(|jobs| resident.jobs < jobs) {
            *kept = Some(resident);
        }
        reply
    }

    fn start(&self, job: &Job<'_>) -> Result<Resident, JobError> {
        if let Some(outage) = self.outage.lock().as_ref().filter(|outage| Instant::now() < outage.next_try) {
            return Err(outage.fail(job));
        }
        let mut program = self.program.clone();
        let first_directory = self.first_directory.get_or_init(|| std::env::current_dir().ok());
        program.directory = program.directory.or_else(|| first_directory.clone().filter(|folder| can_enter(folder)));
        let wiring = || Wiring { has_input: true, errors_kept: ERROR_TAIL, listener: log_lines(job), errand: None };
        match TiedChild::spawn(program.launch(), job, wiring) {
            Ok(tied) => Ok(Resident { tied, jobs: 0, wants_identities: false }),
            Err(cause) if job.is_cancelled() => Err(JobError::failed(cause.to_string())),
            Err(cause) => Err(self.note_outage(job, JobError::crashed(0, self.program.cannot_run(cause).to_string()))),
        }
    }

    fn note_outage(&self, job: &Job<'_>, cause: JobError) -> JobError {
        let mut outage = self.outage.lock();
        let pause = match &*outage {
            // Several workers tried at once.
            Some(outage) if Instant::now() < outage.next_try => outage.pause,
            Some(outage) => (outage.pause * 2).min(LONGEST_PAUSE),
            None => FIRST_PAUSE,
        };
        outage.insert(Outage { cause, pause, next_try: Instant::now() + pause }).fail(job)
    }
}

impl Outage {
    /// Fails this attempt with the cause, and puts the next one off until the program may be tried again.
    fn fail(&self, job: &Job<'_>) -> JobError {
        let mut error = self.cause.clone();
        if let JobError::Crashed { attempts, .. } = &mut error {
            *attempts = job.attempt();
        }
        report_crash(job, error, self.next_try.saturating_duration_since(Instant::now()))
    }
}

/// The folder may be gone, or closed to a host that has given up its rights.
fn can_enter(folder: &Path) -> bool {
    folder.join(".").is_dir()
}

impl Resident {
    /// One request and its reply. The outer error says how the child broke the framing, or is `None` if it died.
    fn ask(&mut self, job: &Job<'_>) -> Result<Result<Vec<u8>, JobError>, Option<String>> {
        self.tied.begin(job);
        if self.jobs > 0 {
            // This job's outcome must not show what the child wrote for earlier ones.
            self.tied.child.errors.lock().start_afresh().map_err(unreachable)?;
        }
        let (length, start) = ((job.payload().len() as u32).to_le_bytes(), self.tied.child.written());
        let mut identity = if self.wants_identities { Identity::frame(job) } else { Vec::new() };
        let may_greet = self.jobs == 0;
        self.converse(job, [&length, job.payload(), &identity], start, may_greet)?;
        if may_greet && self.tied.child.output.bytes.starts_with(&frames::GREETING) {
            self.tied.child.output.bytes.drain(..frames::GREETING.len());
            (self.wants_identities, identity) = (true, Identity::frame(job));
            self.converse(job, [&length, job.payload(), &identity], start, false)?;
        }
        let child = &mut self.tied.child;
        if child.written() < start + (length.len() + job.payload().len() + identity.len()) as u64 {
            return Err(Some("replied before it had read the request".to_owned()));
        }
        let (status, body) = (child.output.bytes[0], child.output.bytes[REPLY_HEAD..].to_vec());
        child.output.bytes.clear();
        child.output.bytes.shrink_to(64 << 10);
        Ok(if status == frames::RESULT { Ok(body) } else { Err(JobError::failed(String::from_utf8_lossy(&body))) })
    }

    /// Writes what is unwritten of the request that began at `start`, until a whole reply or a greeting has come.
    fn converse(
        &mut self,
        job: &Job<'_>,
        request: [&[u8]; 3],
        start: u64,
        may_greet: bool,
    ) -> Result<(), Option<String>> {
        let child = &mut self.tied.child;
        let mut unwritten = &mut request.map(IoSlice::new)[..];
        IoSlice::advance_slices(&mut unwritten, (child.written() - start) as usize);
        let verdict = |output: &[u8]| match frames::is_greeting(output).filter(|_| may_greet) {
            Some(is_whole) => Ok(is_whole),
            None => frames::is_whole_reply(output, job.run.max_result),
        };
        match child.exchange(unwritten, false, None, |output| verdict(output) != Ok(false)).map_err(unreachable)? {
            Stop::Enough => Ok(verdict(&child.output.bytes).map(drop)?),
            _ => Err(None),
        }
    }
}

fn unreachable(cause: std::io::Error) -> Option<String> {
    Some(format!("could not be reached: {cause}"))
}
