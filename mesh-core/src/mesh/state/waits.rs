//! The workers that are blocked waiting for a job, and the stand-ins that keep their nodes at full strength.
//!
//! A node has a stand-in on duty for each of its threads that waits, and for each worker that it has taken over from a
//! lost node. A stand-in that is no longer needed rests, with its state, until it is called again.
//!
//! # Why threads are bounded, and every awaited job still runs
//! A stand-in takes awaited jobs before any other. Another job might block it too, so once `most` threads wait, it
//! takes nothing else. From then on threads are added only by jobs that wait for one another, as deep as they nest.

use std::sync::Arc;

use crate::mesh::ids::Holder;
use crate::mesh::job::{JobRef, Stage};
use crate::mesh::node::{Node, Sleeper, Worker};
use crate::mesh::sync::{AtomicBool, AtomicUsize, Mutex, Ordering::SeqCst};

/// Threads that may wait before stand-ins keep to awaited jobs, in a mesh with few workers.
const LEAST_BOUND: usize = 32;

/// Where the job of a wait runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Runs {
    Here,
    InAnotherMesh,
    /// In this mesh's store, which has its own record of it awaited once it is here.
    InStore,
    /// Behind a promise.
    Unknown,
}

#[derive(Clone)]
pub(crate) struct Wait {
    pub job: JobRef,
    pub runs: Runs,
    /// Whether it counts towards the bound. It must not if its job may hang on another that no worker waits for: one
    /// behind a promise, a step's input, or what a future awaits.
    pub counts: bool,
    /// The node of the thread that waits. [`Holder::NOBODY`] for another mesh's, and for a store's job.
    pub node: Holder,
}

#[derive(Default)]
struct State {
    waits: Vec<Wait>,
    /// Stand-ins that have found no awaited job, and may take no other.
    idle: Vec<Arc<Sleeper>>,
}

pub(crate) struct Waits {
    state: Mutex<State>,
    most: usize,
    is_at_bound: AtomicBool,
    /// The length of `idle`. A stand-in counts itself and then looks at the awaited jobs; a router passes a job to a
    /// leaf and then looks here. So one of them sees the other.
    idle: AtomicUsize,
}

impl Waits {
    pub fn new(workers: usize) -> Waits {
        let (state, is_at_bound, idle) = Default::default();
        Waits { state, most: LEAST_BOUND.max(2 * workers), is_at_bound, idle }
    }

    pub fn begin(&self, wait: &Wait) {
        self.edit(|waits| waits.push(wait.clone()));
    }

    pub fn end(&self, wait: &Wait) {
        self.edit(|waits| {
            let is_it = |other: &Wait| other.node == wait.node && JobRef::ptr_eq(&other.job, &wait.job);
            if let Some(at) = waits.iter().rposition(is_it) {
                waits.remove(at);
            }
        });
    }

    fn edit(&self, edit: impl FnOnce(&mut Vec<Wait>)) {
        let mut state = self.state.lock();
        edit(&mut state.waits);
        let counted = state.waits.iter().filter(|wait| wait.counts);
        self.is_at_bound.store(counted.count() >= self.most, SeqCst);
        drop(state);
        self.handle_routed();
    }

    /// Whether stand-ins must keep to awaited jobs.
    pub fn is_at_bound(&self) -> bool {
        self.is_at_bound.load(SeqCst)
    }

    /// The job that was awaited last among those pending at a holder that is `within_reach`, with that holder.
    pub fn pending_job(&self, within_reach: impl Fn(Holder) -> bool) -> Option<(JobRef, Holder)> {
        self.state.lock().waits.iter().rev().filter(|wait| wait.runs == Runs::Here).find_map(|wait| {
            let holder = wait.job.claim().pending_at().filter(|&holder| within_reach(holder))?;
            Some((JobRef::clone(&wait.job), holder))
        })
    }

    /// Has `sleeper` nudged when an awaited job may have become pending. It must look once more before it parks.
    pub fn enlist(&self, sleeper: &Arc<Sleeper>) {
        let mut state = self.state.lock();
        state.idle.retain(|other| !Arc::ptr_eq(other, sleeper));
        state.idle.push(Arc::clone(sleeper));
        self.idle.store(state.idle.len(), SeqCst);
    }

    #[inline]
    pub fn handle_routed(&self) {
        if self.idle.load(SeqCst) > 0 {
            self.nudge_idle();
        }
    }

    #[cold]
    fn nudge_idle(&self) {
        let mut state = self.state.lock();
        let idle = std::mem::take(&mut state.idle);
        self.idle.store(0, SeqCst);
        drop(state);
        idle.iter().for_each(|sleeper| sleeper.nudge());
    }

    /// Calls stand-ins to duty until `node` has enough, or has those that are too many notice it. The oldest are called
    /// first, so that few of them ever build a handler's state.
    pub fn staff(&self, node: &Arc<Node>) {
        let state = self.state.lock();
        let (needed, stand_ins) = (state.needed_by(node), node.stand_ins());
        let (on_duty, resting): (Vec<_>, Vec<_>) = stand_ins.iter().partition(|worker| worker.is_on_duty());
        let mut resting = resting.into_iter();
        for _ in on_duty.len()..needed {
            match resting.next() {
                Some(worker) => worker.call_to_duty(),
                None if matches!(node.life.stage(), Stage::Leaving | Stage::Dead) => {}
                None => node.hire_stand_in(),
            }
        }
        drop(state);
        if on_duty.len() > needed {
            on_duty.iter().filter(|worker| worker.duty.task() == 0).for_each(|worker| worker.sleeper.nudge());
        }
    }

    /// Whether a stand-in is on duty. If its node has one too many, this is the one to rest.
    pub fn keeps_on_duty(&self, node: &Node, worker: &Worker) -> bool {
        let state = self.state.lock();
        let on_duty = || node.stand_ins().iter().filter(|worker| worker.is_on_duty()).count();
        if worker.is_on_duty() && on_duty() > state.needed_by(node) {
            worker.rest();
        }
        worker.is_on_duty()
    }

    /// Takes a stand-in off its node's list, unless it has been called to duty.
    pub fn retire(&self, node: &Node, worker: &Arc<Worker>) -> bool {
        let _state = self.state.lock();
        !worker.is_on_duty() && node.strike_off(worker)
    }
}

impl State {
    /// A thread whose job is done is about to go on.
    fn needed_by(&self, node: &Node) -> usize {
        let blocked = self.waits.iter().filter(|wait| wait.node == node.holder() && !wait.job.is_done());
        blocked.count() + node.taken_over.load(SeqCst)
    }
}
