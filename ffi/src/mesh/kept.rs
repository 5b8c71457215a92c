//! Jobs that are unfinished or kept: listing them, and reaching one by its id.

use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;
use std::ptr;
use std::time::{SystemTime, UNIX_EPOCH};

use rootmesh_core::{Filter, JobId, JobState, StoredJob};

use super::handle::{mesh_of, rootmesh_mesh};
use super::ticket::{Source, give_ticket, rootmesh_ticket};
use crate::arguments::{Text, free, give, give_handle, need, offer, to_json};
use crate::status::{Answer, Failure, ROOTMESH_OK, ROOTMESH_PENDING, c_string, guard, guard_value, rootmesh_status};

/// State: as a filter, every state.
pub const ROOTMESH_STATE_ANY: i32 = 0;
/// State: the job is ready, and waits for a worker.
pub const ROOTMESH_STATE_WAITING: i32 = 1;
/// State: it waits for its delay or back-off to end.
pub const ROOTMESH_STATE_SCHEDULED: i32 = 2;
/// State: a worker has it.
pub const ROOTMESH_STATE_RUNNING: i32 = 3;
/// State: it has ended without a result.
pub const ROOTMESH_STATE_FAILED: i32 = 4;
/// State: it has ended with a result.
pub const ROOTMESH_STATE_SUCCEEDED: i32 = 5;

const STATES: [(i32, JobState); 5] = [
    (ROOTMESH_STATE_WAITING, JobState::Waiting),
    (ROOTMESH_STATE_SCHEDULED, JobState::Scheduled),
    (ROOTMESH_STATE_RUNNING, JobState::Running),
    (ROOTMESH_STATE_FAILED, JobState::Failed),
    (ROOTMESH_STATE_SUCCEEDED, JobState::Succeeded),
];

/// A job that is unfinished or kept. What is unknown or does not apply is 0 or NULL, and times are milliseconds since
/// 1970 UTC. Only the library makes one, since it may grow.
#[repr(C)]
pub struct rootmesh_stored_job {
    pub id: u64,
    pub uid: *const c_char,
    pub handler: *const c_char,
    /// A ROOTMESH_STATE_ constant.
    pub state: i32,
    /// How many of its attempts have ended.
    pub attempts: u32,
    /// Its outcome, or ROOTMESH_PENDING.
    pub status: rootmesh_status,
    /// Why it has failed.
    pub error: *const c_char,
    /// Only rootmesh_mesh_find gives it, for a named job that is unfinished or has failed.
    pub payload: *const u8,
    pub payload_length: usize,
    pub accepted: u64,
    /// When its delay or back-off ends.
    pub due: u64,
    pub ended: u64,
    /// The job that this one repeats.
    pub retry_of: u64,
    /// Its options, as a JSON object.
    pub options: *const c_char,
    /// Its last 100 failed attempts, as a JSON list of objects with `attempt`, `at` and `error`.
    pub errors: *const c_char,
    /// What it has last given to rootmesh_job_progress, while it runs in this process.
    pub progress_done: u64,
    pub progress_total: u64,
}

/// C gets a pointer to the first field, and the others own what that points to.
#[repr(C)]
struct Owned {
    job: rootmesh_stored_job,
    _texts: Vec<CString>,
    _payload: Option<Vec<u8>>,
}

impl Owned {
    fn new(job: StoredJob) -> Answer<Owned> {
        let mut texts = Vec::new();
        let mut keep = |text: &str| {
            texts.push(c_string(text));
            texts[texts.len() - 1].as_ptr()
        };
        let milliseconds = |time: Option<SystemTime>| {
            time.and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default().as_millis() as u64
        };
        let failure = job.error.as_ref().map(Failure::from);
        let no_failure = if job.state == JobState::Succeeded { ROOTMESH_OK } else { ROOTMESH_PENDING };
        let flat = rootmesh_stored_job {
            id: job.id.0,
            uid: job.uid.map_or(ptr::null(), |uid| keep(&uid.to_string())),
            handler: keep(&job.handler),
            state: STATES.iter().find(|(_, state)| *state == job.state).map_or(ROOTMESH_STATE_ANY, |known| known.0),
            attempts: job.attempts,
            status: failure.as_ref().map_or(no_failure, |failure| failure.status),
            error: failure.map_or(ptr::null(), |failure| keep(&failure.message)),
            payload: job.payload.as_ref().map_or(ptr::null(), Vec::as_ptr),
            payload_length: job.payload.as_ref().map_or(0, Vec::len),
            accepted: milliseconds(job.accepted),
            due: milliseconds(job.due),
            ended: milliseconds(job.ended),
            retry_of: job.retry_of.unwrap_or_default().0,
            options: keep(&to_json(&job.options)?),
            errors: keep(&to_json(&job.errors)?),
            progress_done: job.progress.unwrap_or_default().done,
            progress_total: job.progress.unwrap_or_default().total,
        };
        Ok(Owned { job: flat, _texts: texts, _payload: job.payload })
    }
}

