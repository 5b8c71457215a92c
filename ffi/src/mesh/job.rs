//! What a C function sees of its job, and how it answers.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::{Arc, OnceLock};
use std::time::{Instant, UNIX_EPOCH};

use rootmesh_core::{HandlerError, Job};

use crate::arguments::{Buffer, Text, UserData, array, change, give, need, offer, rootmesh_destructor};
use crate::status::{
    Answer, Failure, ROOTMESH_CRASHED, ROOTMESH_FAILED, ROOTMESH_OK, ROOTMESH_TOO_LARGE, guard, guard_value,
    rootmesh_status,
};

/// One run of a job. It is valid until the function that was given it returns.
pub struct rootmesh_job<'a> {
    pub(super) job: &'a Job<'a>,
    state: *mut c_void,
    result: Output,
    error: Option<String>,
    pub(super) cause: Option<Arc<Cause>>,
    /// Made on first use, so that other jobs pay nothing.
    names: OnceLock<Box<Names>>,
}

/// A job's uid and key, each with a zero byte added.
struct Names {
    uid: String,
    key: Option<String>,
}

/// Runs a job on a worker's thread. Any other status than ROOTMESH_OK fails the job.
///
/// It runs on several threads at once. It may run more than once for one job, even while an earlier run on a dead node
/// goes on. A segfault in it ends the host; a command or process handler survives one.
pub type rootmesh_job_fn = Option<extern "C" fn(job: &mut rootmesh_job, user_data: *mut c_void) -> rootmesh_status>;

/// A job's result.
pub(crate) enum Output {
    Written(Vec<u8>),
    HandedOver(Buffer),
}

impl Output {
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        match self {
            Output::Written(bytes) => bytes,
            Output::HandedOver(buffer) => buffer.as_ref(),
        }
    }

    #[inline]
    pub fn into_vec(self) -> Vec<u8> {
        if let Output::Written(bytes) = self { bytes } else { self.bytes().to_vec() }
    }
}

/// Lets C code run `job`, and returns its result or its own error.
#[inline]
pub(super) fn run(
    job: &Job<'_>,
    state: *mut c_void,
    code: impl FnOnce(&mut rootmesh_job) -> rootmesh_status,
) -> Result<Output, OwnError> {
    let result = Output::Written(Vec::new());
    let mut run = rootmesh_job { job, state, result, error: None, cause: None, names: OnceLock::new() };
    let message = match (code(&mut run), run.error) {
        (_, Some(message)) => message,
        (ROOTMESH_OK, None) => return Ok(run.result),
        (status, None) => format!("the job's function returned the status {status}"),
    };
    Err(OwnError { message, cause: run.cause })
}

/// Why a C function has failed.
pub(super) struct OwnError {
    pub message: String,
    pub cause: Option<Arc<Cause>>,
}

/// An object that stands for a failure, and the name of its type.
pub(crate) struct Cause {
    pub kind: String,
    pub object: UserData,
}

impl OwnError {
    /// Fails the attempt of a closure, which must still return something.
    pub fn fail(self, job: &Job<'_>) -> Output {
        job.fail(self.message);
        Output::Written(Vec::new())
    }
}

impl From<OwnError> for HandlerError {
    fn from(error: OwnError) -> HandlerError {
        error.message.into()
    }
}

