//! A worker thread: it runs one job at a time, and sleeps when there is none or its node is a root.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::membership;
use super::streak::Streak;
use crate::mesh::dispatch::{Here, Seat, Taker, execute, take_awaited};
use crate::mesh::handlers::WorkerState;
use crate::mesh::job::{Claim, JobRef, Stage};
use crate::mesh::node::{Duty, Node, Part, Worker};
use crate::mesh::observe::Departure;
use crate::mesh::state::{Alarm, CLEAN_UP_TIME, Shared};
use crate::mesh::sync::{self, Ordering};
use crate::panics;

/// How long a stand-in rests before its thread and its state go.
const LONGEST_REST: Duration = Duration::from_secs(60);

/// The whole life of one worker thread.
pub(crate) fn work(shared: &Arc<Shared>, node: &Arc<Node>, worker: &Arc<Worker>) {
    Here::enter(shared, Seat::Worker(Arc::clone(node), Arc::clone(worker)), || {
        worker.sleeper.arrive();
        let states = shared.handlers.iter().map(|_| None).collect();
        let here = &*Here::get().expect("this thread has just entered its mesh");
        let mut shift =
            Shift { here, shared, node, worker, taker: Taker::default(), states, streak: Streak::default() };
        let crashed = shift.serve();
        // An abandoned worker is off the list, and has been replaced already.
        if crashed {
            node.replace(worker)
        } else {
            node.strike_off(worker)
        };
        if node.has_left() && shift.states.iter().any(Option::is_some) {
            shared.timer.set_after(CLEAN_UP_TIME, Alarm::Depart(node.holder()), None);
        }
        for state in shift.states {
            worker.duty.perform(Duty::CLEAN_UP, || panics::contain("a worker state's destructor", || drop(state)));
        }
        if node.has_left() {
            membership::bury_own(shared, node, Departure::Drained);
        }
    });
}

struct Shift<'a> {
    here: &'a Here,
    shared: &'a Shared,
    node: &'a Node,
    worker: &'a Arc<Worker>,
    taker: Taker,
    /// By handler.
    states: Vec<WorkerState>,
    streak: Streak,
}

impl Shift<'_> {
    /// Returns whether it ended in a crash.
    fn serve(&mut self) -> bool {
        loop {
            match self.node.life.stage() {
                Stage::Dead | Stage::Leaving => return false,
                _ if self.worker.duty.is_abandoned() => return false,
                _ if !self.is_on_duty() => {
                    if self.rest() {
                        return false;
                    }
                }
                Stage::Standby => sync::park(),
                Stage::Serving => {
                    let found = if self.is_restricted() { self.await_awaited() } else { self.search() };
                    if found.is_some_and(|first| self.run_while_there_are_jobs(first)) {
                        return true;
                    }
                }
            }
        }
    }

    #[inline]
    fn is_on_duty(&self) -> bool {
        !self.worker.is_stand_in || self.shared.waits.keeps_on_duty(self.node, self.worker)
    }

    #[inline]
    fn is_released(&self) -> bool {
        self.worker.duty.is_abandoned() || !self.is_on_duty()
    }

    /// Whether it may take only awaited jobs.
    #[inline]
    fn is_restricted(&self) -> bool {
        self.worker.is_stand_in && self.shared.waits.is_at_bound()
    }

    /// Returns whether the stand-in has rested for so long that it has retired.
    fn rest(&self) -> bool {
        let began = Instant::now();
        sync::park_timeout(LONGEST_REST);
        began.elapsed() >= LONGEST_REST && self.shared.waits.retire(self.node, self.worker)
    }

    #[inline]
    fn take(&mut self) -> Option<(JobRef, Claim)> {
        if self.worker.is_stand_in {
            let awaited = take_awaited(self.shared, self.node);
            if awaited.is_some() || self.is_restricted() {
                return awaited;
            }
        }
        self.taker.take(self.shared, self.node)
    }

    /// For a restricted stand-in, which must not count as a searcher: it would leave most jobs where they are.
    fn await_awaited(&mut self) -> Option<(JobRef, Claim)> {
        self.shared.waits.enlist(&self.worker.sleeper);
        let found = self.take();
        if found.is_none() && self.is_restricted() && !self.is_released() && self.node.is_serving() {
            sync::park();
        }
        found
    }

    /// Returns whether a job crashed the worker.
    fn run_while_there_are_jobs(&mut self, first: (JobRef, Claim)) -> bool {
        self.node.busy.fetch_add(1, Ordering::SeqCst);
        self.shared.timer.keep_watch();
        let (mut next, mut crashed) = (Some(first), false);
        while let Some((job, claim)) = next {
            self.worker.attempt.store(claim.attempt().into(), Ordering::Relaxed);
            let state = &mut self.states[usize::from(job.handler)];
            self.here.taken.replace(Some((job, claim)));
            if let Some((job, _)) = &*self.here.taken.borrow() {
                crashed = self.worker.duty.perform(job.id().0, || execute(self.shared, self.node, job, claim, state));
            }
            self.streak.count_job();
            next = if crashed || self.is_released() { None } else { self.take() };
        }
        self.here.taken.take();
        self.node.busy.fetch_sub(1, Ordering::Relaxed);
        crashed
    }

    /// Looks for a job, sleeping if need be, for as long as the worker is wanted. The board explains the protocol.
    fn search(&mut self) -> Option<(JobRef, Claim)> {
        let (board, me) = (&self.node.pending.board, Arc::as_ptr(self.worker).addr());
        board.start_searching();
        self.taker.is_brisk = self.streak.is_brisk();
        if self.taker.is_brisk {
            board.pace.finish_lap(me);
        }
        if !board.pace.is_set_by_other_than(me) {
            self.streak.let_jobs_gather();
        }
        let mut spins = sync::SPINS;
        let found = loop {
            let wanted = |shift: &Self| shift.node.is_serving() && !shift.is_released() && !shift.is_restricted();
            let mut part = Part::Take;
            if board.pace.is_set_by_other_than(me) {
                self.streak = Streak::default();
                part = board.pace.stand_by(me, || wanted(self));
            }
            if !wanted(self) {
                break None;
            } else if part == Part::Take {
                if let Some(found) = self.take() {
                    break Some(found);
                } else if spins > 0 {
                    spins -= 1;
                    sync::spin_loop();
                    continue;
                }
            }
            board.pace.step_down(me);
            board.sleep(&self.worker.sleeper, part, || wanted(self));
            self.streak = Streak::default();
        };
        drop(board.stop_searching());
        found
    }
}
