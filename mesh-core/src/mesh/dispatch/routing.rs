//! Sends jobs to leaves: new ones, and those recovered from a node.

use std::sync::Arc;

use super::witness;
use crate::mesh::ids::Holder;
use crate::mesh::job::{JobOptions, JobRef};
use crate::mesh::node::Node;
use crate::mesh::observe::Event;
use crate::mesh::state::{Alarm, Entrance, Moment, Root, Shared};
use crate::mesh::sync::Ordering;

/// While one worker takes a whole stream of short jobs, so many in a row go to one leaf, and it steals them at once.
const RUN: u64 = 64;

/// Where a job joins the pending jobs of its priority.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    /// It had its turn already, and its node died under it.
    First,
    Last,
}

/// As [`launch`]. Jobs that need no clock and no witness go to their leaf under the intake's lock, by its copy of the roots.
#[inline]
pub(crate) fn launch_from<J>(shared: &Shared, entrance: Entrance<'_>, jobs: J)
where
    J: AsRef<[JobRef]> + IntoIterator<Item = JobRef>,
{
    let first = &jobs.as_ref()[0];
    let waits = |options: &JobOptions| options.is_step || options.delay.is_some() || options.deadline.is_some();
    let is_watched = shared.measures_latency.load(Ordering::Relaxed) || shared.job_listeners.may_listen();
    let roots = if is_watched || first.options.as_deref().is_some_and(waits) { &[] } else { entrance.roots() };
    let Some(leaf) = choose_leaf(shared, roots, first) else {
        drop(entrance);
        return launch(shared, jobs);
    };
    let (holder, priority) = (leaf.holder(), first.priority);
    jobs.as_ref().iter().for_each(|job| job.set_holder(holder));
    entrance.record(&leaf.page.routed, holder, jobs.as_ref());
    let pushed = leaf.pending.push(priority, jobs);
    drop(entrance);
    if let Err(refused) = pushed {
        route_refused(shared, holder, refused.into_iter().collect());
    }
}

/// Sets off jobs that have just been accepted, and share their options.
#[inline(never)]
pub(crate) fn launch<J: AsRef<[JobRef]> + IntoIterator<Item = JobRef>>(shared: &Shared, jobs: J) {
    witness::accepted(shared, jobs.as_ref());
    match &jobs.as_ref()[0] {
        step if step.options.as_ref().is_some_and(|options| options.is_step) => shared.timer.hold_step(step.id()),
        _ => set_off(shared, jobs),
    }
}

/// Sets off a step whose inputs are there, unless it has ended. Its delay and its deadline count from now.
pub(crate) fn launch_step(shared: &Shared, step: &JobRef) {
    if shared.timer.free_step(step.id()) {
        set_off(shared, [JobRef::clone(step)]);
    }
}

#[inline]
fn set_off<J: AsRef<[JobRef]> + IntoIterator<Item = JobRef>>(shared: &Shared, jobs: J) {
    let first = &jobs.as_ref()[0];
    let (delay, deadline) = (first.option(|options| options.delay), first.option(|options| options.deadline));
    if delay.is_some() || deadline.is_some() || shared.measures_latency.load(Ordering::Relaxed) {
        let now = shared.timer.now().0.max(1);
        for job in jobs.as_ref() {
            job.accepted.store(now, Ordering::Relaxed);
            Moment::deadline_of(job).inspect(|&due| shared.timer.set(due, Alarm::Deadline(job.id()), Some(job)));
            Moment::release_of(job).inspect(|&due| shared.timer.set(due, Alarm::Release(job.id()), Some(job)));
        }
    }
    match delay {
        None => route(shared, jobs),
        Some(_) => shared.reconsider_drain(),
    }
}

/// Sends one or more jobs of one priority, which nobody holds, through a random root to its least occupied leaf.
/// With no leaf anywhere, they are parked until one opens.
#[inline]
pub(crate) fn route<J: AsRef<[JobRef]> + IntoIterator<Item = JobRef>>(shared: &Shared, jobs: J) {
    route_to(shared, Place::Last, jobs);
}

#[inline]
fn route_to<J: AsRef<[JobRef]> + IntoIterator<Item = JobRef>>(shared: &Shared, place: Place, jobs: J) {
    let first = &jobs.as_ref()[0];
    let registry = shared.registry.read();
    let Some(leaf) = choose_leaf(shared, &registry.root_group, first) else {
        // The registry's lock is still held, so the next leaf to open will find them.
        shared.tallies.parked.add(jobs.as_ref().len());
        witness::parked(shared, jobs.as_ref());
        shared.reconsider_drain();
        shared.timer.keep_watch();
        let mut parked = shared.parked.lock();
        return jobs.into_iter().for_each(|job| parked.push(job, |job| !job.is_done()));
    };
    let priority = first.priority;
    witness::routed(shared, &registry, jobs.as_ref(), leaf.holder());
    for job in jobs.as_ref() {
        job.pass(Holder::NOBODY, leaf.holder());
    }
    // Recorded before they are pushed: either the push is refused, or the record was there before the leaf died.
    shared.intake.record(&leaf.page.routed, leaf.holder(), jobs.as_ref());
    let pushed = match place {
        Place::First => leaf.pending.push_first(priority, jobs),
        Place::Last => leaf.pending.push(priority, jobs),
    };
    let holder = leaf.holder();
    drop(registry);
    shared.waits.handle_routed();
    if let Err(refused) = pushed {
        route_refused(shared, holder, refused.into_iter().collect());
    }
}

#[inline]
fn choose_leaf<'a>(shared: &Shared, roots: &'a [Root], job: &JobRef) -> Option<&'a Arc<Node>> {
    // A hash of the id is as good as a random draw, needs no shared state, and replays in a simulation.
    let is_paced = shared.common_board.as_ref().is_some_and(|board| board.pace.is_set());
    let mut random = fastrand::Rng::with_seed(if is_paced { job.id().0 / RUN } else { job.id().0 });
    let mut draw = |count: usize| ((u64::from(random.u32(..)) * count as u64) >> 32) as usize;
    let (before, from) = roots.split_at(draw(roots.len()));
    for root in from.iter().chain(before) {
        match root.leaves.as_slice() {
            [] => shared.tallies.refused.add(1),
            [only] => return Some(only),
            leaves if is_paced => return Some(&leaves[draw(leaves.len())]),
            leaves => return leaves.iter().min_by_key(|leaf| leaf.occupancy(job.priority)),
        }
    }
    None
}

