//! The stream of what happens to a mesh's nodes and leadership.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::feed::{Feed, Tap};
use super::snapshot::Role;
use crate::mesh::ids::{Epoch, JobId, NodeId};

/// Events that a listener may fall behind by.
const BUFFER: usize = 4096;

/// Why a node went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Departure {
    /// Its manager died. Its supervisor will restart it under the same id.
    Crashed,
    /// It was killed.
    Killed,
    /// It finished its running jobs and left.
    Drained,
    /// It crashed too often, and its supervisor gave up on it.
    GivenUp,
    /// The mesh was shut down.
    ShutDown,
}

/// Something that happened in a mesh.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)] // The fields' names say all.
pub enum Event {
    /// A new or restarted node took its place.
    #[non_exhaustive]
    Joined { node: NodeId, role: Role, root: Option<NodeId> },
    /// A node went.
    #[non_exhaustive]
    Left { node: NodeId, why: Departure },
    /// A node took another role, or a leaf another root.
    #[non_exhaustive]
    RoleChanged { node: NodeId, role: Role, root: Option<NodeId> },
    /// A job was moved off a node: by a manager, or with `resent` by the submitting side.
    #[non_exhaustive]
    JobReassigned { job: JobId, from: NodeId, resent: bool },
    /// A term began.
    #[non_exhaustive]
    LeadershipGained { node: NodeId, epoch: Epoch },
    /// That term ended.
    #[non_exhaustive]
    LeadershipLost { node: NodeId, epoch: Epoch },
    /// The algorithm went wrong. A new election follows after a pause, or at the next change among the roots.
    #[non_exhaustive]
    ElectionFailed { epoch: Epoch, cause: String },
    /// This listener fell more than 4,096 events behind, and the oldest were dropped. A snapshot gives the present.
    #[non_exhaustive]
    Missed { events: u64 },
}

/// A listener's stream of events, from [`Mesh::events`](crate::Mesh::events). As an iterator it blocks for each event,
/// and ends after the mesh has shut down.
#[derive(Debug)]
pub struct Events(Tap<(Instant, Event)>);

impl Events {
    /// The next event, or `None` if none comes in time or the stream has ended.
    pub fn next_within(&self, timeout: Duration) -> Option<Event> {
        self.0.next_within(timeout).map(or_missed)
    }

    /// The next event, or `None` once the stream has ended.
    pub async fn next_async(&self) -> Option<Event> {
        self.0.next_async().await.map(or_missed)
    }

    /// Whether the mesh has shut down and every event has been read.
    pub fn has_ended(&self) -> bool {
        self.0.has_ended()
    }

    /// A stream that has ended already.
    pub(crate) fn ended() -> Events {
        Events(Tap::ended())
    }
}

fn or_missed(next: Result<(Instant, Event), u64>) -> Event {
    next.map_or_else(|events| Event::Missed { events }, |(_, event)| event)
}

impl Iterator for Events {
    type Item = Event;

    fn next(&mut self) -> Option<Event> {
        self.next_within(Duration::MAX)
    }
}

pub(crate) struct Listeners(Feed<(Instant, Event)>);

impl Listeners {
    pub fn new() -> Listeners {
        Listeners(Feed::new())
    }

    pub fn subscribe(&self, first: Option<Event>) -> Events {
        Events(self.0.subscribe(BUFFER, first.map(|event| (Instant::now(), event))))
    }

    pub(super) fn tap(&self, capacity: usize) -> Tap<(Instant, Event)> {
        self.0.subscribe(capacity, None)
    }

    pub fn emit(&self, event: Event) {
        let level = if matches!(event, Event::JobReassigned { .. }) { log::Level::Trace } else { log::Level::Debug };
        log::log!(level, "{event:?}");
        self.0.emit(&(Instant::now(), event), || ());
    }

    pub fn end(&self) {
        self.0.end();
    }
}
