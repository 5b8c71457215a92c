//! The nodes and the jobs that the scenarios share.

use crate::mesh::testing::rig::Rig;
use crate::mesh::{Job, JobId, NodeId, Ticket};

pub const ROOT: NodeId = NodeId(1);
pub const A: NodeId = NodeId(2);
pub const B: NodeId = NodeId(3);

pub type Run = (JobId, u32);

pub fn identify(job: &Job<'_>) -> Run {
    (job.id(), job.attempt())
}

/// With stealing, these all go to one leaf.
pub fn submit(rig: &Rig, jobs: usize) -> Vec<Ticket<Run>> {
    rig.mesh.submit_fn_batch((0..jobs).map(|_| identify)).unwrap()
}

pub fn expect_first_attempts(tickets: Vec<Ticket<Run>>) {
    for ticket in tickets {
        let id = ticket.id();
        assert_eq!(ticket.wait(), Ok((id, 1)));
    }
}
