//! What managers send each other.

use std::sync::Arc;

use crossbeam_channel::Sender;

use super::ledger::LedgerPage;
use crate::election::{Poll, Port};
use crate::mesh::ids::{Epoch, Holder};

pub(crate) enum Message {
    /// To a new node: take a place.
    Join,
    /// To a root: this leaf is yours, and here is its page for your ledger.
    Adopt(Arc<LedgerPage>),
    /// To a root: this leaf has become a root.
    Release(Holder),
    /// From a monitor: your leaf has died, or your root has died or is leaving.
    Down(Holder),
    /// The mesh may need you in the other role.
    Rebalance,
    /// Hand over your pending jobs, finish the running ones, and go.
    Leave,
    /// To a root: an election has begun.
    Campaign(Arc<Ballot>),
    /// From root to root: one message of the algorithm. It names its election, and so may overtake `Campaign`.
    Vote { ballot: Arc<Ballot>, port: Port, bytes: Vec<u8> },
    /// Wakes the manager of a dead node, to end.
    Stop,
}

/// One election among the roots.
pub(crate) struct Ballot {
    pub epoch: Epoch,
    pub poll: Poll,
    /// The participants' managers, by position in the poll's network.
    pub mailboxes: Vec<Sender<Message>>,
}
