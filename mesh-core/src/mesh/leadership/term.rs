//! One term of leadership.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::mesh::ids::{Epoch, NodeId};
use crate::mesh::signal::Signal;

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
    /// The mesh's signal for any change.
    pub(crate) changed: Arc<Signal>,
}

impl Term {
    pub(super) fn new(leader: Leader, changed: Arc<Signal>) -> Term {
        Term { leader, ended: Arc::default(), changed }
    }

    pub(super) fn end(&self) {
        self.ended.store(true, Ordering::SeqCst);
        self.changed.notify();
    }

    /// The term's epoch. [Fence](crate::JobOptions::fence) its jobs with it.
    pub fn epoch(&self) -> Epoch {
        self.leader.epoch
    }

    /// The root that leads in this term.
    pub fn node(&self) -> NodeId {
        self.leader.node
    }

    /// Whether the term has ended. It has before the next one begins.
    pub fn has_ended(&self) -> bool {
        self.ended.load(Ordering::SeqCst)
    }

    /// Sleeps until the term ends, for `timeout` at most, and returns whether it has ended.
    pub fn ends_within(&self, timeout: Duration) -> bool {
        self.changed.wait_for(timeout, || self.has_ended().then_some(())).is_some()
    }

    /// Resolves when the term ends.
    pub async fn ended(&self) {
        self.changed.until(|| self.has_ended().then_some(())).await;
    }
}
