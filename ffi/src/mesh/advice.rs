//! How a C function fails its job and says what is to follow.

use std::ffi::c_void;
use std::sync::Arc;

use rootmesh_core::TaskError;

use super::job::{Cause, rootmesh_job};
use crate::arguments::{Text, UserData, change, duration, rootmesh_destructor};
use crate::status::{Failure, ROOTMESH_FAILED, rootmesh_status};

fn advise(job: Option<&mut rootmesh_job>, message: &Text, advice: impl FnOnce(&str) -> TaskError) -> rootmesh_status {
    change(job, "job", |job| {
        let failure = job.fail(message);
        job.job.fail_as(advice(&failure.message));
        Err(failure)
    })
}

/// As rootmesh_job_fail, and the job is tried again after its back-off, if it has attempts left and `retry_on_error`
/// has not been turned off.
///
/// Of this call and the next three, the first in a run counts. From a worker process each is a plain failure.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_job_retry(job: Option<&mut rootmesh_job>, message: Text) -> rootmesh_status {
    advise(job, &message, |message| TaskError::new(message))
}

/// As rootmesh_job_retry, but after `milliseconds` and not after the back-off.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_job_retry_after(
    job: Option<&mut rootmesh_job>,
    message: Text,
    milliseconds: u64,
) -> rootmesh_status {
    advise(job, &message, |message| TaskError::new(message).retry_after(duration(milliseconds)))
}

/// As rootmesh_job_fail, and no attempt follows, whatever `retry_on_error` says.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_job_fail_permanently(job: Option<&mut rootmesh_job>, message: Text) -> rootmesh_status {
    advise(job, &message, |message| TaskError::permanent(message))
}

/// Has the job run again after `milliseconds`, whatever its function goes on to return. This attempt does not count.
/// Returns ROOTMESH_FAILED.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_job_snooze(job: Option<&mut rootmesh_job>, milliseconds: u64) -> rootmesh_status {
    change(job, "job", |job| {
        let snooze = TaskError::snooze(duration(milliseconds));
        let failure = Failure::new(ROOTMESH_FAILED, &snooze);
        job.job.fail_as(snooze);
        Err(failure)
    })
}

/// Attaches any object to this run's failure, for rootmesh_ticket_cause; `kind` names its type. It reaches the ticket
/// of a job from rootmesh_mesh_submit_fn_after if this run's failure is the outcome; otherwise it is only destroyed.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_job_set_cause(
    job: Option<&mut rootmesh_job>,
    kind: Text,
    cause: *mut c_void,
    destructor: rootmesh_destructor,
) -> rootmesh_status {
    let object = UserData::new(cause, destructor);
    change(job, "job", |job| {
        job.cause = Some(Arc::new(Cause { kind: kind.get("kind")?.to_owned(), object }));
        Ok(())
    })
}
