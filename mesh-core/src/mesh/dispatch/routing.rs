//! Sends jobs to leaves: new ones, and those recovered from a node.

use std::sync::Arc;

use crate::mesh::ids::Holder;
use crate::mesh::job::JobRef;
use crate::mesh::node::Node;
use crate::mesh::observe::Event;
use crate::mesh::registry::Registry;
use crate::mesh::shared::Shared;
use crate::mesh::sync::Ordering;
use crate::mesh::timer::{Alarm, Moment};

/// Where a job joins the pending jobs of its priority.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    /// It had its turn already, and its node died under it.
    First,
    Last,
}

impl Shared {
    /// Sets off jobs that have just been accepted, and share their options.
    #[inline]
    pub fn launch<J: AsRef<[JobRef]> + IntoIterator<Item = JobRef>>(&self, jobs: J) {
        let first = &jobs.as_ref()[0];
        let (delay, deadline) = (first.option(|options| options.delay), first.option(|options| options.deadline));
        if delay.is_some() || deadline.is_some() || self.measures_latency.load(Ordering::Relaxed) {
            let now = self.timer.now().0.max(1);
            for job in jobs.as_ref() {
                job.accepted.store(now, Ordering::Relaxed);
                Moment::deadline_of(job).inspect(|&due| self.timer.set(due, Alarm::Deadline(job.id()), Some(job)));
                Moment::release_of(job).inspect(|&due| self.timer.set(due, Alarm::Release(job.id()), Some(job)));
            }
        }
        match delay {
            None => self.route(jobs),
            Some(_) => self.reconsider_drain(),
        }
    }

    /// Sends one or more jobs of one priority, which nobody holds, through a random root to its least occupied leaf.
    /// With no leaf anywhere, they are parked until one opens.
    #[inline]
    pub fn route<J: AsRef<[JobRef]> + IntoIterator<Item = JobRef>>(&self, jobs: J) {
        self.route_to(Place::Last, jobs);
    }

    #[inline]
    fn route_to<J: AsRef<[JobRef]> + IntoIterator<Item = JobRef>>(&self, place: Place, jobs: J) {
        let first = &jobs.as_ref()[0];
        let registry = self.registry.read();
        let Some(leaf) = self.choose_leaf(&registry, first) else {
            // The registry's lock is still held, so the next leaf to open will find them.
            self.tallies.parked.add(jobs.as_ref().len());
            self.reconsider_drain();
            self.timer.keep_watch();
            let mut parked = self.parked.lock();
            return jobs.into_iter().for_each(|job| parked.push(job, |job| !job.is_done()));
        };
        let priority = first.priority;
        for job in jobs.as_ref() {
            job.pass(Holder::NOBODY, leaf.holder());
        }
        // Recorded before they are pushed: either the push is refused, or the record was there before the leaf died.
        leaf.page.record_routed(jobs.as_ref(), registry.root_group.len());
        let pushed = match place {
            Place::First => leaf.pending.push_first(priority, jobs),
            Place::Last => leaf.pending.push(priority, jobs),
        };
        let holder = leaf.holder();
        drop(registry);
        self.waits.handle_routed();
        if let Err(refused) = pushed {
            self.route_refused(holder, refused.into_iter().collect());
        }
    }

    #[inline]
    fn choose_leaf<'a>(&self, registry: &'a Registry, job: &JobRef) -> Option<&'a Arc<Node>> {
        let roots = &registry.root_group;
        // A hash of the id is as good as a random draw, needs no shared state, and replays in a simulation.
        let draw = fastrand::Rng::with_seed(job.id().0).u32(..);
        let (before, from) = roots.split_at(((u64::from(draw) * roots.len() as u64) >> 32) as usize);
        for root in from.iter().chain(before) {
            match root.leaves.as_slice() {
                [] => self.tallies.refused.add(1),
                [only] => return Some(only),
                leaves => return leaves.iter().min_by_key(|leaf| leaf.occupancy(job.priority)),
            }
        }
        None
    }

    /// Routes again what the closed pending list of `holder` has refused.
    #[cold]
    pub(super) fn route_refused(&self, holder: Holder, mut jobs: Vec<JobRef>) {
        jobs.retain(|job| job.pass(holder, Holder::NOBODY));
        self.route_each(jobs);
    }

    /// Routes jobs that nobody holds, the most urgent and the oldest first.
    pub fn route_each(&self, jobs: Vec<JobRef>) {
        self.route_each_to(jobs.into_iter().map(|job| (Place::Last, job)).collect());
    }

    fn route_each_to(&self, mut jobs: Vec<(Place, JobRef)>) {
        jobs.sort_by_key(|(place, job)| (std::cmp::Reverse(job.priority), *place, job.id()));
        jobs.into_iter().for_each(|(place, job)| self.route_to(place, [job]));
    }

    /// Called after a leaf may have opened.
    pub fn route_parked_if_possible(&self) {
        if self.registry.read().leaves() > 0 {
            let parked = self.parked.lock().take();
            self.route_each(parked.into());
        }
    }

    /// Moves what a dead node still holds of `jobs`, running or not.
    pub fn recover(&self, dead: Holder, jobs: impl Iterator<Item = JobRef>, resent: bool) {
        let take = |job: JobRef| Some((if job.recover(dead)?.is_running() { Place::First } else { Place::Last }, job));
        self.move_on(dead, jobs.filter_map(take).collect(), resent);
    }

    /// Moves what is still waiting of the pending list of a live node that has stopped serving.
    pub fn reassign_pending(&self, from: Holder, mut jobs: Vec<JobRef>) {
        jobs.retain(|job| job.pass(from, Holder::NOBODY));
        self.move_on(from, jobs.into_iter().map(|job| (Place::Last, job)).collect(), false);
    }

    fn move_on(&self, from: Holder, jobs: Vec<(Place, JobRef)>, resent: bool) {
        if resent { &self.tallies.resent } else { &self.tallies.reassigned }.add(jobs.len());
        for (_, job) in &jobs {
            self.listeners.emit(Event::JobReassigned { job: job.id(), from: from.id(), resent });
        }
        self.route_each_to(jobs);
    }
}
