//! A mesh's schedules, as a host sees them.

use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;

use crate::mesh::leadership::Schedule;

/// One of [`Mesh::schedules`](crate::Mesh::schedules).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ScheduleStatus {
    /// The name of its handler.
    pub handler: String,
    /// Its slots, in words.
    pub times: String,
    /// The last slot that was submitted.
    pub last: Option<SystemTime>,
    /// The next slot to come. It is skipped if an earlier job is then unfinished, unless the schedule allows overlap.
    pub next: Option<SystemTime>,
}

#[derive(Clone)]
pub(crate) struct Planned {
    pub handler: String,
    pub schedule: Schedule,
    /// In a mesh without a store, the last slot that was submitted.
    pub last: Arc<Mutex<Option<SystemTime>>>,
}

impl Planned {
    pub fn status(&self, last: Option<SystemTime>) -> ScheduleStatus {
        let now = SystemTime::now();
        let next = self.schedule.first_after(last.map_or(now, |last| last.max(now)));
        ScheduleStatus { handler: self.handler.clone(), times: self.schedule.in_words(), last, next }
    }
}
