//! Submitting steps: jobs that follow others, and hold no thread while they wait.

use std::borrow::Cow;
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::Arc;

use rootmesh_core::{Error, Job, JobId, JobOptions, Mesh, Promise};

use super::handle::{mesh_of, rootmesh_mesh};
use super::job::{NO_STATE, Output, rootmesh_job_fn, run};
use super::options::rootmesh_options;
use super::step::{Follower, Step};
use super::submit::Target;
use super::ticket::{Source, give_ticket, rootmesh_ticket, share};
use crate::arguments::{Text, UserData, array, need, rootmesh_destructor};
use crate::status::{Answer, Failure, rootmesh_status};

/// The tickets that a step follows. It holds counts of its own, since the step may end during the call that submits it,
/// and free the caller's handles with its user data.
struct Inputs(Vec<Arc<rootmesh_ticket>>);

impl Inputs {
    /// # Safety
    /// As for [`array()`], and each pointer is null or a live ticket.
    unsafe fn new(inputs: *const *const rootmesh_ticket, count: usize) -> Answer<Inputs> {
        // SAFETY: the caller's promise.
        let inputs = unsafe { array(inputs, count, "inputs") }?;
        let mut held = Vec::with_capacity(count);
        for &input in inputs {
            // SAFETY: the caller's promise.
            held.push(unsafe { share(input, "input") }?);
        }
        Ok(Inputs(held))
    }

    fn iter(&self) -> impl Iterator<Item = &Arc<rootmesh_ticket>> {
        self.0.iter()
    }

    /// `given`, or else the mesh of the first input that has one.
    fn mesh<'m>(&self, given: Option<&'m rootmesh_mesh>) -> Answer<Option<Cow<'m, Mesh>>> {
        if given.is_some() || self.0.is_empty() {
            return Ok(Some(Cow::Borrowed(mesh_of(given)?)));
        }
        Ok(self.iter().find_map(|input| input.mesh()).map(Cow::Owned))
    }

    /// The ticket of a step that has no mesh to go to. The job of a cancelled group has none, and its steps end with
    /// it.
    fn end_step(&self) -> Answer<Source> {
        let failed = self.iter().find_map(|input| Some((input.failure()?.clone(), input.cause())));
        let (error, cause) = failed.ok_or(Error::ShutDown)?;
        let (promise, ticket) = Promise::new(JobId(0), || ());
        promise.fulfil(Err(error));
        Ok(Source::Function(ticket, Some(Arc::new(Step::failed(cause)))))
    }
}

fn insist(target: &Target<'_>) -> Answer {
    let refusal = || Failure::invalid("a step always waits for room; leave that option on");
    target.waits.then_some(()).ok_or_else(refusal)
}

fn submit_named(target: &Target<'_>, handler: &Text, inputs: &Inputs, is_list: bool) -> Answer<Source> {
    insist(target)?;
    let (promises, tickets): (Vec<_>, _) = inputs.iter().map(|input| input.relay()).unzip();
    let step = target.mesh.submit_step(handler.get("handler")?, tickets, is_list)?;
    for (input, promise) in inputs.iter().zip(promises) {
        input.add_follower(&target.mesh, &step, Follower::Named(promise));
    }
    Ok(Source::Named(step))
}

/// Submits a step: a job for `handler` that starts once `input` has succeeded, with that result as its payload. If
/// `input` fails, the step fails with the same error and does not run. Its delay and deadline count from that end.
///
/// `input` is still yours, and any number of steps may follow it. A step always waits for room. With a store, the step
/// is kept there, and can follow only named jobs that this mesh has put there.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootmesh_mesh_submit_after(
    mesh: Option<&rootmesh_mesh>,
    handler: Text,
    input: *const rootmesh_ticket,
    options: Option<&rootmesh_options>,
    ticket: Option<&mut MaybeUninit<*mut rootmesh_ticket>>,
) -> rootmesh_status {
    give_ticket(ticket, || {
        // SAFETY: the header requires a live ticket.
        let inputs = unsafe { Inputs::new(&raw const input, 1) }?;
        submit_named(&Target::of(mesh_of(mesh)?, options), &handler, &inputs, false)
    })
}

/// As rootmesh_mesh_submit_after, for `count` inputs. The payload is their results in order, between `[` and `]` and
/// with commas: a JSON array, if each is JSON. The first input to fail ends the step, and the others go on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootmesh_mesh_submit_after_all(
    mesh: Option<&rootmesh_mesh>,
    handler: Text,
    inputs: *const *const rootmesh_ticket,
    count: usize,
    options: Option<&rootmesh_options>,
    ticket: Option<&mut MaybeUninit<*mut rootmesh_ticket>>,
) -> rootmesh_status {
    give_ticket(ticket, || {
        // SAFETY: the header requires `count` live tickets.
        let inputs = unsafe { Inputs::new(inputs, count) }?;
        submit_named(&Target::of(mesh_of(mesh)?, options), &handler, &inputs, true)
    })
}

/// As rootmesh_mesh_submit_fn, for a step that follows `count` inputs, which may be none. Its payload is empty: to read
/// an input's result, keep a handle from rootmesh_ticket_share in `user_data`. It stays in memory, even with a store.
///
/// If there are inputs, `mesh` may be NULL for theirs. With `once`, `function` is called at most once, and so may
/// consume `user_data`: if its node dies under it, the job ends as ROOTMESH_CRASHED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootmesh_mesh_submit_fn_after(
    mesh: Option<&rootmesh_mesh>,
    inputs: *const *const rootmesh_ticket,
    count: usize,
    function: rootmesh_job_fn,
    user_data: *mut c_void,
    destructor: rootmesh_destructor,
    once: bool,
    options: Option<&rootmesh_options>,
    ticket: Option<&mut MaybeUninit<*mut rootmesh_ticket>>,
) -> rootmesh_status {
    let data = UserData::new(user_data, destructor);
    give_ticket(ticket, || {
        // SAFETY: the header requires `count` live tickets.
        let (inputs, function) = (unsafe { Inputs::new(inputs, count) }?, need(function, "function")?);
        let Some(mesh) = inputs.mesh(mesh)? else { return inputs.end_step() };
        let mut target = Target::of(&mesh, options);
        if once {
            target.mesh = Cow::Owned(target.mesh.with(JobOptions::new().attempts(1)));
        }
        if count > 0 {
            insist(&target)?;
        }
        let step = Arc::<Step>::default();
        let own = Arc::clone(&step);
        let code = move |job: &Job<'_>| {
            if once && !own.note_run() {
                job.crash("it can run only once, and its first run was lost with its node, or snoozed");
                return Output::Written(Vec::new());
            }
            run(job, NO_STATE, |job| function(job, data.pointer())).unwrap_or_else(|mut error| {
                own.note_failure(job, error.cause.take());
                error.fail(job)
            })
        };
        if inputs.iter().all(|input| input.has_succeeded()) {
            return Ok(Source::Function(target.submit_fn(code)?, Some(step)));
        }
        let (ticket, gate) = target.mesh.submit_fn_gated(code)?;
        step.hold(gate, count);
        for input in inputs.iter() {
            input.add_follower(&target.mesh, &ticket, Follower::Function(Arc::clone(&step)));
        }
        Ok(Source::Function(ticket, Some(step)))
    })
}
