//! A handler whose jobs go to a child process that stays running.

use std::io::IoSlice;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::frames::{self, REPLY_HEAD};
use super::program::{ERROR_TAIL, Program, TiedChild, report_crash};
use crate::mesh::error::JobError;
use crate::mesh::job::Job;
use crate::platform::Stop;

const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// How long a child that is no longer needed has to exit by itself, once its input has ended.
const TIME_TO_EXIT: Duration = Duration::from_millis(250);

/// One worker's child.
pub(super) struct Resident {
    tied: TiedChild,
    jobs: u64,
}

impl Drop for Resident {
    fn drop(&mut self) {
        if self.tied.end() {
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
    outage: Mutex<Option<Outage>>,
}

impl ProcessHandler {
    pub fn new(program: Program) -> ProcessHandler {
        ProcessHandler { program: program.env(frames::VERSION_VARIABLE, frames::VERSION), outage: Mutex::new(None) }
    }

    pub fn call(&self, kept: &mut Option<Resident>, job: &Job<'_>) -> Result<Vec<u8>, JobError> {
        let mut resident = kept.take().map_or_else(|| self.start(job), Ok)?;
        let before = resident.tied.child.written();
        let reply = match ask(&mut resident.tied, job) {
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
        if resident.tied.end() && self.program.retire_after.is_none_or(|jobs| resident.jobs < jobs) {
            *kept = Some(resident);
        }
        reply
    }

    fn start(&self, job: &Job<'_>) -> Result<Resident, JobError> {
        if let Some(outage) = self.outage.lock().as_ref().filter(|outage| Instant::now() < outage.next_try) {
            return Err(outage.fail(job));
        }
        match TiedChild::spawn(self.program.command(), job, ERROR_TAIL) {
            Ok(tied) => Ok(Resident { tied, jobs: 0 }),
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

/// One request and its reply. The outer error says how the child broke the framing, or is `None` if it died.
fn ask(tied: &mut TiedChild, job: &Job<'_>) -> Result<Result<Vec<u8>, JobError>, Option<String>> {
    tied.begin(job);
    let child = &mut tied.child;
    let length = (job.payload().len() as u32).to_le_bytes();
    let request_end = child.written() + (length.len() + job.payload().len()) as u64;
    let verdict = |output: &[u8]| frames::is_whole_reply(output, job.run.max_result);
    let request = &mut [IoSlice::new(&length), IoSlice::new(job.payload())];
    match child.exchange(request, false, None, |output| verdict(output) != Ok(false)) {
        Ok(Stop::Enough) => verdict(&child.output.bytes).map(drop)?,
        Ok(_) => return Err(None),
        Err(cause) => return Err(Some(format!("could not be reached: {cause}"))),
    }
    if child.written() < request_end {
        return Err(Some("replied before it had read the request".to_owned()));
    }
    let (status, body) = (child.output.bytes[0], child.output.bytes[REPLY_HEAD..].to_vec());
    child.output.bytes.clear();
    child.output.bytes.shrink_to(64 << 10);
    Ok(if status == frames::RESULT { Ok(body) } else { Err(JobError::failed(String::from_utf8_lossy(&body))) })
}
