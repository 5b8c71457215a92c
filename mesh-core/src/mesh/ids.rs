//! The numbers that name nodes, jobs and terms.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! number {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub u64);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

number! {
    /// A node of a mesh, numbered from 1. A node keeps its id through a crash, and no id is used twice.
    NodeId
}
number! {
    /// A job of a mesh, numbered from 1 in the order of acceptance.
    JobId
}
number! {
    /// A term of leadership. Epochs only rise, so one serves as a fencing token.
    Epoch
}

/// One life of one node: its id, and how often it has been restarted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Holder(pub u64);

impl Holder {
    /// Holds a job that is on no node: one that is being routed, or is parked, delayed or waiting on a cap.
    pub const NOBODY: Holder = Holder(0);
    /// A holder fits in 47 bits, which leaves this many for the id.
    pub const LAST_ID: NodeId = NodeId(u32::MAX as u64 - 1);
    const INCARNATION_BITS: u32 = 15;

    pub fn new(id: NodeId, incarnation: u64) -> Holder {
        Holder(id.0 << Self::INCARNATION_BITS | (incarnation % (1 << Self::INCARNATION_BITS)))
    }

    pub fn id(self) -> NodeId {
        NodeId(self.0 >> Self::INCARNATION_BITS)
    }
}
