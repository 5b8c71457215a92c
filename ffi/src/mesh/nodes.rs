//! Control of a mesh's nodes and of its leader.

use std::mem::MaybeUninit;

use rootmesh_core::{NodeId, Role};

use super::handle::{mesh_of, rootmesh_mesh};
use crate::arguments::{array, duration, give, need, offer};
use crate::status::{Answer, Failure, guard, rootmesh_status};

/// Role: any, when asking for nodes; none, in an event.
pub const ROOTMESH_ROLE_ANY: i32 = 0;
/// Role: it takes jobs and accepts joins, and runs no jobs.
pub const ROOTMESH_ROLE_ROOT: i32 = 1;
/// Role: it runs jobs.
pub const ROOTMESH_ROLE_LEAF: i32 = 2;
/// Role: it is about to take a place.
pub const ROOTMESH_ROLE_JOINING: i32 = 3;
/// Role: it is finishing its running jobs before it goes.
pub const ROOTMESH_ROLE_LEAVING: i32 = 4;

pub(super) fn role_number(role: Role) -> i32 {
    match role {
        Role::Root => ROOTMESH_ROLE_ROOT,
        Role::Leaf => ROOTMESH_ROLE_LEAF,
        Role::Joining => ROOTMESH_ROLE_JOINING,
        Role::Leaving => ROOTMESH_ROLE_LEAVING,
        _ => ROOTMESH_ROLE_ANY,
    }
}

/// # Safety
/// As for [`array()`].
unsafe fn node_ids(nodes: *const u64, count: usize) -> Answer<Vec<NodeId>> {
    // SAFETY: the caller's promise.
    Ok(unsafe { array(nodes, count, "nodes") }?.iter().copied().map(NodeId).collect())
}

/// Counts the live nodes that have `role`, and stores the lowest `capacity` of their ids in `nodes`, which may be NULL
/// if that is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootmesh_mesh_nodes(
    mesh: Option<&rootmesh_mesh>,
    role: i32,
    nodes: *mut u64,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> rootmesh_status {
    give(count, "count", || {
        if !(ROOTMESH_ROLE_ANY..=ROOTMESH_ROLE_LEAVING).contains(&role) {
            return Err(Failure::invalid(format!("{role} is no role; use a ROOTMESH_ROLE_ constant")));
        }
        need((capacity == 0 || !nodes.is_null()).then_some(()), "nodes")?;
        let mut live = mesh_of(mesh)?.snapshot().nodes;
        live.retain(|node| role == ROOTMESH_ROLE_ANY || role == role_number(node.role));
        for (at, node) in live.iter().take(capacity).enumerate() {
            // SAFETY: the header requires room for `capacity` ids.
            unsafe { nodes.add(at).write(node.id.0) };
        }
        Ok(live.len())
    })
}

/// Adds a node, and returns once it has joined. `node` gets its id, and may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_mesh_add_node(
    mesh: Option<&rootmesh_mesh>,
    node: Option<&mut MaybeUninit<u64>>,
) -> rootmesh_status {
    guard(|| Ok(mesh_of(mesh)?.add_node().map(|id| offer(node, id.0))?))
}

/// Makes a node's manager die. The node loses its state, and its supervisor restarts it under the same id.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_mesh_crash(mesh: Option<&rootmesh_mesh>, node: u64) -> rootmesh_status {
    guard(|| Ok(mesh_of(mesh)?.crash(NodeId(node))?))
}

/// Crashes several nodes at one instant, or none if one is unknown.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootmesh_mesh_crash_many(
    mesh: Option<&rootmesh_mesh>,
    nodes: *const u64,
    count: usize,
) -> rootmesh_status {
    // SAFETY: the header requires `count` ids.
    guard(|| Ok(mesh_of(mesh)?.crash_many(&unsafe { node_ids(nodes, count) }?)?))
}

/// Removes a node for good, at once. Its jobs run elsewhere. Once this returns, no call names it leader.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_mesh_kill(mesh: Option<&rootmesh_mesh>, node: u64) -> rootmesh_status {
    guard(|| Ok(mesh_of(mesh)?.kill(NodeId(node))?))
}

/// Kills several nodes at one instant, or none if one is unknown.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootmesh_mesh_kill_many(
    mesh: Option<&rootmesh_mesh>,
    nodes: *const u64,
    count: usize,
) -> rootmesh_status {
    // SAFETY: the header requires `count` ids.
    guard(|| Ok(mesh_of(mesh)?.kill_many(&unsafe { node_ids(nodes, count) }?)?))
}

/// Removes a node once it has handed on its pending jobs and finished its running ones. It waits for that, unless it is
/// called from a job or a callback.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_mesh_leave(mesh: Option<&rootmesh_mesh>, node: u64) -> rootmesh_status {
    guard(|| Ok(mesh_of(mesh)?.leave(NodeId(node))?))
}

/// Waits until every node has its place and no election is under way, or returns ROOTMESH_PENDING.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_mesh_wait_until_settled(mesh: Option<&rootmesh_mesh>, timeout: u64) -> rootmesh_status {
    guard(|| Ok(mesh_of(mesh)?.wait_until_settled(duration(timeout))?))
}

/// Waits until a root leads, or returns ROOTMESH_PENDING. A `timeout` of 0 only looks. `leader` and `epoch` may be
/// NULL.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_mesh_wait_for_leader(
    mesh: Option<&rootmesh_mesh>,
    timeout: u64,
    leader: Option<&mut MaybeUninit<u64>>,
    epoch: Option<&mut MaybeUninit<u64>>,
) -> rootmesh_status {
    guard(|| {
        let found = mesh_of(mesh)?.wait_for_leader(duration(timeout))?;
        offer(leader, found.node.0);
        offer(epoch, found.epoch.0);
        Ok(())
    })
}

/// Ends the term of `leader`, and elects one of the other roots. A sole root just begins a new term.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_mesh_resign(mesh: Option<&rootmesh_mesh>, leader: u64) -> rootmesh_status {
    guard(|| Ok(mesh_of(mesh)?.resign(NodeId(leader))?))
}