/// Routes again what the closed pending list of `holder` has refused.
#[cold]
pub(super) fn route_refused(shared: &Shared, holder: Holder, mut jobs: Vec<JobRef>) {
    jobs.retain(|job| job.pass(holder, Holder::NOBODY));
    route_each(shared, jobs);
}

/// Routes jobs that nobody holds, the most urgent and the oldest first.
pub(crate) fn route_each(shared: &Shared, jobs: Vec<JobRef>) {
    route_each_to(shared, jobs.into_iter().map(|job| (Place::Last, job)).collect());
}

fn route_each_to(shared: &Shared, mut jobs: Vec<(Place, JobRef)>) {
    jobs.sort_by_key(|(place, job)| (std::cmp::Reverse(job.priority), *place, job.id()));
    jobs.into_iter().for_each(|(place, job)| route_to(shared, place, [job]));
}

/// Called after a leaf may have opened.
pub(crate) fn route_parked_if_possible(shared: &Shared) {
    if shared.registry.read().leaves() > 0 {
        let parked = shared.parked.lock().take();
        route_each(shared, parked.into());
    }
}

/// Moves what a dead node still holds of `jobs`, running or not.
pub(crate) fn recover(shared: &Shared, dead: Holder, jobs: impl Iterator<Item = JobRef>, resent: bool) {
    let take = |job: JobRef| Some((if job.recover(dead)?.is_running() { Place::First } else { Place::Last }, job));
    move_on(shared, dead, jobs.filter_map(take).collect(), resent);
}

/// Moves what is still waiting of the pending list of a live node that has stopped serving.
pub(crate) fn reassign_pending(shared: &Shared, from: Holder, mut jobs: Vec<JobRef>) {
    jobs.retain(|job| job.pass(from, Holder::NOBODY));
    move_on(shared, from, jobs.into_iter().map(|job| (Place::Last, job)).collect(), false);
}

fn move_on(shared: &Shared, from: Holder, jobs: Vec<(Place, JobRef)>, resent: bool) {
    if resent { &shared.tallies.resent } else { &shared.tallies.reassigned }.add(jobs.len());
    for (_, job) in &jobs {
        shared.listeners.emit(Event::JobReassigned { job: job.id(), from: from.id(), resent });
        witness::moved(shared, job, from, resent);
    }
    route_each_to(shared, jobs);
}
