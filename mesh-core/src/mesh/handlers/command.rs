//! Runs a child process for one job.

use std::io::{self, IoSlice};
use std::mem::take;
use std::process::{Command, Output};
use std::time::Duration;

use super::program::{ERROR_TAIL, Program, TiedChild, report_crash};
use crate::mesh::error::{JobError, on_its_own_lines};
use crate::mesh::job::Job;
use crate::platform::{Stop, describe_exit};

/// How much of its error output [`Job::run_command`] returns.
const ERRORS_KEPT: usize = 1 << 20;

impl Job<'_> {
    /// Runs `command` with `input` on its standard input, and returns its output and the last MiB of its error output.
    ///
    /// The child gets a process group of its own, which is killed when the child exits, the job is cancelled or times
    /// out, its node dies or the host ends. If a signal kills the child, this attempt counts as crashed, whatever the
    /// job's code goes on to return.
    ///
    /// # Errors
    /// If the command cannot be started, or its output is larger than `max_payload`.
    pub fn run_command(&self, command: Command, input: &[u8]) -> io::Result<Output> {
        run_to_end(self, TiedChild::spawn(command, self, ERRORS_KEPT)?, input)
    }
}

fn run_to_end(job: &Job<'_>, mut tied: TiedChild, input: &[u8]) -> io::Result<Output> {
    tied.begin(job);
    let too_much = |output: &[u8]| output.len() > job.run.max_result;
    if tied.child.exchange(&mut [IoSlice::new(input)], true, None, too_much)? == Stop::Enough {
        return Err(io::Error::other(too_large(job)));
    }
    let status = tied.kill_and_reap()?;
    if status.code().is_none() {
        report_crash(job, tied.crashed(job, None), Duration::ZERO);
    }
    let [mut stdout, mut stderr] = [take(&mut tied.child.output.bytes), take(&mut tied.child.errors.bytes)];
    stdout.shrink_to_fit();
    stderr.shrink_to_fit();
    Ok(Output { status, stdout, stderr })
}

pub(super) fn run(program: &Program, job: &Job<'_>) -> Result<Vec<u8>, JobError> {
    let tied = TiedChild::spawn(program.command(), job, ERROR_TAIL);
    let tied = tied.map_err(|cause| JobError::failed(program.cannot_run(cause).to_string()))?;
    let output = run_to_end(job, tied, job.payload()).map_err(|cause| JobError::failed(cause.to_string()))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let errors = on_its_own_lines(&String::from_utf8_lossy(&output.stderr));
    let message = format!("the command {}{errors}", describe_exit(output.status).1);
    Err(JobError::Failed { message, exit_code: output.status.code() })
}

pub(super) fn too_large(job: &Job<'_>) -> JobError {
    let limit = job.run.max_result;
    JobError::failed(format!("the result is past the limit of {limit} bytes; return less, or raise `max_payload`"))
}