/// Some of the jobs that a filter admits, newest first.
pub struct rootmesh_page {
    jobs: Vec<Owned>,
    next: Option<CString>,
}

/// Lists the jobs of the mesh's store, or without one the mesh's unfinished jobs and those that it keeps.
///
/// `state` is a ROOTMESH_STATE_ constant, and `handler` may be NULL for all. `limit` is at most 1,000, and 0 means 100.
/// `after` is NULL for the first page, and otherwise what rootmesh_page_next gave.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_mesh_jobs(
    mesh: Option<&rootmesh_mesh>,
    state: i32,
    handler: Text,
    limit: usize,
    after: Text,
    page: Option<&mut MaybeUninit<*mut rootmesh_page>>,
) -> rootmesh_status {
    give_handle(page, "page", || {
        let text = |text: &Text, name| (!text.is_null()).then(|| text.get(name).map(str::to_owned)).transpose();
        let mut filter = if limit == 0 { Filter::new() } else { Filter::new().limit(limit) };
        (filter.handler, filter.after) = (text(&handler, "handler")?, text(&after, "after")?);
        filter.state = STATES.iter().find(|(number, _)| *number == state).map(|known| known.1);
        if filter.state.is_none() && state != ROOTMESH_STATE_ANY {
            return Err(Failure::invalid(format_args!("`state` is {state}; use a ROOTMESH_STATE_ constant")));
        }
        let page = mesh_of(mesh)?.jobs(&filter)?;
        let next = page.next.as_deref().map(c_string);
        Ok(rootmesh_page { jobs: page.jobs.into_iter().map(Owned::new).collect::<Answer<_>>()?, next })
    })
}

/// The job at `index`, or NULL past the last. It lasts as long as `page`.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_page_job(page: Option<&rootmesh_page>, index: usize) -> *const rootmesh_stored_job {
    guard_value(|| Ok(need(page, "page")?.jobs.get(index).map_or(ptr::null(), |owned| &raw const owned.job)))
}

/// What to pass as `after` for the next page, or NULL if this is the last. It lasts as long as `page`.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_page_next(page: Option<&rootmesh_page>) -> *const c_char {
    guard_value(|| Ok(need(page, "page")?.next.as_ref().map_or(ptr::null(), |next| next.as_ptr())))
}

/// Frees a page and its jobs.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_page_free(page: Option<Box<rootmesh_page>>) {
    free(page);
}

/// One job with its payload, or ROOTMESH_NOT_FOUND.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_mesh_find(
    mesh: Option<&rootmesh_mesh>,
    id: u64,
    mut job: Option<&mut MaybeUninit<*mut rootmesh_stored_job>>,
) -> rootmesh_status {
    offer(job.as_deref_mut(), ptr::null_mut());
    give(job, "job", || Ok(Box::into_raw(Box::new(Owned::new(mesh_of(mesh)?.find(JobId(id))?)?)).cast()))
}

/// Frees a job from rootmesh_mesh_find.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootmesh_stored_job_free(job: *mut rootmesh_stored_job) {
    // SAFETY: the header requires a pointer from `rootmesh_mesh_find`, once, and that is one to an `Owned`.
    free((!job.is_null()).then(|| unsafe { Box::from_raw(job.cast::<Owned>()) }));
}

/// A ticket for a job whose outcome is kept: any job of a store, also from an earlier life or another process, and
/// otherwise one that has a key, is a retry or has failed. Any other gives ROOTMESH_NOT_FOUND.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_mesh_collect(
    mesh: Option<&rootmesh_mesh>,
    id: u64,
    ticket: Option<&mut MaybeUninit<*mut rootmesh_ticket>>,
) -> rootmesh_status {
    give_ticket(ticket, || Ok(Source::Named(mesh_of(mesh)?.collect(JobId(id))?)))
}

/// Ends a job as ROOTMESH_CANCELLED. `*cancelled` is false if it had its outcome already; `cancelled` may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_mesh_cancel(
    mesh: Option<&rootmesh_mesh>,
    id: u64,
    cancelled: Option<&mut MaybeUninit<bool>>,
) -> rootmesh_status {
    guard(|| {
        offer(cancelled, mesh_of(mesh)?.cancel(JobId(id))?);
        Ok(())
    })
}

/// Submits a failed job again, as a new job with its options but for the key, the fence and the delay. The old job
/// keeps its outcome. `*new_id` is for rootmesh_mesh_collect; `new_id` may be NULL. A second call gives the same id.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_mesh_retry(
    mesh: Option<&rootmesh_mesh>,
    id: u64,
    new_id: Option<&mut MaybeUninit<u64>>,
) -> rootmesh_status {
    guard(|| {
        offer(new_id, mesh_of(mesh)?.retry(JobId(id))?.0);
        Ok(())
    })
}
