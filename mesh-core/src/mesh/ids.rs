//! The numbers that name nodes, jobs and terms.

use std::fmt;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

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
    /// A job of a mesh, numbered from 1 in the order of acceptance. To tell jobs of different meshes apart, use
    /// [`JobUid`].
    JobId
}
number! {
    /// A term of leadership. Epochs only rise, so one serves as a fencing token.
    Epoch
}

/// A job among those of all meshes, on all machines and at all times. It is written as a UUID.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobUid(pub u128);

impl JobUid {
    /// From the system's randomness, which a fork or a restored snapshot of the process does not repeat.
    pub(crate) fn random() -> JobUid {
        JobUid(Uuid::new_v4().as_u128())
    }

    /// The uid of `job` in the mesh that drew this one. So a job costs no draw, and no room for its uid.
    pub(crate) fn of(self, job: JobId) -> JobUid {
        JobUid(self.0 ^ u128::from(job.0))
    }
}

impl fmt::Display for JobUid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Uuid::from_u128(self.0).fmt(f)
    }
}

impl fmt::Debug for JobUid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "JobUid({self})")
    }
}

impl Serialize for JobUid {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for JobUid {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<JobUid, D::Error> {
        let uuid = Uuid::parse_str(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)?;
        Ok(JobUid(uuid.as_u128()))
    }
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
