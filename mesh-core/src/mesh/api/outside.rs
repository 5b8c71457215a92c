//! What `rootmesh-cluster` needs of a mesh beyond the public API.

use std::any::Any;
use std::sync::{Arc, Weak};
use std::time::{Instant, SystemTime};

use super::builder::Builder;
use super::handle::Mesh;
use crate::mesh::control::supervisor::start_leader_tasks;
use crate::mesh::error::{Error, JobError};
use crate::mesh::ids::{Epoch, JobId};
use crate::mesh::job::{JobOptions, Label, TimeSlot};
use crate::mesh::leadership::{Mandate, Planner, Term};
use crate::panics;

/// A mesh whose leader tasks and fences follow terms that are granted from outside. Its roots may still elect a leader
/// of their own, which then has no duties.
pub struct Outside {
    /// The mesh.
    pub mesh: Mesh,
    mandate: Arc<Mandate>,
    /// Each run of a leader task holds a clone.
    runs: Arc<()>,
}

impl Outside {
    /// Starts the mesh. Its schedules come back with their handlers' names, for the caller to serve.
    pub fn start(mut builder: Builder) -> Result<(Outside, Vec<(String, Planner)>), Error> {
        let (mandate, runs) = (Arc::<Mandate>::default(), Arc::new(()));
        builder.parts.mandate = Some(Arc::clone(&mandate));
        for task in &mut builder.parts.leader_tasks {
            let (inner, runs) = (Arc::clone(task), Arc::downgrade(&runs));
            *task = Arc::new(move |term| {
                let _run = runs.upgrade();
                if !term.has_ended() {
                    inner(term);
                }
            });
        }
        let schedules = builder.schedules.iter().cloned();
        let planners = schedules.map(|(handler, schedule)| (handler, Planner::new(schedule, SystemTime::now())));
        let planners = planners.collect();
        Ok((Outside { mesh: builder.start()?, mandate, runs }, planners))
    }

    /// Sets, once, what [`Outside::current_grantor`] gives on the mesh's threads.
    pub fn set_grantor(&self, grantor: Weak<dyn Any + Send + Sync>) {
        let _ = self.mandate.grantor.set(grantor);
    }

    /// The grantor of the mesh whose thread this is.
    pub fn current_grantor() -> Option<Arc<dyn Any + Send + Sync>> {
        Mesh::current()?.shared.mandate.as_ref()?.grantor.get()?.upgrade()
    }

    /// The epoch that fences are held against.
    pub fn epoch(&self) -> Epoch {
        self.mandate.epoch()
    }

    /// Fences off every earlier epoch.
    pub fn handle_epoch(&self, epoch: Epoch) {
        self.mandate.handle_epoch(epoch);
    }

    /// Starts the leader tasks, for a term that ends by itself at `until`. `None` if the mesh is shutting down, or has
    /// heard of this epoch or a later one.
    pub fn begin_term(&self, epoch: Epoch, until: Instant) -> Option<Term> {
        let shared = &self.mesh.shared;
        self.mandate.begin(epoch, until, &shared.changed).inspect(|term| start_leader_tasks(shared, term))
    }

    /// Puts off the end of `term`, unless it has come.
    pub fn extend_term(term: &Term, until: Instant) {
        term.extend(until);
    }

    /// Ends `term` now.
    pub fn end_term(term: &Term) {
        term.end();
    }

    /// Whether a leader task has yet to return.
    pub fn runs_leader_tasks(&self) -> bool {
        Arc::strong_count(&self.runs) > 1
    }

    /// Whether the mesh's shutdown has begun.
    pub fn is_closed(&self) -> bool {
        self.mandate.is_closed()
    }

    /// The `max_running` of a handler.
    pub fn max_running(&self, handler: &str) -> Option<usize> {
        let handlers = &self.mesh.shared.handlers;
        handlers.get(handlers.find(handler).ok()?).handler.max_running
    }

    /// Tells the failure hook of a job that nobody waits for, and returns false if there is no hook.
    pub fn report_failure(&self, job: JobId, handler: &str, error: &JobError) -> bool {
        let Some(hook) = &self.mesh.shared.on_failure else { return false };
        panics::contain("the failure hook", || hook(job, handler, error));
        true
    }

    /// Refuses options that any mesh would.
    pub fn check_options(options: &JobOptions) -> Result<(), Error> {
        options.check()
    }

    /// `options`, with `defaults` wherever they are unset.
    pub fn merge_options(options: &JobOptions, defaults: &JobOptions) -> JobOptions {
        options.or(defaults)
    }

    /// `options` for a job whose handler is to see `label`.
    pub fn label(options: JobOptions, label: Label) -> JobOptions {
        let slot = label.slot.map(|(time, epoch)| TimeSlot { time, epoch });
        JobOptions { label: Some(Arc::new(label)), slot, ..options }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::channel;
    use std::time::Duration;

    use super::*;

    const LONG: Duration = Duration::from_secs(600);

    fn fenced(outside: &Outside, epoch: u64) -> bool {
        let answer = outside.mesh.with(JobOptions::new().fence(Epoch(epoch))).submit_fn(|_| ());
        matches!(answer, Err(Error::Fenced { .. }))
    }

    #[test]
    fn leader_tasks_and_fences_follow_the_outside_term() {
        let (tell, told) = channel();
        let builder = Mesh::builder().workers(1).leader_task(move |term| {
            tell.send((term.epoch(), term.has_ended())).unwrap();
            tell.send((term.epoch(), term.ends_within(LONG))).unwrap();
        });
        let (outside, _) = Outside::start(builder).unwrap();
        outside.begin_term(Epoch(7), Instant::now() + LONG).unwrap();
        assert_eq!(told.recv(), Ok((Epoch(7), false)));
        assert!(fenced(&outside, 6) && !fenced(&outside, 7) && outside.runs_leader_tasks());

        outside.handle_epoch(Epoch(9));
        assert_eq!(told.recv(), Ok((Epoch(7), true)));
        assert!(fenced(&outside, 8) && !fenced(&outside, 9));
        assert!(outside.begin_term(Epoch(8), Instant::now() + LONG).is_none());
    }

    #[test]
    fn a_term_past_its_time_has_ended_for_good_though_nobody_ended_it() {
        let (outside, _) = Outside::start(Mesh::builder().workers(1)).unwrap();
        let term = outside.begin_term(Epoch(3), Instant::now()).unwrap();
        Outside::extend_term(&term, Instant::now() + LONG);
        assert!(term.has_ended() && fenced(&outside, 3));
    }

    #[test]
    fn shutdown_ends_the_term_and_allows_no_other() {
        let (outside, _) = Outside::start(Mesh::builder().workers(1)).unwrap();
        let term = outside.begin_term(Epoch(1), Instant::now() + LONG).unwrap();
        outside.mesh.shutdown();
        assert!(term.has_ended() && outside.begin_term(Epoch(2), Instant::now() + LONG).is_none());
    }
}
