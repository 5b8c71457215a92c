//! Runs a scenario under shuttle's schedules, and ends its mesh.

use std::time::Duration;

use shuttle::scheduler::{PctScheduler, RandomScheduler};
use shuttle::{Config, FailurePersistence, Runner, thread};

use crate::mesh::control::timekeeper::keep_time;
use crate::mesh::testing::rig::Rig;
use crate::mesh::testing::setup::{NEVER, number_in};
use crate::mesh::{NodeId, ShutdownReport};

const DEFAULT_SCHEDULES: u64 = 400;
const SEED: u64 = 1;

/// Runs `scenario` under many schedules, the same ones every time. A quarter are random. The rest run each thread for
/// as long as it can go, but for one to three pauses at random steps, which finds what needs a thread to stall.
pub fn explore(scenario: impl Fn() + Clone + Send + Sync + 'static) {
    let share = number_in("ROOTMESH_SCHEDULES").unwrap_or(DEFAULT_SCHEDULES).div_ceil(4) as usize;
    let mut config = Config::new();
    config.stack_size = 256 << 10;
    config.silence_warnings = true;
    config.failure_persistence = FailurePersistence::Print;
    Runner::new(RandomScheduler::new_from_seed(SEED, share), config.clone()).run(scenario.clone());
    for depth in 2..=4 {
        Runner::new(PctScheduler::new_from_seed(SEED, depth, share), config.clone()).run(scenario.clone());
    }
}

impl Rig {
    /// Starts the timer, and the workers of these nodes.
    pub fn start(&self, nodes: &[NodeId]) {
        nodes.iter().for_each(|&id| self.start_workers(id));
        self.spawn(|rig| keep_time(&rig.shared));
    }

    /// Drains the mesh, which hangs if a job is lost, and checks that each job was answered once.
    pub fn drain(&self) -> ShutdownReport {
        self.shut_down(NEVER)
    }

    pub fn shut_down(&self, timeout: Duration) -> ShutdownReport {
        let report = shuttle::future::block_on(self.mesh.shutdown_async(timeout));
        // Whoever has marked a job done may still be counting it.
        while self.shared.intake.unfinished() > 0 {
            thread::yield_now();
        }
        let all = self.shared.counters();
        let answers = all.succeeded + all.failed + all.crashed + all.timed_out + all.cancelled + all.shut_down;
        assert_eq!(answers, all.submitted, "a job was answered twice");
        report
    }
}
