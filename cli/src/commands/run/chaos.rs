//! Crashes nodes under a run.
//!
//! The first job to start loses its leaf, and when it starts again the leader goes, so even a run of one line meets
//! both. After that a node crashes about ten times a second. No job is hit twice, so long ones still finish.

use std::collections::HashMap;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use rootmesh_core::{Job, JobId, Mesh, NodeId};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    AwaitingFirstJob,
    AwaitingRestartOf(JobId),
    Steady,
    Stopped,
}

struct Run {
    node: NodeId,
    was_hit: bool,
}

struct State {
    stage: Stage,
    /// Where each unfinished job last started.
    runs: HashMap<JobId, Run>,
}

pub struct Chaos {
    mesh: Mesh,
    state: Mutex<State>,
}

impl Chaos {
    pub fn unleash(mesh: &Mesh) -> Arc<Chaos> {
        // There must be a leader to crash. A failed election has been logged already.
        let _ = mesh.wait_for_leader(mesh.settings().election_timeout);
        let state = Mutex::new(State { stage: Stage::AwaitingFirstJob, runs: HashMap::new() });
        let chaos = Arc::new(Chaos { mesh: mesh.clone(), state });
        let own = Arc::clone(&chaos);
        thread::spawn(move || {
            while own.strike() {
                thread::sleep(Duration::from_millis(fastrand::u64(50..150)));
            }
        });
        chaos
    }

    pub fn stop(&self) {
        self.state.lock().stage = Stage::Stopped;
    }

    pub fn handle_start(&self, job: &Job<'_>) {
        let mut state = self.state.lock();
        if job.is_cancelled() {
            return;
        }
        state.runs.entry(job.id()).or_insert(Run { node: job.node(), was_hit: false }).node = job.node();
        match state.stage {
            Stage::AwaitingFirstJob => {
                state.stage = Stage::AwaitingRestartOf(job.id());
                self.crash(&mut state, job.node());
            }
            Stage::AwaitingRestartOf(first) if first == job.id() => {
                state.stage = Stage::Steady;
                self.mesh.leader().inspect(|leader| self.crash(&mut state, leader.node));
            }
            _ => {}
        }
    }

    pub fn handle_done(&self, job: JobId) {
        self.state.lock().runs.remove(&job);
    }

    /// Crashes the leader one time in three, and otherwise any node. Returns false once the run is over.
    fn strike(&self) -> bool {
        let snapshot = self.mesh.snapshot();
        let mut state = self.state.lock();
        let spared = |node: &NodeId| state.runs.values().any(|run| run.was_hit && run.node == *node);
        let nodes: Vec<NodeId> = snapshot.nodes.iter().map(|node| node.id).filter(|node| !spared(node)).collect();
        let leader = snapshot.leader.filter(|leader| nodes.contains(leader) && fastrand::u8(..3) == 0);
        if let Some(victim) = leader.or(fastrand::choice(nodes)).filter(|_| state.stage == Stage::Steady) {
            self.crash(&mut state, victim);
        }
        state.stage != Stage::Stopped
    }

    fn crash(&self, state: &mut State, victim: NodeId) {
        state.runs.values_mut().filter(|run| run.node == victim).for_each(|run| run.was_hit = true);
        // It fails only if the node has gone already.
        let _ = self.mesh.crash(victim);
    }
}
