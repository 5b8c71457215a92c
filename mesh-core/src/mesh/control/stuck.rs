//! Workers that do not come back from a user's code. A thread cannot be killed, so it is abandoned and replaced.

use std::sync::Arc;
use std::time::Duration;

use crate::mesh::dispatch::{outcome, routing};
use crate::mesh::error::JobError;
use crate::mesh::handlers::Run;
use crate::mesh::ids::JobId;
use crate::mesh::job::{Advice, JobRef};
use crate::mesh::node::{Node, Worker};
use crate::mesh::state::{Alarm, Shared};
use crate::mesh::sync::Ordering;

/// How often a stuck worker is looked at again while its child process ends, or `max_abandoned` is reached.
const LOOK_AGAIN_AFTER: Duration = Duration::from_millis(100);

/// Gives up on a run that was told to stop a while ago, if it has not.
pub(super) fn abandon_if_running(shared: &Shared, run: Run) {
    let (job, attempt) = run;
    let Some(node) = shared.registry.read().living(attempt.holder()).cloned() else { return };
    let look_again = || _ = shared.timer.set_after(LOOK_AGAIN_AFTER, Alarm::Stuck(job, attempt), None);
    if node.life.is_ending_child_of(job) {
        return look_again();
    }
    let is_own_job = |worker: &Worker| {
        worker.duty.task() == job.0 && worker.attempt.load(Ordering::Relaxed) == u64::from(attempt.attempt())
    };
    let workers = node.workers.lock().clone();
    // Without one it has stopped, or its worker has been abandoned for another job on the same stack.
    if let Some(worker) = workers.iter().find(|worker| is_own_job(worker) || worker.guests.lock().contains(&run)) {
        if !abandon(shared, &node, worker, &format!("job {job} ignores its cancellation")) {
            return look_again();
        } else if !is_own_job(worker) {
            fail_parents(shared, &node, worker, run);
        }
    }
    evict(shared, |other| other == run);
}

/// Returns false if too many are abandoned already.
pub(super) fn abandon(shared: &Shared, node: &Arc<Node>, worker: &Arc<Worker>, why: &str) -> bool {
    if shared.roster.abandoned() >= shared.settings.max_abandoned {
        if !worker.is_overdue() {
            worker.overdue.store(worker.duty.task(), Ordering::SeqCst);
            log::error!(
                "{why}, but `max_abandoned` is reached; its worker is replaced once an abandoned one has ended"
            );
        }
        return false;
    }
    log::warn!("{why}; its worker on node {} is abandoned and replaced", node.id);
    shared.tallies.abandoned.add(1);
    node.replace(worker);
    worker.duty.abandon();
    worker.sleeper.nudge();
    true
}

/// The jobs beneath `child` on its worker's stack cannot go on before it does, so their attempts are lost with it.
fn fail_parents(shared: &Shared, node: &Node, worker: &Worker, child: Run) {
    let guests = worker.guests.lock().clone();
    let Some(depth) = guests.iter().position(|&guest| guest == child) else { return };
    let ids: Vec<JobId> = guests[..depth].iter().map(|guest| guest.0).chain([JobId(worker.duty.task())]).collect();
    for parent in shared.intake.unfinished_where(|job| ids.contains(&job.id())) {
        let attempt = parent.claim();
        if attempt.is_running() && attempt.holder() == node.holder() {
            let cause = format!("its thread was lost with its child, job {}, which ignores its cancellation", child.0);
            outcome::end_attempt(shared, &parent, attempt, JobError::crashed(attempt.attempt(), cause), Advice::NONE);
            evict(shared, |run| run == (parent.id(), attempt));
        }
    }
}

/// Frees the places that `lost` runs have under their handlers' caps.
pub(super) fn evict(shared: &Shared, lost: impl Fn(Run) -> bool) {
    let caps = shared.handlers.iter().filter_map(|entry| entry.cap.as_ref());
    routing::route_each(shared, caps.flat_map(|cap| cap.evict(&lost)).collect::<Vec<JobRef>>());
}
