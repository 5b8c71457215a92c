//! Submitting jobs.

use std::borrow::Cow;
use std::ffi::c_void;
use std::mem::MaybeUninit;

use rootmesh_core::{Error, Job, JobOptions, Mesh, Payload, Ticket};

use super::handle::{mesh_of, rootmesh_mesh};
use super::job::{NO_STATE, Output, rootmesh_job_fn, run};
use super::options::rootmesh_options;
use super::ticket::{Source, empty_places, give_ticket, rootmesh_ticket};
use crate::arguments::{Buffer, Text, UserData, array, need, rootmesh_destructor};
use crate::status::{Answer, Failure, guard, rootmesh_status};

/// A mesh that submits with the caller's options.
pub(super) struct Target<'a> {
    pub mesh: Cow<'a, Mesh>,
    pub waits: bool,
}

impl<'a> Target<'a> {
    #[inline]
    fn new(mesh: Option<&'a rootmesh_mesh>, options: Option<&rootmesh_options>) -> Answer<Target<'a>> {
        Ok(Target::of(mesh_of(mesh)?, options))
    }

    #[inline]
    pub fn of(mesh: &'a Mesh, options: Option<&rootmesh_options>) -> Target<'a> {
        let own = options.map(|options| &options.job).filter(|&job| *job != JobOptions::new());
        let mesh = own.map_or(Cow::Borrowed(mesh), |job| Cow::Owned(mesh.with(job.clone())));
        Target { mesh, waits: options.is_none_or(|options| !options.refuses_when_full) }
    }

    /// Refuses an oversized payload before it is copied.
    ///
    /// # Safety
    /// As for [`array()`].
    #[inline]
    unsafe fn copy(&self, payload: *const c_void, length: usize) -> Answer<Payload> {
        let limit = self.mesh.settings().max_payload;
        if length > limit {
            return Err(Error::PayloadTooLarge { bytes: length, limit }.into());
        }
        // SAFETY: the caller's promise.
        Ok(unsafe { array(payload.cast::<u8>(), length, "payload") }?.into())
    }

    #[inline]
    fn submit(&self, handler: &Text, payload: Payload) -> Answer<Source> {
        let (mesh, handler) = (&self.mesh, handler.get("handler")?);
        Ok(Source::Named(if self.waits { mesh.submit(handler, payload) } else { mesh.try_submit(handler, payload) }?))
    }

    #[inline]
    pub fn submit_fn(&self, code: impl Fn(&Job<'_>) -> Output + Send + Sync + 'static) -> Answer<Ticket<Output>> {
        Ok(if self.waits { self.mesh.submit_fn(code) } else { self.mesh.try_submit_fn(code) }?)
    }
}

/// Submits a copy of `payload` to the handler called `handler`. If the mesh is full, it waits for room.
///
/// In every submit, `payload` may be NULL if it is empty, `options` may be NULL, and `ticket` may be NULL if you do not
/// want the outcome.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootmesh_mesh_submit(
    mesh: Option<&rootmesh_mesh>,
    handler: Text,
    payload: *const c_void,
    length: usize,
    ticket: Option<&mut MaybeUninit<*mut rootmesh_ticket>>,
) -> rootmesh_status {
    // SAFETY: both have one contract.
    unsafe { rootmesh_mesh_submit_with(mesh, handler, payload, length, None, ticket) }
}

/// As rootmesh_mesh_submit, with options.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootmesh_mesh_submit_with(
    mesh: Option<&rootmesh_mesh>,
    handler: Text,
    payload: *const c_void,
    length: usize,
    options: Option<&rootmesh_options>,
    ticket: Option<&mut MaybeUninit<*mut rootmesh_ticket>>,
) -> rootmesh_status {
    give_ticket(ticket, || {
        let target = Target::new(mesh, options)?;
        // SAFETY: the header requires `length` bytes.
        target.submit(&handler, unsafe { target.copy(payload, length) }?)
    })
}

/// Submits `payload` with no copy. It must stay unchanged until `destructor(owner)` runs, which is once the job has its
/// outcome and has stopped running, or has been refused. For a buffer from malloc, pass it as `owner` too, with `free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootmesh_mesh_submit_owned(
    mesh: Option<&rootmesh_mesh>,
    handler: Text,
    payload: *const c_void,
    length: usize,
    owner: *mut c_void,
    destructor: rootmesh_destructor,
    options: Option<&rootmesh_options>,
    ticket: Option<&mut MaybeUninit<*mut rootmesh_ticket>>,
) -> rootmesh_status {
    let owner = UserData::new(owner, destructor);
    give_ticket(ticket, || {
        // SAFETY: the header requires `length` bytes that last until the destructor runs.
        let buffer = unsafe { Buffer::new(payload, length, "payload", owner) }?;
        Target::new(mesh, options)?.submit(&handler, Payload::from_owner(buffer))
    })
}

/// Submits `function` as a job of its own, with an empty payload. A run on a dead node may outlast the job's outcome,
/// so free `user_data` in `destructor`, and not when the ticket is done.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_mesh_submit_fn(
    mesh: Option<&rootmesh_mesh>,
    function: rootmesh_job_fn,
    user_data: *mut c_void,
    destructor: rootmesh_destructor,
    options: Option<&rootmesh_options>,
    ticket: Option<&mut MaybeUninit<*mut rootmesh_ticket>>,
) -> rootmesh_status {
    let data = UserData::new(user_data, destructor);
    give_ticket(ticket, || {
        let (target, function) = (Target::new(mesh, options)?, need(function, "function")?);
        let code = move |job: &Job<'_>| {
            run(job, NO_STATE, |job| function(job, data.pointer())).unwrap_or_else(|error| error.fail(job))
        };
        Ok(Source::Function(target.submit_fn(code)?, None))
    })
}

/// Submits a copy of each of `count` payloads, which is faster than one by one, and stores `count` tickets in order. It
/// always waits for room. If it fails, no job was accepted. `tickets` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootmesh_mesh_submit_batch(
    mesh: Option<&rootmesh_mesh>,
    handler: Text,
    payloads: *const *const c_void,
    lengths: *const usize,
    count: usize,
    options: Option<&rootmesh_options>,
    tickets: *mut *mut rootmesh_ticket,
) -> rootmesh_status {
    guard(|| {
        // SAFETY: the header requires `count` of each.
        let (payloads, lengths) = unsafe { (array(payloads, count, "payloads")?, array(lengths, count, "lengths")?) };
        // SAFETY: the header requires room for `count` tickets.
        let places = unsafe { empty_places(tickets, count) };
        let target = Target::new(mesh, options)?;
        if !target.waits {
            return Err(Failure::invalid("a batch always waits for room; leave that option on, or submit one by one"));
        }
        // SAFETY: the header requires that each payload has its length.
        let copies = payloads.iter().zip(lengths).map(|(&payload, &length)| unsafe { target.copy(payload, length) });
        let accepted = target.mesh.submit_batch(handler.get("handler")?, copies.collect::<Answer<Vec<_>>>()?)?;
        for (place, ticket) in places.iter_mut().zip(accepted) {
            place.write(Source::Named(ticket).into_handle());
        }
        Ok(())
    })
}
