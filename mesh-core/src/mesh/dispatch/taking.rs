//! How a worker finds its next job: from its own leaf, or from a busy one.

use std::slice;

use super::{routing, witness};
use crate::mesh::ids::Holder;
use crate::mesh::job::{Claim, JobRef, Priority, prefetch};
use crate::mesh::node::{Node, Pending};
use crate::mesh::state::Shared;

/// Once in so many jobs a worker serves the leaf whose turn it is, though it has work of its own. Otherwise jobs behind
/// a stuck worker would wait for as long as every other leaf stays busy.
const FAIR_TURN: u32 = 251;

/// One worker's way of taking jobs. It never blocks.
#[derive(Default)]
pub(crate) struct Taker {
    taken: u32,
    /// Whether its last jobs were so short that it need leave a victim none.
    pub is_brisk: bool,
}

impl Taker {
    /// Starts the most urgent job within reach of `node`.
    #[inline]
    pub fn take(&mut self, shared: &Shared, node: &Node) -> Option<(JobRef, Claim)> {
        let (own, me) = (&*node.pending, node.holder());
        while node.is_serving() {
            let mut priority = own.board.top_priority()?;
            self.taken = self.taken.wrapping_add(1);
            if self.taken.is_multiple_of(FAIR_TURN) || !own.has(priority) {
                let list;
                (list, priority) = own.board.pick()?;
                if list.holder != me {
                    match steal(shared, node, &list, priority, self.is_brisk) {
                        Some(started) => return Some(started),
                        None => continue,
                    }
                }
            }
            if let Some(job) = own.pop(priority)
                && let Some(claim) = start_from(shared, node, me, &job)
            {
                return Some((job, claim));
            }
        }
        None
    }
}

/// Starts a pending job that a worker waits for, ahead of its turn.
pub(crate) fn take_awaited(shared: &Shared, node: &Node) -> Option<(JobRef, Claim)> {
    while node.is_serving() {
        let (job, from) = shared.waits.pending_job(|holder| is_within_reach(shared, node, holder))?;
        if let Some(claim) = start_from(shared, node, from, &job) {
            return Some((job, claim));
        }
    }
    None
}

pub(super) fn is_within_reach(shared: &Shared, node: &Node, holder: Holder) -> bool {
    shared.settings.work_stealing || holder == node.holder()
}

/// Takes some of `victim`'s jobs, starts the first, and makes the rest pending at `thief`.
fn steal(
    shared: &Shared,
    thief: &Node,
    victim: &Pending,
    priority: Priority,
    is_brisk: bool,
) -> Option<(JobRef, Claim)> {
    let (first, mut rest) = victim.steal(priority, is_brisk)?;
    rest.iter().for_each(prefetch);
    rest.retain(|job| job.pass(victim.holder, thief.holder()));
    if !rest.is_empty() {
        shared.tallies.stolen.add(rest.len());
        witness::stolen(shared, &rest, victim.holder, thief.holder());
        shared.intake.record(&thief.page.stolen, thief.holder(), &rest);
        if let Err(refused) = thief.pending.push_stolen(priority, rest) {
            routing::route_refused(shared, thief.holder(), refused);
        }
    }
    start_from(shared, thief, victim.holder, &first).map(|claim| (first, claim))
}

/// Starts on `node` a job that is waiting at `from`. A thief records the job in its own root's ledger.
///
/// The node must be found serving afterwards: recovery looks at a dead node's jobs once, and would miss a later start.
#[inline]
pub(super) fn start_from(shared: &Shared, node: &Node, from: Holder, job: &JobRef) -> Option<Claim> {
    let claim = job.start(from, node.holder())?;
    if from != node.holder() {
        shared.tallies.stolen.add(1);
        witness::stolen(shared, slice::from_ref(job), from, node.holder());
        shared.intake.record(&node.page.stolen, node.holder(), slice::from_ref(job));
    }
    if node.is_serving() {
        return Some(claim);
    }
    if job.withdraw(claim) {
        routing::route(shared, [JobRef::clone(job)]);
    }
    None
}