impl rootmesh_job<'_> {
    fn names(&self) -> &Names {
        let (uid, key) = (self.job.uid(), self.job.key());
        self.names.get_or_init(|| Box::new(Names { uid: format!("{uid}\0"), key: key.map(|key| format!("{key}\0")) }))
    }

    /// Fails this run, and returns the failure for the entry to give.
    pub(super) fn fail(&mut self, message: &Text) -> Failure {
        let message = self.error.insert(message.lossy().unwrap_or_else(|| "the job failed".to_owned()));
        Failure::new(ROOTMESH_FAILED, message)
    }

    /// The result so far, with room for `more`. A refusal also fails the job, so that a cut result never passes as
    /// whole.
    fn room_for(&mut self, more: usize) -> Answer<&mut Vec<u8>> {
        let problem = match &mut self.result {
            Output::HandedOver(_) => Failure::invalid("a result that has been handed over cannot be changed"),
            Output::Written(bytes) => {
                if bytes.len().saturating_add(more) <= u32::MAX as usize && bytes.try_reserve(more).is_ok() {
                    return Ok(bytes);
                }
                Failure::new(ROOTMESH_TOO_LARGE, format_args!("there is no room for {more} more bytes of result"))
            }
        };
        self.error.get_or_insert_with(|| problem.message.clone());
        Err(problem)
    }
}

/// The job's payload, which lasts as long as `job`. It is not NULL even if it is empty, and has no zero byte added.
/// `length` may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_job_payload(
    job: Option<&rootmesh_job>,
    length: Option<&mut MaybeUninit<usize>>,
) -> *const u8 {
    offer(length, job.map_or(0, |job| job.job.payload().len()));
    guard_value(|| Ok(need(job, "job")?.job.payload().as_ptr()))
}

/// Appends a copy of `bytes` to the job's result.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootmesh_job_write(
    job: Option<&mut rootmesh_job>,
    bytes: *const c_void,
    length: usize,
) -> rootmesh_status {
    change(job, "job", |job| {
        // SAFETY: the header requires `length` bytes.
        job.room_for(length)?.extend_from_slice(unsafe { array(bytes.cast(), length, "bytes") }?);
        Ok(())
    })
}

/// Appends `length` zero bytes to the job's result, for you to fill in place. They reach the ticket with no copy.
/// `*buffer` is valid until the result is next changed.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_job_extend(
    job: Option<&mut rootmesh_job>,
    length: usize,
    buffer: Option<&mut MaybeUninit<*mut u8>>,
) -> rootmesh_status {
    give(buffer, "buffer", || {
        let result = need(job, "job")?.room_for(length)?;
        let start = result.len();
        result.resize(start + length, 0);
        Ok(result[start..].as_mut_ptr())
    })
}

/// Cuts the job's result to at most `length` bytes.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_job_truncate(job: Option<&mut rootmesh_job>, length: usize) -> rootmesh_status {
    change(job, "job", |job| job.room_for(0).map(|result| result.truncate(length)))
}

/// Makes your buffer the job's whole result, until `destructor(owner)` runs.
///
/// For a job from rootmesh_mesh_submit_fn the ticket gets this very pointer, so it may be any object. A named handler's
/// result is plain bytes, and is copied once when it returns; rootmesh_job_extend avoids that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootmesh_job_hand_over(
    job: Option<&mut rootmesh_job>,
    bytes: *const c_void,
    length: usize,
    owner: *mut c_void,
    destructor: rootmesh_destructor,
) -> rootmesh_status {
    let owner = UserData::new(owner, destructor);
    change(job, "job", |job| {
        // SAFETY: the header requires `length` bytes that last until the destructor runs.
        job.result = Output::HandedOver(unsafe { Buffer::new(bytes, length, "bytes", owner) }?);
        Ok(())
    })
}

/// Fails the job with `message`, whatever its function goes on to return. Returns ROOTMESH_FAILED.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_job_fail(job: Option<&mut rootmesh_job>, message: Text) -> rootmesh_status {
    change(job, "job", |job| Err(job.fail(&message)))
}

/// Gives up the worker. When the job's function returns, its result is dropped, the worker and its state are replaced,
/// and the job is tried again if it has attempts left. Returns ROOTMESH_CRASHED.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_job_crash(job: Option<&mut rootmesh_job>, cause: Text) -> rootmesh_status {
    change(job, "job", |job| {
        let cause = cause.lossy().unwrap_or_else(|| "the job gave up its worker".to_owned());
        job.job.crash(&cause);
        Err(Failure::new(ROOTMESH_CRASHED, cause))
    })
}

