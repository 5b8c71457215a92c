//! How a job is to be submitted and run.

use rootmesh_core::{Epoch, JobOptions, Priority};

use crate::arguments::{Text, change, duration, free};
use crate::status::{Failure, rootmesh_status};

/// Priority: bulk work, which waits for as long as there is any other.
pub const ROOTMESH_PRIORITY_LOW: i32 = -1;
/// Priority: the default.
pub const ROOTMESH_PRIORITY_NORMAL: i32 = 0;
/// Priority: urgent work.
pub const ROOTMESH_PRIORITY_HIGH: i32 = 1;

/// Options for a job, or for all jobs of a handler or schedule. What a job leaves unset, its handler's options decide.
#[derive(Default)]
pub struct rootmesh_options {
    pub(crate) job: JobOptions,
    pub(crate) refuses_when_full: bool,
}

/// Options with nothing set.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_options_new() -> Box<rootmesh_options> {
    Box::default()
}

/// Frees options. Whatever they were given to has its own copy.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_options_free(options: Option<Box<rootmesh_options>>) {
    free(options);
}

fn set(options: Option<&mut rootmesh_options>, with: impl FnOnce(JobOptions) -> JobOptions) -> rootmesh_status {
    change(options, "options", |options| {
        options.job = with(std::mem::take(&mut options.job));
        Ok(())
    })
}

/// The job times out this long after it was accepted and its delay has passed, whether it waits or runs.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_options_set_deadline(
    options: Option<&mut rootmesh_options>,
    milliseconds: u64,
) -> rootmesh_status {
    set(options, |job| job.deadline(duration(milliseconds)))
}

/// An attempt that has run for this long is stopped, and counts as failed.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_options_set_timeout(
    options: Option<&mut rootmesh_options>,
    milliseconds: u64,
) -> rootmesh_status {
    set(options, |job| job.timeout(duration(milliseconds)))
}

/// The job starts no sooner than this long after it was accepted.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_options_set_delay(
    options: Option<&mut rootmesh_options>,
    milliseconds: u64,
) -> rootmesh_status {
    set(options, |job| job.delay(duration(milliseconds)))
}

/// How often the job is tried, from 1 to 65,535. Default: 3. Losing a node costs no attempt.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_options_set_attempts(
    options: Option<&mut rootmesh_options>,
    attempts: u32,
) -> rootmesh_status {
    set(options, |job| job.attempts(attempts))
}

/// The pause before the second attempt. It doubles for each further one. Default: none.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_options_set_backoff(
    options: Option<&mut rootmesh_options>,
    milliseconds: u64,
) -> rootmesh_status {
    set(options, |job| job.backoff(duration(milliseconds)))
}

/// The longest pause that doubling leads to. Default: 1 minute.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_options_set_max_backoff(
    options: Option<&mut rootmesh_options>,
    milliseconds: u64,
) -> rootmesh_status {
    set(options, |job| job.max_backoff(duration(milliseconds)))
}

/// Whether each pause is made up to a quarter longer, at random, so that jobs which failed together do not come back
/// together. Default: true.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_options_set_jitter(options: Option<&mut rootmesh_options>, jitter: bool) -> rootmesh_status {
    set(options, |job| job.jitter(jitter))
}

/// Whether the job's own error is followed by another attempt, as a crash is. Default: only after
/// rootmesh_job_retry or rootmesh_job_retry_after.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_options_set_retry_on_error(
    options: Option<&mut rootmesh_options>,
    retry: bool,
) -> rootmesh_status {
    set(options, |job| job.retry_on_error(retry))
}

/// Whether an attempt that ran past its time-out is followed by another. Default: true.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_options_set_retry_on_timeout(
    options: Option<&mut rootmesh_options>,
    retry: bool,
) -> rootmesh_status {
    set(options, |job| job.retry_on_timeout(retry))
}

/// Once there is a later epoch than this, the job is neither accepted nor started.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_options_set_fence(options: Option<&mut rootmesh_options>, epoch: u64) -> rootmesh_status {
    set(options, |job| job.fence(Epoch(epoch)))
}

/// Which jobs it starts before: a ROOTMESH_PRIORITY_ constant.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_options_set_priority(
    options: Option<&mut rootmesh_options>,
    priority: i32,
) -> rootmesh_status {
    change(options, "options", |options| {
        options.job.priority = Some(match priority {
            ROOTMESH_PRIORITY_LOW => Priority::Low,
            ROOTMESH_PRIORITY_NORMAL => Priority::Normal,
            ROOTMESH_PRIORITY_HIGH => Priority::High,
            _ => return Err(Failure::invalid(format!("{priority} is no priority; use a ROOTMESH_PRIORITY_ constant"))),
        });
        Ok(())
    })
}

/// The idempotency key of one job for a named handler, or NULL for none. While that job is unfinished, and for
/// `keep_keys` after, the same key gives the same job.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_options_set_key(options: Option<&mut rootmesh_options>, key: Text) -> rootmesh_status {
    change(options, "options", |options| {
        options.job.key = if key.is_null() { None } else { Some(key.get("key")?.to_owned()) };
        Ok(())
    })
}

/// Whether submitting to a full mesh waits for room, or returns ROOTMESH_FULL. Default: true. It counts only in the
/// options that a submit is given.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_options_set_wait_for_room(
    options: Option<&mut rootmesh_options>,
    wait: bool,
) -> rootmesh_status {
    change(options, "options", |options| {
        options.refuses_when_full = !wait;
        Ok(())
    })
}
