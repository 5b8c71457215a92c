//! The stream of what happens in a mesh.

use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;

use rootmesh_core::{Error, Event, Events};

use super::handle::{mesh_of, rootmesh_mesh};
use super::nodes::role_number;
use crate::arguments::{duration, free, give, give_handle, need, to_json};
use crate::status::{Failure, ROOTMESH_PENDING, c_string, rootmesh_status};

/// Event: a new or restarted `node` took its `role`, as a leaf under `root`.
pub const ROOTMESH_EVENT_JOINED: i32 = 1;
/// Event: `node` went. The JSON says `why`.
pub const ROOTMESH_EVENT_LEFT: i32 = 2;
/// Event: `node` took another `role`, or as a leaf another `root`.
pub const ROOTMESH_EVENT_ROLE_CHANGED: i32 = 3;
/// Event: `job` was moved off `node`.
pub const ROOTMESH_EVENT_JOB_REASSIGNED: i32 = 4;
/// Event: `node` began the term of `epoch`.
pub const ROOTMESH_EVENT_LEADERSHIP_GAINED: i32 = 5;
/// Event: that term ended.
pub const ROOTMESH_EVENT_LEADERSHIP_LOST: i32 = 6;
/// Event: the election of `epoch` went wrong. The JSON has the `cause`.
pub const ROOTMESH_EVENT_ELECTION_FAILED: i32 = 7;
/// Event: this listener fell over 4,096 events behind, and `missed` that many.
pub const ROOTMESH_EVENT_MISSED: i32 = 8;

/// Something that happened in a mesh. Fields that do not apply are 0. Only the library makes one, since it may grow.
#[repr(C)]
#[derive(Default)]
pub struct rootmesh_event {
    /// A ROOTMESH_EVENT_ constant. Skip any that you do not know.
    pub kind: i32,
    /// A ROOTMESH_ROLE_ constant.
    pub role: i32,
    pub node: u64,
    pub root: u64,
    pub job: u64,
    pub epoch: u64,
    pub missed: u64,
    /// The whole event as a JSON object.
    pub json: *const c_char,
}

fn flatten(event: &Event, json: *const c_char) -> rootmesh_event {
    let of = |kind, node| rootmesh_event { kind, node, json, ..Default::default() };
    match *event {
        Event::Joined { node, role, root, .. } | Event::RoleChanged { node, role, root, .. } => {
            let joined = matches!(event, Event::Joined { .. });
            let kind = if joined { ROOTMESH_EVENT_JOINED } else { ROOTMESH_EVENT_ROLE_CHANGED };
            rootmesh_event { role: role_number(role), root: root.unwrap_or_default().0, ..of(kind, node.0) }
        }
        Event::Left { node, .. } => of(ROOTMESH_EVENT_LEFT, node.0),
        Event::JobReassigned { job, from, .. } => {
            rootmesh_event { job: job.0, ..of(ROOTMESH_EVENT_JOB_REASSIGNED, from.0) }
        }
        Event::LeadershipGained { node, epoch, .. } => {
            rootmesh_event { epoch: epoch.0, ..of(ROOTMESH_EVENT_LEADERSHIP_GAINED, node.0) }
        }
        Event::LeadershipLost { node, epoch, .. } => {
            rootmesh_event { epoch: epoch.0, ..of(ROOTMESH_EVENT_LEADERSHIP_LOST, node.0) }
        }
        Event::ElectionFailed { epoch, .. } => {
            rootmesh_event { epoch: epoch.0, ..of(ROOTMESH_EVENT_ELECTION_FAILED, 0) }
        }
        Event::Missed { events, .. } => rootmesh_event { missed: events, ..of(ROOTMESH_EVENT_MISSED, 0) },
        _ => of(0, 0),
    }
}

/// One listener's stream of events. A slow listener never holds the mesh up. It may outlive its mesh.
pub struct rootmesh_events {
    stream: Events,
    last: rootmesh_event,
    json: CString,
}

/// Listens to what happens in the mesh from now on. If a root leads, the first event is that it gained the leadership.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_mesh_events(
    mesh: Option<&rootmesh_mesh>,
    events: Option<&mut MaybeUninit<*mut rootmesh_events>>,
) -> rootmesh_status {
    give_handle(events, "events", || {
        Ok(rootmesh_events { stream: mesh_of(mesh)?.events(), last: Default::default(), json: CString::default() })
    })
}

/// Waits for the next event. It returns ROOTMESH_PENDING if none comes in time, and ROOTMESH_SHUT_DOWN after the last.
/// The stream owns `*event`, which lasts until the next call on it.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_events_next(
    events: Option<&mut rootmesh_events>,
    timeout: u64,
    event: Option<&mut MaybeUninit<*const rootmesh_event>>,
) -> rootmesh_status {
    give(event, "event", || {
        let events = need(events, "events")?;
        let next = events.stream.next_within(duration(timeout)).ok_or_else(|| match events.stream.has_ended() {
            true => Error::ShutDown.into(),
            false => Failure::new(ROOTMESH_PENDING, format_args!("no event came in {timeout} ms")),
        })?;
        events.json = c_string(&to_json(&next)?);
        events.last = flatten(&next, events.json.as_ptr());
        Ok(&raw const events.last)
    })
}

/// Stops listening.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_events_free(events: Option<Box<rootmesh_events>>) {
    free(events);
}