/// Whether this run's result is no longer wanted: the job was cancelled, timed out or shut down, or its node died. A
/// long job should look now and then, and return.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_job_is_cancelled(job: Option<&rootmesh_job>) -> bool {
    guard_value(|| Ok(need(job, "job")?.job.is_cancelled()))
}

/// Says how far the job has got, in units of your own, for rootmesh_ticket_progress and rootmesh_mesh_find to show. It
/// counts only on the job's own thread, and in a worker process only with the extended frames.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_job_progress(job: Option<&rootmesh_job>, done: u64, total: u64) -> rootmesh_status {
    guard(|| need(job, "job").map(|job| job.job.progress(done, total)))
}

/// This worker's state for the job's handler, or NULL. See rootmesh_handler_set_state.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_job_state(job: Option<&rootmesh_job>) -> *mut c_void {
    guard_value(|| Ok(need(job, "job")?.state))
}

/// The job's id, which its ticket has too. Each mesh counts from 1, so for idempotence use rootmesh_job_uid.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_job_id(job: Option<&rootmesh_job>) -> u64 {
    guard_value(|| Ok(need(job, "job")?.job.id().0))
}

/// A UUID of 36 characters that no other job of any mesh has, and that is the same in every attempt. Record it with the
/// job's effects, to tell a repeated run from new work. The string lasts as long as `job`.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_job_uid(job: Option<&rootmesh_job>) -> *const c_char {
    guard_value(|| Ok(need(job, "job")?.names().uid.as_ptr().cast()))
}

/// The idempotency key that the job was submitted with, or NULL. The string lasts as long as `job`. `length` may be
/// NULL; it is needed only for a key from another language that holds a zero byte.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_job_key(
    job: Option<&rootmesh_job>,
    length: Option<&mut MaybeUninit<usize>>,
) -> *const c_char {
    offer(length, job.and_then(|job| job.job.key()).map_or(0, str::len));
    guard_value(|| Ok(need(job, "job")?.names().key.as_ref().map_or(ptr::null(), |key| key.as_ptr().cast())))
}

/// The number of this attempt, from 1. A run that was lost with its node does not count.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_job_attempt(job: Option<&rootmesh_job>) -> u32 {
    guard_value(|| Ok(need(job, "job")?.job.attempt()))
}

/// The node that the job is running on.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_job_node(job: Option<&rootmesh_job>) -> u64 {
    guard_value(|| Ok(need(job, "job")?.job.node().0))
}

/// The epoch that the job is fenced with, or for a periodic job that of the term which submitted it; otherwise 0.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_job_fence(job: Option<&rootmesh_job>) -> u64 {
    guard_value(|| Ok(need(job, "job")?.job.fence().unwrap_or_default().0))
}

/// The time slot of a periodic job, in milliseconds since 1970 UTC; otherwise 0.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_job_slot(job: Option<&rootmesh_job>) -> u64 {
    guard_value(|| {
        let since = need(job, "job")?.job.slot().and_then(|slot| slot.duration_since(UNIX_EPOCH).ok());
        Ok(since.unwrap_or_default().as_millis() as u64)
    })
}

/// When this attempt is stopped by its timeout or the job's deadline, in milliseconds since 1970 UTC; otherwise 0. It is
/// known wherever rootmesh_job_progress counts.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_job_deadline(job: Option<&rootmesh_job>) -> u64 {
    guard_value(|| {
        let Some(due) = need(job, "job")?.job.deadline() else { return Ok(0) };
        let since = UNIX_EPOCH.elapsed().unwrap_or_default() + due.saturating_duration_since(Instant::now());
        Ok(since.as_millis() as u64)
    })
}

/// The state of a job whose handler keeps none.
pub(super) const NO_STATE: *mut c_void = ptr::null_mut();
