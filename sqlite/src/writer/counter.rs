//! Where other threads leave work for the writer, and read how the store stands.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use rootmesh_core::JobId;
use rootmesh_core::store::{End, Host, NewJob, Outcome, Register, Reply, Revision, Status, Watched};
use serde_json::Value;

use super::reserve::Reserve;

type Stored = Option<(Revision, Value)>;

#[derive(Default)]
pub(crate) struct Work {
    pub ends: Vec<(JobId, End)>,
    pub begins: Vec<(JobId, Reply<()>)>,
    pub withdrawals: Vec<(JobId, Outcome, Reply<bool>)>,
    pub inserts: VecDeque<(NewJob, Reply<Watched>)>,
    pub swaps: Vec<(Register, Revision, Value, Reply<Option<Revision>>)>,
    pub watches: Vec<(JobId, Reply<Watched>)>,
    pub unwatches: Vec<JobId>,
    pub reads: Vec<(Register, Reply<Stored>)>,
    /// Whether the host may have room that the writer has not seen.
    pub has_room: bool,
    /// Whether the log has been written to.
    pub has_rung: bool,
}

impl Work {
    /// Whether a caller waits for a write that may be refused.
    pub fn has_requests(&self) -> bool {
        !(self.withdrawals.is_empty() && self.inserts.is_empty() && self.swaps.is_empty())
    }

    pub fn has_writes(&self) -> bool {
        self.has_requests() || !self.ends.is_empty() || !self.begins.is_empty()
    }

    fn jobs(&self) -> usize {
        self.inserts.len() + self.ends.len()
    }

    fn append(&mut self, other: &mut Work) {
        self.ends.append(&mut other.ends);
        self.begins.append(&mut other.begins);
        self.withdrawals.append(&mut other.withdrawals);
        self.inserts.append(&mut other.inserts);
        self.swaps.append(&mut other.swaps);
        self.watches.append(&mut other.watches);
        self.unwatches.append(&mut other.unwatches);
        self.reads.append(&mut other.reads);
        self.has_rung |= std::mem::take(&mut other.has_rung);
        self.has_room |= std::mem::take(&mut other.has_room);
    }
}

#[derive(Default)]
struct Tray {
    work: Work,
    has_news: bool,
    /// The writer is not woken for fewer inserts and ends.
    awaited: usize,
    is_closed: bool,
}

pub(crate) struct Counter {
    pub reserve: Reserve,
    pub status: Mutex<Status>,
    tray: Mutex<Tray>,
    posted: Condvar,
}

impl Counter {
    pub(super) fn new(host: Arc<dyn Host>) -> Counter {
        let (status, tray, posted) = Default::default();
        Counter { reserve: Reserve::new(host), status, tray, posted }
    }

    /// Once it is closed, `add` is dropped, which answers the replies in it.
    pub fn post(&self, add: impl FnOnce(&mut Work)) {
        let mut tray = self.tray.lock();
        if tray.is_closed {
            return drop(tray);
        }
        add(&mut tray.work);
        tray.has_news = true;
        let wakes = tray.work.jobs() >= tray.awaited;
        drop(tray);
        if wakes {
            self.posted.notify_one();
        }
    }

    pub fn close(&self) {
        self.tray.lock().is_closed = true;
        self.posted.notify_one();
    }

    /// The inserts and ends that wait.
    pub(super) fn jobs(&self) -> usize {
        self.tray.lock().work.jobs()
    }

    /// Waits for at most `time`, until so many inserts and ends wait.
    pub(super) fn gather(&self, jobs: usize, time: Duration) {
        let mut tray = self.tray.lock();
        tray.awaited = jobs;
        self.posted.wait_while_for(&mut tray, |tray| tray.work.jobs() < jobs && !tray.is_closed, time);
        tray.awaited = 0;
    }

    /// Waits for a post for at most `time`, moves the work to `work`, and returns whether the counter is closed.
    pub(super) fn take(&self, work: &mut Work, time: Duration) -> bool {
        let mut tray = self.tray.lock();
        if !tray.has_news && !tray.is_closed && !time.is_zero() {
            self.posted.wait_for(&mut tray, time);
        }
        tray.has_news = false;
        work.append(&mut tray.work);
        tray.is_closed
    }
}
