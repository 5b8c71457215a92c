//! A child process that is tied to a job and its node.

use std::io;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use crate::mesh::error::JobError;
use crate::mesh::job::{Advice, Crash, Job, Tether};
use crate::platform::{self, Child, Errand, Launch, Listener, Wiring, describe_exit};

/// How much of a child's error output an outcome carries.
pub(super) const ERROR_TAIL: usize = 4096;
/// The target under which each line of a handler's error output is logged.
const OUTPUT_TARGET: &str = "rootmesh::handler";
const PAUSE_BEFORE_START: Duration = Duration::from_millis(10);
/// A shortage may come from other starts that fail at the same moment, so it is not believed at once.
const TRIES_WITH_NO_COMMAND: u32 = 5;

/// A child that is ended, with its process group, when its job is cancelled, its node dies or it is dropped.
pub(super) struct TiedChild {
    pub name: String,
    /// A new child has none, nor between jobs has one that workers share.
    tether: Option<Arc<Tether>>,
    max_memory: Option<u64>,
    pub child: Child,
}

impl TiedChild {
    /// Waits while an earlier attempt's command cleans up, since it could undo this one's work, and while the system
    /// has no room that another command's end would not make.
    pub fn spawn(mut launch: Launch<'_>, job: &Job<'_>, wiring: impl Fn() -> Wiring) -> io::Result<TiedChild> {
        let mut tries_alone = 0;
        while !job.is_cancelled() {
            let wiring = wiring();
            if !wiring.errand.is_some_and(platform::has_rival) {
                match Child::spawn(&mut launch, wiring) {
                    Ok(child) => {
                        return Ok(TiedChild {
                            name: launch.name(),
                            tether: None,
                            max_memory: launch.max_memory(),
                            child,
                        });
                    }
                    Err(error) if !platform::is_shortage(&error) || tries_alone == TRIES_WITH_NO_COMMAND => {
                        return Err(error);
                    }
                    Err(_) => tries_alone = if platform::has_commands() { 0 } else { tries_alone + 1 },
                }
            }
            thread::sleep(PAUSE_BEFORE_START.mul_f32(1.0 + fastrand::f32()));
        }
        Err(io::Error::other("the job was cancelled before it started"))
    }

    /// Has the child end with the node of `job`.
    pub fn tie(&mut self, job: &Job<'_>) -> &Tether {
        self.tether.get_or_insert_with(|| job.run.life.tie(Arc::clone(&self.child.group)))
    }

    pub fn begin(&mut self, job: &Job<'_>) {
        self.tie(job).assign(Some(job.run.header.id()));
        if job.is_cancelled() {
            self.child.group.terminate();
        }
    }

    /// Takes the child off its job, and returns whether it can take another.
    pub fn release(&self) -> bool {
        self.tether.iter().for_each(|tether| tether.assign(None));
        self.child.group.is_spared() && self.child.is_running()
    }

    /// Lets the child outlive its node, until its next job begins.
    pub fn untie(&mut self) {
        self.tether = None;
    }

    /// A program that is refused memory seldom says so.
    pub fn note_on_memory(&self) -> String {
        self.max_memory.map(|bytes| format!(" (its `max_memory` is {bytes} bytes)")).unwrap_or_default()
    }

    /// Ends whatever is left of the child and its group.
    pub fn end(&mut self, max_output: usize) {
        if let Err(cause) = self.child.end(max_output) {
            log::warn!("cannot kill {} (process group {}), which goes on: {cause}", self.name, self.child.group.id());
        }
    }

    pub fn error_tail(&self) -> String {
        String::from_utf8_lossy(self.child.errors.lock().tail(ERROR_TAIL)).into_owned()
    }

    /// Ends the child, and describes that as a crash. `misdeed` is why, if it did not die by itself.
    pub fn crashed(&mut self, job: &Job<'_>, misdeed: Option<String>) -> JobError {
        self.end(job.run.max_result);
        let status = self.child.status().ok().filter(|_| misdeed.is_none());
        let note = status.map(|_| self.note_on_memory()).unwrap_or_default();
        let (signal, how) = status.map(describe_exit).unwrap_or((None, misdeed.unwrap_or_else(|| "ended".into())));
        JobError::Crashed {
            attempts: job.attempt(),
            cause: format!("{} {how}{note}", self.name),
            signal,
            exit_code: status.and_then(|status| status.code()),
            error_output: self.error_tail(),
        }
    }
}

impl Drop for TiedChild {
    fn drop(&mut self) {
        self.end(0);
    }
}

pub(super) const OVERSPENT: &str = "used more processor time than its `max_cpu_time`, and was killed";

pub(super) fn errand_of(job: &Job<'_>) -> Errand {
    Errand { job: std::ptr::from_ref(job.run.header).addr(), attempt: std::ptr::from_ref(job.run).addr() }
}

/// Logs lines under the name of the job's handler, if the host's logger wants them.
pub(super) fn log_lines(job: &Job<'_>) -> Option<Listener> {
    let handler = log::log_enabled!(target: OUTPUT_TARGET, log::Level::Info).then(|| job.run.handler.clone())?;
    Some(Box::new(move |line| {
        let mut text = String::new();
        // A line may quote a client, who must not steer the terminal that shows the log.
        for letter in String::from_utf8_lossy(line.strip_suffix(b"\r").unwrap_or(line)).chars() {
            if letter.is_control() && letter != '\t' { text.extend(letter.escape_debug()) } else { text.push(letter) }
        }
        log::info!(target: OUTPUT_TARGET, "{handler}: {text}");
    }))
}

/// Counts the attempt as crashed. Only a child process was lost, so the worker stays.
pub(super) fn report_crash(job: &Job<'_>, error: JobError, pause: Duration) -> JobError {
    job.run.record(Crash { error: error.clone(), takes_worker: false, advice: Advice::NoSooner(pause) });
    error
}
