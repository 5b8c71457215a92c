//! A handler whose jobs go to a child process that stays running.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::frames;
use super::handler::{Handler, WorkerState, state_in};
use super::pool::Pool;
use super::program::Program;
use super::resident::{Host, Resident, Silence};
use super::tied::{ERROR_TAIL, TiedChild, log_lines, report_crash};
use crate::mesh::error::JobError;
use crate::mesh::job::Job;
use crate::platform::Wiring;

const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// The program did not start the last time that any worker tried.
struct Outage {
    cause: JobError,
    pause: Duration,
    next_try: Instant,
}

pub(crate) struct ProcessHandler {
    program: Program,
    /// Where the host was when the first child started. Later ones start there too, since arguments may be paths.
    first_directory: OnceLock<Option<PathBuf>>,
    outage: Mutex<Option<Outage>>,
    /// Without one, each worker keeps a child of its own.
    pool: Option<Pool>,
}

impl ProcessHandler {
    /// A handler that has `call` run each job, through [`ProcessHandler::call`].
    pub fn handler(
        program: Program,
        call: fn(&ProcessHandler, &mut WorkerState, &Job<'_>) -> Result<Vec<u8>, JobError>,
    ) -> Handler {
        let (problem, processes) = (program.check_settings(true).err(), program.processes);
        let version = if program.extended_frames { frames::EXTENDED_VERSION } else { frames::VERSION };
        let identities = (!program.extended_frames).then_some("1");
        let program = program.for_handler().env(frames::VERSION_VARIABLE, version);
        let program = program.set_or_remove(frames::IDENTITY_VARIABLE, identities);
        let (first_directory, outage) = Default::default();
        let own = Arc::new(ProcessHandler { program, first_directory, outage, pool: processes.map(Pool::new) });
        let closing = Arc::clone(&own);
        let mut handler = Handler::of(true, move |kept, job| call(&own, kept, job));
        handler.close = Some(Box::new(move || closing.pool.iter().for_each(Pool::close)));
        (handler.problem, handler.processes, handler.starts_own_clock) = (problem, processes, true);
        handler.lookout = Some(Default::default());
        handler
    }

    pub fn call(&self, state: &mut WorkerState, job: &Job<'_>, host: &dyn Host) -> Result<Vec<u8>, JobError> {
        match &self.pool {
            Some(pool) => self.ask(&mut pool.lend(job).ok_or(JobError::Cancelled)?.resident, job, host),
            None => self.ask(state_in(state, || Ok::<_, JobError>(None))?, job, host),
        }
    }

    fn ask(&self, kept: &mut Option<Resident>, job: &Job<'_>, host: &dyn Host) -> Result<Vec<u8>, JobError> {
        let is_new = kept.is_none();
        let mut resident = kept.take().map_or_else(|| self.start(job), Ok)?;
        let before = resident.tied.child.written();
        let answer = resident.ask(&self.program, job, host);
        host.stop_clock();
        let reply = match answer {
            Ok(reply) => reply,
            Err(Silence::Withdrawn) => {
                *kept = Some(resident);
                return Err(JobError::Cancelled);
            }
            Err(Silence::SlowStart(limit)) => {
                let misdeed = format!(
                    "had not read its input {limit:?} after its start; if it was still loading, raise `start_timeout`"
                );
                return Err(self.note_outage(job, resident.tied.crashed(job, Some(misdeed))));
            }
            Err(Silence::Misdeed(misdeed)) => {
                return Err(report_crash(job, resident.tied.crashed(job, Some(misdeed)), Duration::ZERO));
            }
            Err(Silence::Died) => {
                let died_unasked = resident.tied.child.consumed() == before && !job.is_cancelled();
                let error = resident.tied.crashed(job, None);
                return match (died_unasked, is_new) {
                    (false, _) => Err(report_crash(job, error, Duration::ZERO)),
                    (true, true) => Err(self.note_outage(job, error)),
                    // It died between jobs, which is no fault of this one.
                    (true, false) => self.ask(kept, job, host),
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
            Ok(mut tied) => {
                if self.pool.is_none() {
                    tied.tie(job);
                }
                Ok(Resident::new(tied))
            }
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
