//! This process's part in a cluster.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use ::rootmesh_cluster::{Cluster, Error, Join};
use rootmesh_core::JobId;

use super::config::rootmesh_cluster_config;
use crate::arguments::{Text, array, duration, free, give_handle, give_text, need, to_json};
use crate::mesh::config::rootmesh_config;
use crate::mesh::handle::rootmesh_mesh;
use crate::mesh::options::rootmesh_options;
use crate::mesh::ticket::{Source, empty_places, give_ticket, rootmesh_ticket};
use crate::status::{
    Answer, Failure, ROOTMESH_FULL, ROOTMESH_INVALID, ROOTMESH_NOT_FOUND, ROOTMESH_SERVER, ROOTMESH_TOO_LARGE,
    ROOTMESH_UNCONFIRMED, guard, rootmesh_status,
};

/// This process's part in a cluster. A job runs at least once; every accepted job gets exactly one outcome.
///
/// The cluster's calls are in a library that was built with the cargo feature `cluster`. Define ROOTMESH_CLUSTER to have
/// them declared.
pub struct rootmesh_cluster(Cluster);

fn cluster_of(cluster: Option<&rootmesh_cluster>) -> Answer<&Cluster> {
    Ok(&need(cluster, "cluster")?.0)
}

fn with(cluster: Option<&rootmesh_cluster>, options: Option<&rootmesh_options>) -> Answer<Cluster> {
    Ok(cluster_of(cluster)?.with(options.map(|options| options.job.clone()).unwrap_or_default()))
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        let status = match error {
            Error::Mesh(error) => return error.into(),
            Error::Unsupported { .. } => ROOTMESH_INVALID,
            Error::PayloadTooLarge { .. } => ROOTMESH_TOO_LARGE,
            Error::QueueFull { .. } => ROOTMESH_FULL,
            Error::UnknownJob { .. } => ROOTMESH_NOT_FOUND,
            Error::Unconfirmed { .. } => ROOTMESH_UNCONFIRMED,
            _ => ROOTMESH_SERVER,
        };
        Failure::new(status, error)
    }
}

/// Starts a mesh from `mesh` as a member of the cluster. It runs the cluster's jobs for its handlers, and its leader
/// tasks and schedules while it leads the cluster. If `mesh` is NULL, this process only submits and collects.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_cluster_join(
    config: Option<&rootmesh_cluster_config>,
    mesh: Option<&rootmesh_config>,
    cluster: Option<&mut MaybeUninit<*mut rootmesh_cluster>>,
) -> rootmesh_status {
    give_handle(cluster, "cluster", || {
        let config = need(config, "config")?.build();
        Ok(rootmesh_cluster(match mesh {
            Some(mesh) => mesh.member()?.join(config)?,
            None => Cluster::connect(config)?,
        }))
    })
}

/// A new handle to the cluster whose job or leader task is running. Freeing this handle does not leave the cluster. On
/// any other thread it returns ROOTMESH_NOT_FOUND.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_cluster_current(
    cluster: Option<&mut MaybeUninit<*mut rootmesh_cluster>>,
) -> rootmesh_status {
    let stranger =
        || Failure::new(ROOTMESH_NOT_FOUND, "this thread belongs to no cluster; call it from a job or leader task");
    give_handle(cluster, "cluster", || Cluster::current().map(rootmesh_cluster).ok_or_else(stranger))
}

/// A new handle to this member's mesh, or ROOTMESH_NOT_FOUND if it has none. Freeing it does not shut the mesh down.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_cluster_mesh(
    cluster: Option<&rootmesh_cluster>,
    mesh: Option<&mut MaybeUninit<*mut rootmesh_mesh>>,
) -> rootmesh_status {
    let none = || Failure::new(ROOTMESH_NOT_FOUND, "this process joined without a mesh");
    give_handle(mesh, "mesh", || cluster_of(cluster)?.mesh().cloned().map(rootmesh_mesh).ok_or_else(none))
}

/// Queues a copy of `payload` for any member that has `handler`, and returns once the server has stored it. A full queue
/// gives ROOTMESH_FULL at once. `payload` may be NULL if it is empty; `options` and `ticket` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootmesh_cluster_submit(
    cluster: Option<&rootmesh_cluster>,
    handler: Text,
    payload: *const c_void,
    length: usize,
    options: Option<&rootmesh_options>,
    ticket: Option<&mut MaybeUninit<*mut rootmesh_ticket>>,
) -> rootmesh_status {
    give_ticket(ticket, || {
        // SAFETY: the header requires `length` bytes.
        let payload = unsafe { array(payload.cast::<u8>(), length, "payload") }?;
        Ok(Source::Named(with(cluster, options)?.submit(handler.get("handler")?, payload)?))
    })
}

/// Queues `count` jobs, many in one round trip, and stores `count` tickets in order. A job that was refused has NULL, and
/// the status is that of the first such job: the other tickets are still yours to free. `options` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootmesh_cluster_submit_batch(
    cluster: Option<&rootmesh_cluster>,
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
        need((count == 0 || !tickets.is_null()).then_some(()), "tickets")?;
        // SAFETY: the header requires room for `count` tickets.
        let places = unsafe { empty_places(tickets, count) };
        // SAFETY: the header requires that each payload has its length.
        let view = |(&payload, &length): (&*const c_void, _)| unsafe { array(payload.cast::<u8>(), length, "payload") };
        let payloads = payloads.iter().zip(lengths).map(view).collect::<Answer<Vec<_>>>()?;
        let answers = with(cluster, options)?.submit_batch(handler.get("handler")?, payloads)?;
        let mut refusal = None;
        for (place, answer) in places.iter_mut().zip(answers) {
            match answer {
                Ok(ticket) => _ = place.write(Source::Named(ticket).into_handle()),
                Err(error) => _ = refusal.get_or_insert(error),
            }
        }
        refusal.map_or(Ok(()), |error| Err(error.into()))
    })
}

/// A ticket for the job with this rootmesh_ticket_id, whichever process submitted it, or ROOTMESH_NOT_FOUND.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_cluster_collect(
    cluster: Option<&rootmesh_cluster>,
    job: u64,
    ticket: Option<&mut MaybeUninit<*mut rootmesh_ticket>>,
) -> rootmesh_status {
    let wanted = ticket.is_some().then_some(());
    give_ticket(ticket, || {
        need(wanted, "ticket")?;
        Ok(Source::Named(cluster_of(cluster)?.collect(JobId(job))?))
    })
}

/// The cluster as last heard of, as a JSON object with `name`, `member`, `members`, `leader`, `epoch`, `connected`,
/// `problem` (why no job could run now, or null), `set_aside` and `backlog`.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_cluster_status(
    cluster: Option<&rootmesh_cluster>,
    json: Option<&mut MaybeUninit<*mut c_char>>,
) -> rootmesh_status {
    give_text(json, "json", || to_json(&cluster_of(cluster)?.status()))
}

/// Hands back the lease at once, lets running jobs finish for `timeout` at most, hands back the rest, and shuts the mesh
/// down. Unfinished tickets end as ROOTMESH_SHUT_DOWN; their jobs go on, and can be collected.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_cluster_leave(cluster: Option<&rootmesh_cluster>, timeout: u64) -> rootmesh_status {
    guard(|| cluster_of(cluster).map(|cluster| cluster.leave_within(duration(timeout))))
}

/// Hands back the lease and the cluster's jobs at once, waits for the jobs that were submitted to its own mesh as
/// rootmesh_mesh_free does, and frees the handle. Its tickets stay valid.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_cluster_free(cluster: Option<Box<rootmesh_cluster>>) {
    free(cluster);
}
