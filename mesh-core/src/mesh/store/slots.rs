//! One schedule of a store's leader.
//!
//! A slot is first written down as owed, then inserted, then written down as paid. A successor inserts a slot that is
//! still owed, and the store makes that the same job. Each write is conditional, and a successor begins with one, so a
//! former leader can claim no further slot.
//!
//! This is a state machine with no I/O: the caller takes each step, and reports how it went.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::seam::Revision;
use crate::mesh::ids::{Epoch, JobId};
use crate::mesh::leadership::Planner;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct ScheduleRecord {
    /// The last slot, or when the schedule was first seen.
    #[serde(with = "humantime_serde")]
    pub served_until: SystemTime,
    /// Whether the job of that slot may still have to be inserted.
    pub owed: bool,
    /// See [`Slot::round`](super::Slot::round).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub round: Option<u64>,
    /// The job of that slot, once it is paid.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub job: Option<JobId>,
    /// The term that wrote this, so that a follower can tell whether its leader has the schedule.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub epoch: Option<Epoch>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Step {
    Read,
    Write {
        record: ScheduleRecord,
        after: Revision,
    },
    /// Follow the job that an earlier leader has left, which may be unfinished.
    Watch(JobId),
    Insert {
        time: SystemTime,
        round: Option<u64>,
    },
    /// Until then, or until a job finishes.
    Sleep {
        until: Option<SystemTime>,
    },
}

#[derive(Clone, Copy)]
enum Stage {
    Unread,
    Writing(ScheduleRecord),
    Written(ScheduleRecord),
}

pub(super) struct Slots {
    planner: Planner,
    epoch: Epoch,
    stage: Stage,
    revision: Revision,
    /// What this process last wrote, for when the store has gone back.
    last: Option<ScheduleRecord>,
    /// The jobs that are followed and unfinished.
    running: Vec<JobId>,
    unwatched: Option<JobId>,
    /// Whether slots were passed over since this was last cleared.
    pub has_skipped: bool,
}

impl Slots {
    pub fn new(planner: Planner) -> Slots {
        let (epoch, revision, last, running, unwatched, has_skipped) = Default::default();
        Slots { planner, epoch, stage: Stage::Unread, revision, last, running, unwatched, has_skipped }
    }

    /// It starts again from what is stored: in a new term, and after any failure.
    pub fn restart(&mut self, epoch: Epoch) {
        (self.epoch, self.stage) = (epoch, Stage::Unread);
    }

    pub fn poll_step(&mut self, now: SystemTime) -> Step {
        match (self.stage, self.unwatched) {
            (Stage::Unread, _) => Step::Read,
            (Stage::Writing(record), _) => Step::Write { record, after: self.revision },
            (Stage::Written(record), _) if record.owed => {
                Step::Insert { time: record.served_until, round: record.round }
            }
            (Stage::Written(_), Some(job)) => Step::Watch(job),
            (Stage::Written(record), None) => {
                let first = self.planner.first_after(record.served_until);
                self.planner.unfinished = self.running.len();
                let Some(time) = self.planner.poll_slot(now) else {
                    return Step::Sleep { until: self.planner.next_due() };
                };
                let has_gone_back = time <= record.served_until;
                let round = if has_gone_back { Some(fastrand::u64(..)) } else { record.round };
                self.has_skipped |= !has_gone_back && first != Some(time);
                self.stage =
                    Stage::Writing(ScheduleRecord { served_until: time, owed: true, round, job: None, ..record });
                self.poll_step(now)
            }
        }
    }

    pub fn handle_read(&mut self, stored: Option<(Revision, ScheduleRecord)>, now: SystemTime) {
        let fresh = ScheduleRecord { served_until: now, owed: false, round: None, job: None, epoch: None };
        let record = match (stored, self.last) {
            (Some((_, stored)), Some(last))
                if stored.round == last.round && stored.served_until < last.served_until =>
            {
                last
            }
            (Some((_, stored)), _) => stored,
            (None, last) => last.unwrap_or(fresh),
        };
        self.revision = stored.map_or(0, |(revision, _)| revision);
        self.planner.served_until = record.served_until;
        self.unwatched = record.job.filter(|job| !record.owed && !self.running.contains(job));
        self.stage = Stage::Writing(ScheduleRecord { epoch: Some(self.epoch), ..record });
    }

    pub fn handle_written(&mut self, revision: Revision) {
        if let Stage::Writing(record) = self.stage {
            (self.stage, self.last, self.revision) = (Stage::Written(record), Some(record), revision);
        }
    }

