//! What C does with a ticket: waiting for its outcome, reading it, and cancelling.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::Arc;

use serde_json::json;

use super::ticket::{Source, either, rootmesh_ticket, share, watch};
use crate::arguments::{Text, UserData, duration, free, give_text, need, offer, rootmesh_destructor, to_json};
use crate::status::{Failure, ROOTMESH_NOT_FOUND, guard, guard_value, rootmesh_status};

/// Waits for the job's outcome, for `timeout` at most; 0 only looks. It returns ROOTMESH_OK and the result, or
/// ROOTMESH_PENDING if the job goes on, or else the job's error. Once there, the outcome can be read any number of
/// times.
///
/// The ticket owns `*result`, which has no zero byte added. `result` and `length` may be NULL. A job may wait for
/// another: its worker runs that job, or is stood in for.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_ticket_wait(
    ticket: Option<&rootmesh_ticket>,
    timeout: u64,
    result: Option<&mut MaybeUninit<*const u8>>,
    length: Option<&mut MaybeUninit<usize>>,
) -> rootmesh_status {
    let mut bytes = None;
    let status = guard(|| match need(ticket, "ticket")?.outcome_within(timeout)? {
        Ok(output) => {
            bytes = Some(output.bytes());
            Ok(())
        }
        Err(error) => Err(Failure::from(&**error)),
    });
    offer(result, bytes.map_or(ptr::null(), <[u8]>::as_ptr));
    offer(length, bytes.map_or(0, <[u8]>::len));
    status
}

/// Waits for the job's outcome, for `timeout` at most, and returns whether it is there. It does not count as reading
/// it.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_ticket_done_within(ticket: Option<&rootmesh_ticket>, timeout: u64) -> bool {
    guard_value(|| Ok(either!(need(ticket, "ticket")?, ticket => ticket.done_within(duration(timeout)))))
}

/// The outcome as a JSON object, or ROOTMESH_PENDING. It has `outcome`, which is "succeeded" or the kind of error, and
/// where they apply `message`, `attempts`, `cause`, `signal`, `exit_code` and `error_output`.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_ticket_json(
    ticket: Option<&rootmesh_ticket>,
    json: Option<&mut MaybeUninit<*mut c_char>>,
) -> rootmesh_status {
    give_text(json, "json", || match need(ticket, "ticket")?.outcome_within(0)? {
        Ok(_) => to_json(&json!({ "outcome": "succeeded" })),
        Err(error) => to_json(error),
    })
}

/// What the job's function gave to rootmesh_job_set_cause with this `kind`, if the job has ended as ROOTMESH_FAILED;
/// otherwise NULL. A function that failed with its input has that input's cause. It lasts as long as the ticket.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_ticket_cause(ticket: Option<&rootmesh_ticket>, kind: Text) -> *mut c_void {
    guard_value(|| {
        let (cause, kind) = (need(ticket, "ticket")?.cause(), kind.get("kind")?);
        Ok(cause.filter(|cause| cause.kind == kind).map_or(ptr::null_mut(), |cause| cause.object.pointer()))
    })
}

/// What the job has last given to rootmesh_job_progress, or ROOTMESH_NOT_FOUND unless that attempt is running in this
/// process. `done` and `total` may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_ticket_progress(
    ticket: Option<&rootmesh_ticket>,
    done: Option<&mut MaybeUninit<u64>>,
    total: Option<&mut MaybeUninit<u64>>,
) -> rootmesh_status {
    guard(|| {
        let silent = || Failure::new(ROOTMESH_NOT_FOUND, "the job is not running here, or has reported no progress");
        let progress = either!(need(ticket, "ticket")?, ticket => ticket.progress()).ok_or_else(silent)?;
        offer(done, progress.done);
        offer(total, progress.total);
        Ok(())
    })
}

/// The job's id.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_ticket_id(ticket: Option<&rootmesh_ticket>) -> u64 {
    guard_value(|| Ok(either!(need(ticket, "ticket")?, ticket => ticket.id().0)))
}

/// Ends the job as ROOTMESH_CANCELLED, and returns false if it had its outcome already. A job that is running is told,
/// and its child process gets SIGTERM, and two seconds later SIGKILL.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_ticket_cancel(ticket: Option<&rootmesh_ticket>) -> bool {
    guard_value(|| Ok(either!(need(ticket, "ticket")?, ticket => ticket.cancel())))
}

/// Hears that a job is done, and reads the outcome with rootmesh_ticket_wait. `ticket` is lent until it returns.
///
/// It runs on the thread that ends the job, which may be the mesh's timer, or at once on the caller's if the job has
/// ended. So it should be quick, and should not wait for another job.
pub type rootmesh_done_fn = Option<extern "C" fn(ticket: &rootmesh_ticket, user_data: *mut c_void)>;

/// Has `callback` called exactly once, when the job is done. The ticket is still yours: you may wait on it, cancel it,
/// or free it at once. A ticket can have one callback or one queue.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootmesh_ticket_on_done(
    ticket: *const rootmesh_ticket,
    callback: rootmesh_done_fn,
    user_data: *mut c_void,
    destructor: rootmesh_destructor,
) -> rootmesh_status {
    let data = UserData::new(user_data, destructor);
    guard(|| {
        let callback = need(callback, "callback")?;
        // SAFETY: the header requires a live ticket.
        unsafe { watch(ticket, move |ticket| callback(ticket, data.pointer())) }
    })
}

/// Another handle to the same ticket, which may be the same pointer. Free each; the result lasts until the last goes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootmesh_ticket_share(ticket: *const rootmesh_ticket) -> *mut rootmesh_ticket {
    // SAFETY: the header requires a live ticket.
    guard_value(|| Ok(Arc::into_raw(unsafe { share(ticket, "ticket") }?).cast_mut()))
}

/// Frees a ticket and its result. An unfinished job goes on; if it fails unread, the failure hook hears.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootmesh_ticket_free(ticket: *mut rootmesh_ticket) {
    // SAFETY: the header requires a handle from `into_handle`, once.
    free((!ticket.is_null()).then(|| unsafe { Arc::from_raw(ticket) }));
}
