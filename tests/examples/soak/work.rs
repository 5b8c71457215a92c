//! The jobs of a soak: mostly closures, and among them async jobs, workflows and the members of a group.

use anyhow::{Result, ensure};
use rootmesh_core::{Builder, Group, JobOptions, Mesh, Task};
use tokio::runtime::Handle;

use crate::PATIENCE;
use crate::answers::Answers;

const PASS_ON: Task<u64, u64> = Task::new("pass-on");
const WORK_OUT: Task<Vec<u64>, u64> = Task::new("work-out");

pub fn add_tasks(builder: Builder, runtime: Handle, answers: &'static Answers) -> Builder {
    let pass_on = PASS_ON.run_async(async |number, _job| {
        tokio::task::yield_now().await;
        Ok(number)
    });
    let work_out = WORK_OUT.run(|parts, _job| Ok(answers.work_out(parts.iter().sum())));
    builder.spawner(move |future| drop(runtime.spawn(future))).task(pass_on).task(work_out)
}

/// One round's submitter.
pub struct Round {
    group: Group,
    members: u64,
    /// The async jobs, which are heard only through their steps.
    pub inputs: u64,
}

impl Round {
    pub fn new(mesh: &Mesh) -> Round {
        Round { group: mesh.group(), members: 0, inputs: 0 }
    }

    pub fn submit(&mut self, mesh: &Mesh, answers: &'static Answers, number: u64) -> Result<()> {
        let (work, hear) = (move || answers.work_out(number), move |outcome| answers.hear(number, outcome));
        match number % 16 {
            0 => {
                let parts =
                    [mesh.job(PASS_ON, &(number / 4)).submit()?, mesh.job(PASS_ON, &(number / 4 * 3)).submit()?];
                mesh.after_all(parts, WORK_OUT).group(&self.group).submit()?.on_done(hear);
                (self.members, self.inputs) = (self.members + 1, self.inputs + 2);
            }
            1 => {
                mesh.with(JobOptions::new().group(&self.group)).submit_fn(move |_| work())?.on_done(hear);
                self.members += 1;
            }
            _ => mesh.submit_fn(move |_| work())?.on_done(hear),
        }
        Ok(())
    }

    pub fn check_group(&self) -> Result<()> {
        let (is_done, counts) = (self.group.done_within(PATIENCE), self.group.counts());
        ensure!(is_done && counts.succeeded == self.members, "a group of {} jobs has {counts:?}", self.members);
        Ok(())
    }
}