    /// The answer to [`Step::Watch`] or [`Step::Insert`]. If the job `is_unfinished`, its end will be reported.
    pub fn handle_job(&mut self, job: JobId, is_unfinished: bool) {
        self.unwatched = None;
        if is_unfinished && !self.running.contains(&job) {
            self.running.push(job);
        }
        if let Stage::Written(record @ ScheduleRecord { owed: true, .. }) = self.stage {
            self.stage = Stage::Writing(ScheduleRecord { owed: false, job: Some(job), ..record });
        }
    }

    pub fn handle_finished(&mut self, job: JobId, now: SystemTime) {
        self.running.retain(|&other| other != job);
        self.planner.handle_finished(now);
    }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, UNIX_EPOCH};

    use super::*;
    use crate::mesh::leadership::Schedule;

    type Register = Option<(Revision, ScheduleRecord)>;

    fn at(second: u64) -> SystemTime {
        UNIX_EPOCH + Duration::from_secs(second)
    }

    fn leader(epoch: u64, catch_up: bool) -> Slots {
        let schedule = Schedule::every(Duration::from_secs(10)).unwrap().catch_up(catch_up).overlap(catch_up);
        let mut slots = Slots::new(Planner::new(schedule, at(0)));
        slots.restart(Epoch(epoch));
        slots
    }

    /// What a leader does at that second, in at most so many steps. A slot's job has the slot's second as its id.
    fn turn(slots: &mut Slots, register: &mut Register, second: u64, steps: usize) -> String {
        let mut said = Vec::new();
        for _ in 0..steps {
            said.push(match slots.poll_step(at(second)) {
                Step::Read => {
                    slots.handle_read(*register, at(second));
                    "reads".to_owned()
                }
                Step::Write { after, .. } if after != register.map_or(0, |(revision, _)| revision) => {
                    return [said, vec!["is refused".to_owned()]].concat().join(", ");
                }
                Step::Write { record, after } => {
                    *register = Some((after + 1, record));
                    slots.handle_written(after + 1);
                    if record.owed { "owes" } else { "writes" }.to_owned()
                }
                Step::Watch(job) => {
                    slots.handle_job(job, true);
                    format!("watches {job}")
                }
                Step::Insert { time, round } => {
                    let job = JobId(time.duration_since(UNIX_EPOCH).unwrap().as_secs());
                    slots.handle_job(job, true);
                    format!("inserts {job}{}", if round.is_some() { " anew" } else { "" })
                }
                Step::Sleep { .. } => break,
            });
        }
        said.join(", ")
    }

    #[test]
    fn a_successor_pays_the_slot_that_is_owed_and_its_predecessor_can_claim_no_other() {
        let (mut a, mut b, register) = (leader(1, true), leader(2, true), &mut None);
        assert_eq!(turn(&mut a, register, 3, 9), "reads, writes");
        assert_eq!(turn(&mut a, register, 10, 1), "owes");
        assert_eq!(turn(&mut b, register, 21, 9), "reads, owes, inserts 10, writes, owes, inserts 20, writes");
        assert_eq!(turn(&mut a, register, 30, 9), "inserts 10, is refused");
    }

    #[test]
    fn a_successor_waits_for_the_unfinished_job_and_skips_what_was_missed() {
        let (mut a, mut b, register) = (leader(1, false), leader(2, false), &mut None);
        turn(&mut a, register, 3, 9);
        assert_eq!(turn(&mut a, register, 10, 9), "owes, inserts 10, writes");
        assert_eq!(turn(&mut b, register, 25, 9), "reads, writes, watches 10");
        b.handle_finished(JobId(10), at(35));
        assert_eq!(turn(&mut b, register, 40, 9), "owes, inserts 40, writes");
        assert!(b.has_skipped);
    }

    #[test]
    fn a_store_that_has_gone_back_repeats_no_slot() {
        let (mut a, register) = (leader(1, true), &mut None);
        turn(&mut a, register, 3, 9);
        let mut old = *register;
        turn(&mut a, register, 20, 9);
        a.restart(Epoch(1));
        assert_eq!(turn(&mut a, &mut old, 30, 9), "reads, writes, owes, inserts 30, writes");
    }

    #[test]
    fn a_slot_that_comes_again_after_a_step_of_the_clock_is_another_job() {
        let (mut a, register) = (leader(1, true), &mut None);
        turn(&mut a, register, 9000, 9);
        turn(&mut a, register, 1805, 9);
        assert_eq!(turn(&mut a, register, 1810, 9), "owes, inserts 1810 anew, writes");
    }
}
