//! One term of leadership.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::mesh::ids::{Epoch, NodeId};
use crate::mesh::sync::Signal;

/// The root that leads, and the epoch of its term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Leader {
    /// The root.
    pub node: NodeId,
    /// The epoch.
    pub epoch: Epoch,
}

/// What a [leader task](crate::Builder::leader_task) is given: its epoch, and the signal that its term has ended.
#[derive(Clone, Debug)]
pub struct Term {
    pub(crate) leader: Leader,
    ended: Arc<AtomicBool>,
    /// When a term that was granted from outside ends by itself. The clock is read under the lock, so that no extension
    /// revives a term that was seen to have ended.
    lease: Option<Arc<Mutex<Instant>>>,
    /// The mesh's signal for any change.
    pub(crate) changed: Arc<Signal>,
}

impl Term {
    pub(super) fn new(leader: Leader, changed: Arc<Signal>) -> Term {
        Term { leader, ended: Arc::default(), lease: None, changed }
    }

    pub(super) fn leased(epoch: Epoch, until: Instant, changed: Arc<Signal>) -> Term {
        Term { lease: Some(Arc::new(Mutex::new(until))), ..Term::new(Leader { node: NodeId(0), epoch }, changed) }
    }

    pub(crate) fn extend(&self, until: Instant) {
        if let Some(mut end) = self.lease.as_ref().map(|end| end.lock()).filter(|end| Instant::now() < **end) {
            *end = until;
        }
    }

    pub(crate) fn end(&self) {
        self.ended.store(true, Ordering::SeqCst);
        self.changed.notify();
    }

    /// The term's epoch. [Fence](crate::JobOptions::fence) its jobs with it.
    pub fn epoch(&self) -> Epoch {
        self.leader.epoch
    }

    /// The root that leads in this term. With a store a whole process leads, and this is 0.
    pub fn node(&self) -> NodeId {
        self.leader.node
    }

    /// Whether the term has ended. It has before the next one begins.
    pub fn has_ended(&self) -> bool {
        let has_lapsed = |end: &Mutex<Instant>| end.lock().le(&Instant::now());
        self.ended.load(Ordering::SeqCst) || self.lease.as_deref().is_some_and(has_lapsed)
    }

    /// Sleeps until the term ends, for `timeout` at most, and returns whether it has ended.
    pub fn ends_within(&self, timeout: Duration) -> bool {
        self.changed.wait_for(timeout, || self.has_ended().then_some(())).is_some() || self.has_ended()
    }

    /// Resolves when the term ends.
    pub async fn ended(&self) {
        self.changed.until(|| self.has_ended().then_some(())).await;
    }
}
