//! The stream of what happens in a mesh. Each listener has a buffer of its own, so none can hold the mesh up.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::snapshot::Role;
use crate::mesh::ids::{Epoch, JobId, NodeId};
use crate::mesh::sync::Signal;
use crate::platform::Generation;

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

#[derive(Debug, Default)]
struct Buffer {
    events: VecDeque<Event>,
    missed: u64,
    ended: bool,
}

#[derive(Debug, Default)]
struct Subscription {
    buffer: Mutex<Buffer>,
    arrived: Signal,
}

/// A listener's stream of events, from [`Mesh::events`](crate::Mesh::events). As an iterator it blocks for each event,
/// and ends after the mesh has shut down.
#[derive(Debug)]
pub struct Events {
    subscription: Arc<Subscription>,
    generation: Generation,
}

impl Events {
    /// The next event, or `None` if none comes in time or the stream has ended.
    pub fn next_within(&self, timeout: Duration) -> Option<Event> {
        self.generation.is_current().then(|| self.subscription.arrived.wait_for(timeout, || self.poll()))??
    }

    /// The next event, or `None` once the stream has ended.
    pub async fn next_async(&self) -> Option<Event> {
        self.generation.is_current().then_some(())?;
        self.subscription.arrived.until(|| self.poll()).await
    }

    /// Whether the mesh has shut down and every event has been read.
    pub fn has_ended(&self) -> bool {
        let drained = |buffer: &Buffer| buffer.ended && buffer.events.is_empty();
        !self.generation.is_current() || drained(&self.subscription.buffer.lock())
    }

    /// A stream that has ended already.
    pub(crate) fn ended() -> Events {
        let subscription = Subscription::default();
        subscription.buffer.lock().ended = true;
        Events { subscription: Arc::new(subscription), generation: Generation::current() }
    }

    fn poll(&self) -> Option<Option<Event>> {
        let mut buffer = self.subscription.buffer.lock();
        if buffer.missed > 0 {
            return Some(Some(Event::Missed { events: std::mem::take(&mut buffer.missed) }));
        }
        buffer.events.pop_front().map(Some).or(buffer.ended.then_some(None))
    }
}

impl Iterator for Events {
    type Item = Event;

    fn next(&mut self) -> Option<Event> {
        self.next_within(Duration::MAX)
    }
}

/// The mesh's end of every stream; `None` once it has shut down.
pub(crate) struct Listeners(Mutex<Option<Vec<Weak<Subscription>>>>);

impl Listeners {
    pub fn new() -> Listeners {
        Listeners(Mutex::new(Some(Vec::new())))
    }

    pub fn subscribe(&self, first: Option<Event>) -> Events {
        let mut listeners = self.0.lock();
        let Some(listeners) = listeners.as_mut() else { return Events::ended() };
        let subscription = Arc::new(Subscription::default());
        subscription.buffer.lock().events.extend(first);
        listeners.retain(|listener| listener.strong_count() > 0);
        listeners.push(Arc::downgrade(&subscription));
        Events { subscription, generation: Generation::current() }
    }

    pub fn emit(&self, event: Event) {
        let level = if matches!(event, Event::JobReassigned { .. }) { log::Level::Trace } else { log::Level::Debug };
        log::log!(level, "{event:?}");
        for subscription in self.0.lock().iter().flatten().filter_map(Weak::upgrade) {
            let mut buffer = subscription.buffer.lock();
            if buffer.events.len() == BUFFER {
                buffer.events.pop_front();
                buffer.missed += 1;
            }
            buffer.events.push_back(event.clone());
            drop(buffer);
            subscription.arrived.notify();
        }
    }

    pub fn end(&self) {
        for subscription in self.0.lock().take().iter().flatten().filter_map(Weak::upgrade) {
            subscription.buffer.lock().ended = true;
            subscription.arrived.notify();
        }
    }
}
