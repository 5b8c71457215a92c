//! Joins a handler of worker processes to the clock and the reports of its mesh.

use std::cell::Cell;
use std::time::Instant;

use crate::mesh::dispatch::Running;
use crate::mesh::handlers::{Handler, Host, ProcessHandler, Program};
use crate::mesh::job::Job;
use crate::mesh::observe::Progress;
use crate::mesh::state::{Alarm, Moment};

impl Handler {
    /// A program that stays running and answers requests in frames. Each worker starts a child of its own on first use,
    /// unless they share some [`processes`](Program::processes). [`serve_as_worker`](crate::serve_as_worker) makes such a
    /// program.
    pub fn process(program: Program) -> Handler {
        ProcessHandler::handler(program, |handler, state, job| {
            handler.call(state, job, &Clock { job, set: Cell::new(None) })
        })
    }
}

struct Clock<'a> {
    job: &'a Job<'a>,
    set: Cell<Option<(Running, Moment)>>,
}

impl Host for Clock<'_> {
    fn start_clock(&self) {
        if let Some(timeout) = self.job.run.header.option(|options| options.timeout)
            && let Some(run) = Running::behind(self.job)
        {
            let due = run.shared.timer.set_after(timeout, Alarm::Overrun(run.job.id(), run.claim), Some(&run.job));
            self.set.set(Some((run, due)));
        }
    }

    fn stop_clock(&self) {
        if let Some((run, due)) = self.set.take() {
            run.shared.timer.unset(due, Alarm::Overrun(run.job.id(), run.claim));
        }
    }

    fn deadline(&self) -> Option<Instant> {
        self.job.deadline()
    }

    fn report(&self, Progress { done, total }: Progress) {
        self.job.progress(done, total);
    }
}
