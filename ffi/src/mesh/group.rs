//! Jobs that are counted, awaited and cancelled together.

use std::mem::MaybeUninit;

use rootmesh_core::Group;

use super::handle::{mesh_of, rootmesh_mesh};
use super::options::rootmesh_options;
use crate::arguments::{change, duration, free, give_handle, need, offer};
use crate::status::{Failure, ROOTMESH_PENDING, guard, guard_value, rootmesh_status};

/// Jobs that are counted, awaited and cancelled together, along with all that they submit. A group lives in the memory
/// of one process, even if its jobs are in a store.
pub struct rootmesh_group(Group);

/// A new group, for rootmesh_options_set_group. It may outlive its mesh.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_mesh_group(
    mesh: Option<&rootmesh_mesh>,
    group: Option<&mut MaybeUninit<*mut rootmesh_group>>,
) -> rootmesh_status {
    give_handle(group, "group", || Ok(rootmesh_group(mesh_of(mesh)?.group())))
}

/// Frees the handle. The group's jobs go on, and options that name it still do.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_group_free(group: Option<Box<rootmesh_group>>) {
    free(group);
}

/// Makes the job a member of `group`, and not of its parent's.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_options_set_group(
    options: Option<&mut rootmesh_options>,
    group: Option<&rootmesh_group>,
) -> rootmesh_status {
    change(options, "options", |options| {
        let group = &need(group, "group")?.0;
        options.job = std::mem::take(&mut options.job).group(group);
        Ok(())
    })
}

/// Waits until none of its jobs is unfinished, for `timeout` at most, or else returns ROOTMESH_PENDING. One of those
/// jobs must not call this; any other job may.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_group_wait(group: Option<&rootmesh_group>, timeout: u64) -> rootmesh_status {
    let busy = || Failure::new(ROOTMESH_PENDING, format_args!("the group has unfinished jobs after {timeout} ms"));
    guard(|| need(group, "group")?.0.done_within(duration(timeout)).then_some(()).ok_or_else(busy))
}

/// How its jobs stand now. `failed` counts every outcome but a result and a cancellation. Each of the four may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_group_counts(
    group: Option<&rootmesh_group>,
    unfinished: Option<&mut MaybeUninit<u64>>,
    succeeded: Option<&mut MaybeUninit<u64>>,
    cancelled: Option<&mut MaybeUninit<u64>>,
    failed: Option<&mut MaybeUninit<u64>>,
) -> rootmesh_status {
    guard(|| {
        let counts = need(group, "group")?.0.counts();
        offer(unfinished, counts.unfinished);
        offer(succeeded, counts.succeeded);
        offer(cancelled, counts.cancelled);
        offer(failed, counts.failed);
        Ok(())
    })
}

/// Ends its unfinished jobs as ROOTMESH_CANCELLED, and all that are submitted to it from now on.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_group_cancel(group: Option<&rootmesh_group>) -> rootmesh_status {
    guard(|| need(group, "group").map(|group| group.0.cancel()))
}

/// Whether it has been cancelled.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_group_is_cancelled(group: Option<&rootmesh_group>) -> bool {
    guard_value(|| Ok(need(group, "group")?.0.is_cancelled()))
}
