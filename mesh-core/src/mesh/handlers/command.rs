//! Runs a child process for one job.

use std::io::{self, IoSlice};
use std::mem::take;
use std::process::{Command, ExitStatus, Output};
use std::time::Duration;

use super::program::Program;
use super::tied::{ERROR_TAIL, OVERSPENT, TiedChild, errand_of, log_lines, report_crash};
use crate::mesh::error::{JobError, on_its_own_lines};
use crate::mesh::job::Job;
use crate::platform::{IDLE_LIMIT, Launch, Stop, Tap, Wiring, describe_exit, is_crash};

/// How much of its error output [`Job::run_command`] returns.
const ERRORS_KEPT: usize = 1 << 20;

impl Job<'_> {
    /// Runs `command` with `input` on its standard input, and returns its output and the last MiB of its error output.
    ///
    /// The child gets a process group of its own, no terminal and no descriptor but its three streams. When the job is
    /// cancelled or times out, or its node dies, the group gets `SIGTERM`, and two seconds later `SIGKILL`. It dies
    /// with the host. What the child leaves running is waited for until it has been idle for three seconds. If a signal
    /// kills the child, this attempt counts as crashed, whatever the job's code goes on to return.
    ///
    /// On Windows the group is a job object, and is killed at once. An exception counts as a signal does. The command's
    /// creation flags are replaced, and it inherits the handles that the host has marked for that.
    ///
    /// # Errors
    /// If the command cannot be started or killed, or its output is larger than `max_payload`.
    pub fn run_command(&self, command: Command, input: &[u8]) -> io::Result<Output> {
        let mut tied = TiedChild::spawn(Launch::Command(command.into()), self, || wiring(self, true, ERRORS_KEPT))?;
        let status = run_to_end(self, &mut tied, input)?;
        let [stdout, stderr] = written_by(&mut tied);
        Ok(Output { status, stdout, stderr })
    }

    /// Like [`Job::run_command`], for the `rootmesh` command. It needs no `fork`, it has no input, and
    /// `taps` get its output and error output as they come, with no limit.
    #[doc(hidden)]
    pub fn run_program(&self, program: &Program, [output, errors]: [Tap; 2]) -> io::Result<ExitStatus> {
        let mut tied = TiedChild::spawn(program.launch(), self, || wiring(self, false, 0))?;
        tied.child.output.tap = Some(output);
        tied.child.errors.lock().stream.tap = Some(errors);
        run_to_end(self, &mut tied, &[])
    }
}

fn wiring(job: &Job<'_>, has_input: bool, errors_kept: usize) -> Wiring {
    Wiring { has_input, errors_kept, listener: None, errand: Some(errand_of(job)) }
}

fn run_to_end(job: &Job<'_>, tied: &mut TiedChild, input: &[u8]) -> io::Result<ExitStatus> {
    tied.begin(job);
    let limit = job.run.max_result;
    let too_much = |output: &[u8]| output.len() > limit;
    let mut stop = tied.child.exchange(&mut [IoSlice::new(input)], true, None, too_much)?;
    // What a crashed command leaves behind does no work that counts.
    let has_exited = stop == Stop::Exited && tied.child.status().is_ok_and(|status| !is_crash(status));
    if has_exited {
        stop = tied.child.await_leftovers(input, too_much)?;
    }
    if stop == Stop::Overspent {
        return Err(io::Error::other(report_crash(job, tied.crashed(job, Some(OVERSPENT.into())), Duration::ZERO)));
    } else if stop == Stop::TimeUp {
        log::warn!("{} left a process behind that did nothing for {IDLE_LIMIT:?}; its group is ended", tied.name);
    }
    tied.end(limit.saturating_add(1));
    if too_much(&tied.child.output.bytes) {
        tied.child.output.bytes.clear();
        return Err(io::Error::other(too_large(job.run.max_result)));
    }
    let status = tied.child.status()?;
    if is_crash(status) {
        report_crash(job, tied.crashed(job, None), Duration::ZERO);
    }
    Ok(status)
}

fn written_by(tied: &mut TiedChild) -> [Vec<u8>; 2] {
    let mut output = take(&mut tied.child.output.bytes);
    output.shrink_to_fit();
    [output, tied.child.errors.lock().tail(usize::MAX).to_vec()]
}

pub(super) fn run(program: &Program, job: &Job<'_>) -> Result<Vec<u8>, JobError> {
    let program = introduce(program.clone(), job);
    let wiring = || Wiring { listener: log_lines(job), ..wiring(job, true, ERROR_TAIL) };
    let tied = TiedChild::spawn(program.launch(), job, wiring);
    let mut tied = tied.map_err(|cause| JobError::failed(program.cannot_run(cause).to_string()))?;
    tied.child.limit_time(program.max_cpu_time, true);
    let status = run_to_end(job, &mut tied, job.payload()).map_err(|cause| JobError::failed(cause.to_string()))?;
    let [output, errors] = written_by(&mut tied);
    if status.success() {
        return Ok(output);
    }
    let errors = on_its_own_lines(&String::from_utf8_lossy(&errors));
    let message = format!("the command {}{}{errors}", describe_exit(status).1, tied.note_on_memory());
    Err(JobError::Failed { message, exit_code: status.code() })
}

/// Tells the command which job it runs for.
fn introduce(program: Program, job: &Job<'_>) -> Program {
    let program = program.env("ROOTMESH_JOB_UID", job.uid().to_string());
    let program = program.env("ROOTMESH_JOB_ATTEMPT", job.attempt().to_string());
    program.set_or_remove("ROOTMESH_JOB_KEY", job.key().filter(|key| !key.contains('\0')))
}

pub(crate) fn too_large(limit: usize) -> JobError {
    JobError::failed(format!("the result is past the limit of {limit} bytes; return less, or raise `max_payload`"))
}
