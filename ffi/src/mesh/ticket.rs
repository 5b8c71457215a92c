//! The submitter's end of a job.
//!
//! C holds a ticket as one count of an `Arc`. A callback or queue holds another until the job ends, so the user may go
//! on using the ticket, or free it at once.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::task::Wake;

use parking_lot::Mutex;
use rootmesh_core::{JobError, Ticket};
use serde_json::json;

use super::job::Output;
use crate::arguments::{UserData, duration, free, give_text, need, offer, rootmesh_destructor, to_json};
use crate::status::{Answer, Failure, ROOTMESH_PENDING, guard, guard_value, rootmesh_status};

/// A Rust ticket of either type.
pub(crate) enum Source {
    Named(Ticket),
    Function(Ticket<Output>),
}

macro_rules! either {
    ($handle:expr, $ticket:ident => $call:expr) => {
        match &$handle.source {
            Source::Named($ticket) => $call,
            Source::Function($ticket) => $call,
        }
    };
}

/// Gets a job's one outcome. It may outlive its mesh.
pub struct rootmesh_ticket {
    source: Source,
    outcome: OnceLock<Result<Output, Box<JobError>>>,
    watched: AtomicBool,
}

impl Source {
    /// The handle that `rootmesh_ticket_free` takes.
    #[inline]
    pub fn into_handle(self) -> *mut rootmesh_ticket {
        let ticket = rootmesh_ticket { source: self, outcome: OnceLock::new(), watched: AtomicBool::new(false) };
        Arc::into_raw(Arc::new(ticket)).cast_mut()
    }
}

/// An entry that submits one job. With no place for the ticket, the job runs unwatched.
#[inline]
pub(crate) fn give_ticket(
    mut out: Option<&mut MaybeUninit<*mut rootmesh_ticket>>,
    submit: impl FnOnce() -> Answer<Source>,
) -> rootmesh_status {
    offer(out.as_deref_mut(), ptr::null_mut());
    guard(|| submit().map(|source| _ = out.map(|out| out.write(source.into_handle()))))
}

/// The places for a batch's tickets, each set to null; none if `tickets` is null.
///
/// # Safety
/// Unless it is null, `tickets` has room for `count` pointers, which nothing else uses during `'a`.
pub(crate) unsafe fn empty_places<'a>(
    tickets: *mut *mut rootmesh_ticket,
    count: usize,
) -> &'a mut [MaybeUninit<*mut rootmesh_ticket>] {
    if tickets.is_null() {
        return &mut [];
    }
    // SAFETY: the caller's promise.
    let places = unsafe { std::slice::from_raw_parts_mut(tickets.cast(), count) };
    places.fill(MaybeUninit::new(ptr::null_mut()));
    places
}

impl rootmesh_ticket {
    #[inline]
    fn outcome_within(&self, timeout: u64) -> Answer<&Result<Output, Box<JobError>>> {
        if !either!(self, ticket => ticket.done_within(duration(timeout))) {
            return Err(Failure::new(ROOTMESH_PENDING, format_args!("the job has no outcome after {timeout} ms")));
        }
        Ok(self.outcome.get_or_init(|| match &self.source {
            Source::Named(ticket) => Ok(Output::Written(ticket.take_shared()?)),
            Source::Function(ticket) => Ok(ticket.take_shared()?),
        }))
    }
}

struct Watcher<F>(Mutex<Option<F>>);

impl<F: FnOnce() + Send + 'static> Wake for Watcher<F> {
    fn wake(self: Arc<Self>) {
        let tell = self.0.lock().take();
        tell.into_iter().for_each(|tell| tell());
    }
}

/// Calls `tell` once the job is done.
///
/// # Safety
/// `ticket` is null, or a handle that has not been freed.
pub(super) unsafe fn watch(
    ticket: *const rootmesh_ticket,
    tell: impl FnOnce(&rootmesh_ticket) + Send + 'static,
) -> Answer {
    need((!ticket.is_null()).then_some(()), "ticket")?;
    // SAFETY: a handle is a count of an `Arc`, and this takes another.
    let ticket = unsafe {
        Arc::increment_strong_count(ticket);
        Arc::from_raw(ticket)
    };
    if ticket.watched.swap(true, Ordering::Relaxed) {
        return Err(Failure::invalid("this ticket has a callback or a queue already, and can have only one"));
    }
    let held = Arc::clone(&ticket);
    let watcher = Arc::new(Watcher(Mutex::new(Some(move || tell(&held)))));
    either!(ticket, ticket => ticket.wake_when_done(watcher.into()));
    Ok(())
}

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

/// Frees a ticket and its result. An unfinished job goes on; if it fails unread, the failure hook hears.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootmesh_ticket_free(ticket: *mut rootmesh_ticket) {
    // SAFETY: the header requires a handle from `into_handle`, once.
    free((!ticket.is_null()).then(|| unsafe { Arc::from_raw(ticket) }));
}
