//! The state of one run.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use fastrand::Rng;
use parking_lot::Mutex;

use super::model::{Attempt, Death, Member, Stage, Submitted, Terms};
use super::tasks;
use crate::mesh::ids::Holder;
use crate::mesh::job::JobRef;
use crate::mesh::state::{Alarm, Parts, Shared};
use crate::mesh::testing::algorithm::Smallest;
use crate::mesh::testing::setup::{NEVER, handle_of};
use crate::mesh::{Departure, Group, JobId, Mesh, NodeId, Settings};

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    // What the mesh's threads do.
    Deliver(NodeId),
    Restart(NodeId),
    Drain(NodeId),
    Take(NodeId),
    /// Ends the attempt at this position of `World::attempts`.
    Finish(usize),
    Ring(Alarm),
    // What is done to it.
    Add,
    Bury(Vec<NodeId>, Departure),
    Leave(NodeId),
    Resign,
    Submit(usize),
    /// Submits one of this depth. At 0 it is a lone async job.
    Workflow(u32),
    Cancel(JobId),
    CancelGroup,
    Overrun(usize),
    ShutDown,
}

pub struct World {
    pub rng: Rng,
    pub shared: Arc<Shared>,
    pub mesh: Mesh,
    pub transcript: Vec<Step>,
    pub reached: BTreeSet<&'static str>,
    /// The nodes that should be alive, by the simulator's own reckoning.
    pub members: BTreeMap<NodeId, Member>,
    pub deaths: BTreeMap<Holder, Death>,
    pub jobs: BTreeMap<JobId, Submitted>,
    /// Begun and not ended, on live nodes and dead ones.
    pub attempts: Vec<Attempt>,
    pub stage: Arc<Mutex<Stage>>,
    /// The latest group, with its jobs.
    pub group: (Group, Vec<JobId>),
    pub terms: Terms,
    /// Taken from the timer as soon as they are set, so that the seed, and no clock, says when they ring.
    pub alarms: BTreeMap<Alarm, Option<JobRef>>,
}

impl World {
    pub fn new(seed: u64) -> World {
        let mut rng = Rng::with_seed(seed);
        let min_roots = rng.usize(1..=3);
        let settings = Settings {
            nodes: Some(min_roots + rng.usize(1..=6)),
            min_roots: Some(min_roots),
            max_children: Some(rng.usize(1..=4)),
            workers_per_node: Some(rng.usize(1..=2)),
            work_stealing: rng.bool(),
            resend_after: NEVER,
            ..Settings::default()
        };
        let algorithm = (rng.u8(..8) > 0).then(|| Arc::new(Smallest(0)) as _);
        let stage = Arc::default();
        let shared = Shared::new(Parts { settings, algorithm, ..tasks::parts(&stage) }).unwrap();
        let mesh = handle_of(&shared);
        let (transcript, reached, members, deaths, jobs, attempts, alarms) = Default::default();
        let (terms, group) = (Terms::new(mesh.events()), (mesh.group(), Vec::new()));
        World { rng, shared, mesh, transcript, reached, members, deaths, jobs, attempts, stage, group, terms, alarms }
    }

    pub fn reach_if(&mut self, reached: bool, path: &'static str) {
        if reached {
            self.reached.insert(path);
        }
    }
}
