//! A running mesh: its start, what it shows, and its end.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use rootmesh_core::Mesh;
use serde_json::json;

use super::config::rootmesh_config;
use crate::arguments::{Text, duration, free, give, give_handle, give_text, need, offer, to_json};
use crate::status::{Answer, Failure, ROOTMESH_NOT_FOUND, ROOTMESH_PENDING, guard, rootmesh_status};

/// A running mesh. A job may run more than once; every accepted job gets exactly one outcome.
pub struct rootmesh_mesh(pub(crate) Mesh);

#[inline]
pub(crate) fn mesh_of(mesh: Option<&rootmesh_mesh>) -> Answer<&Mesh> {
    Ok(&need(mesh, "mesh")?.0)
}

/// Starts a mesh, and returns once every node has joined. `config` may be NULL for the defaults.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_mesh_start(
    config: Option<&rootmesh_config>,
    mesh: Option<&mut MaybeUninit<*mut rootmesh_mesh>>,
) -> rootmesh_status {
    give_handle(mesh, "mesh", || config.unwrap_or(&rootmesh_config::default()).start().map(rootmesh_mesh))
}

/// A new handle to the mesh whose thread this is, for a job, callback or leader task to submit to. Freeing this handle
/// does not shut the mesh down. On any other thread it returns ROOTMESH_NOT_FOUND.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_mesh_current(mesh: Option<&mut MaybeUninit<*mut rootmesh_mesh>>) -> rootmesh_status {
    let stranger =
        || Failure::new(ROOTMESH_NOT_FOUND, "this thread belongs to no mesh; call it from a job or leader task");
    give_handle(mesh, "mesh", || Mesh::current().map(rootmesh_mesh).ok_or_else(stranger))
}

/// Waits until no job in this process is unfinished, for `timeout` at most, or else returns ROOTMESH_PENDING. Delayed
/// jobs and steps count; jobs that still wait in a store do not. The mesh's own threads are refused.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_mesh_wait_idle(mesh: Option<&rootmesh_mesh>, timeout: u64) -> rootmesh_status {
    let busy = || Failure::new(ROOTMESH_PENDING, format_args!("the mesh has unfinished jobs after {timeout} ms"));
    guard(|| mesh_of(mesh)?.idle_within(duration(timeout))?.then_some(()).ok_or_else(busy))
}

/// How many workers the mesh has now.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_mesh_workers(
    mesh: Option<&rootmesh_mesh>,
    workers: Option<&mut MaybeUninit<usize>>,
) -> rootmesh_status {
    give(workers, "workers", || Ok(mesh_of(mesh)?.workers()?))
}

/// Refuses new jobs, lets accepted ones finish for `timeout` at most, and ends the rest as ROOTMESH_SHUT_DOWN. Zero
/// cancels them all, and ROOTMESH_FOREVER drains the mesh. From one of the mesh's own threads it only begins that.
///
/// `cut_short` gets the number of jobs that did not finish, and `abandoned` that of the threads which ignored their
/// cancellation and still run. Either may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_mesh_shutdown(
    mesh: Option<&rootmesh_mesh>,
    timeout: u64,
    cut_short: Option<&mut MaybeUninit<u64>>,
    abandoned: Option<&mut MaybeUninit<u64>>,
) -> rootmesh_status {
    guard(|| {
        let report = mesh_of(mesh)?.shutdown_within(duration(timeout));
        offer(cut_short, report.cut_short);
        offer(abandoned, report.abandoned as u64);
        Ok(())
    })
}

/// Shuts the mesh down, and frees the handle. It waits for every job that is running or ready, or for
/// `shutdown_timeout` if that is set. Its tickets stay valid. It is safe in a job, a callback, a static destructor
/// and a forked child.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_mesh_free(mesh: Option<Box<rootmesh_mesh>>) {
    free(mesh);
}

/// The mesh at this moment, as a JSON object with `nodes`, `leader`, `epoch`, `unfinished`, `counters`, `backlog`
/// and `problem`.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_mesh_snapshot(
    mesh: Option<&rootmesh_mesh>,
    json: Option<&mut MaybeUninit<*mut c_char>>,
) -> rootmesh_status {
    give_text(json, "json", || to_json(&mesh_of(mesh)?.snapshot()))
}

/// One of the snapshot's counters, such as "succeeded" or "reassigned".
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_mesh_counter(
    mesh: Option<&rootmesh_mesh>,
    name: Text,
    value: Option<&mut MaybeUninit<u64>>,
) -> rootmesh_status {
    give(value, "value", || {
        let (counters, name) = (json!(mesh_of(mesh)?.snapshot().counters), name.get("name")?);
        let unknown = || Failure::new(ROOTMESH_NOT_FOUND, format!("there is no counter named {name:?} in {counters}"));
        counters[name].as_u64().ok_or_else(unknown)
    })
}

/// The mesh's figures in the Prometheus text format.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_mesh_metrics(
    mesh: Option<&rootmesh_mesh>,
    text: Option<&mut MaybeUninit<*mut c_char>>,
) -> rootmesh_status {
    give_text(text, "text", || Ok(mesh_of(mesh)?.metrics()))
}
