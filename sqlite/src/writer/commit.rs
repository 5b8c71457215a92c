//! One write transaction. Nothing outside the file changes until it has committed, so a failed one can be repeated.

use std::mem::take;
use std::time::{Duration, Instant, SystemTime};

use rootmesh_core::store::{End, Held, History, Hold, NewJob, Outcome, Revision, Watched, time_left};
use rootmesh_core::{Error, JobError, JobId};

use super::company::log_deaths;
use super::state::{Chores, Writer};
use crate::error::SqliteError;
use crate::file;
use crate::tables::members::{self, Enrolled};
use crate::tables::{Admission, Counts, Edit, Fallen, holds, look_at, rank_of, registers};

/// These bound the time for which one commit holds the lock.
const MOST_INSERTS: usize = 4096;
const MOST_INSERTED_BYTES: usize = 16 << 20;
const LEAST_PRUNED: usize = 512;

/// What a transaction has done. The lists that answer the writer's work are in its order.
#[derive(Default)]
struct Done {
    ended_elsewhere: Vec<(JobId, Outcome)>,
    /// Whether each end gave its job the outcome.
    ends: Vec<bool>,
    withdrawals: Vec<Result<bool, Error>>,
    inserts: Vec<Admission>,
    swaps: Vec<Option<Revision>>,
    claimed: Vec<Held>,
    unreadable: Vec<(JobId, Outcome)>,
    fallen: Vec<Fallen>,
    dead: Vec<Enrolled>,
    has_more_to_prune: bool,
    next_due: Option<SystemTime>,
}

/// What the next commit can expect.
pub(super) struct Sequel {
    /// Inserts and ends.
    pub jobs: usize,
    /// The time that this one took to reach the disk.
    pub cost: Duration,
}

impl Writer {
    pub(super) fn commit(&mut self) -> Result<Sequel, SqliteError> {
        // SQLite would go on writing to a file that nobody can find again.
        if !self.work.inserts.is_empty() {
            self.location.bytes()?;
        }
        self.run_statement("BEGIN IMMEDIATE")?;
        let now = SystemTime::now();
        let written = self.show_presence().and_then(|()| self.write(now).map_err(|error| self.location.error(error)));
        let start = Instant::now();
        match written.and_then(|written| self.run_statement("COMMIT").map(|()| written)) {
            Ok((done, counts)) => {
                let told = self.work.ends.iter().filter(|(id, _)| self.watches.contains_key(id)).count();
                let held =
                    done.inserts.iter().filter(|job| matches!(job, Admission::New { is_held: true, .. })).count();
                let quick = self.counter.reserve.quick_among(held + done.claimed.len());
                let sequel = Sequel { jobs: self.counter.jobs() + told + quick, cost: start.elapsed() };
                self.counts = counts;
                self.announce(done, now);
                Ok(sequel)
            }
            Err(error) => {
                // SQLite has rolled back by itself after some errors.
                let _ = self.run_statement("ROLLBACK");
                Err(error)
            }
        }
    }

    fn run_statement(&self, sql: &str) -> Result<(), SqliteError> {
        let done = self.db.prepare_cached(sql).and_then(|mut statement| statement.execute([]));
        done.map(drop).map_err(|error| self.location.error(error))
    }

    fn show_presence(&mut self) -> Result<(), SqliteError> {
        if !self.chores.tidy || self.company.presence.is_shown() {
            return Ok(());
        }
        self.company.presence.show(&self.location).map_err(|cause| SqliteError::cannot_open(&self.location.path, cause))
    }

    fn write(&self, now: SystemTime) -> rusqlite::Result<(Done, Counts)> {
        let (db, me, work) = (&self.db, self.company.number, &self.work);
        self.read_pauses()?;
        let mut edit = Edit::new(db, now, self.host.settings().keep_keys)?;
        let mut done = Done { ended_elsewhere: self.ended_elsewhere(&edit.counts)?, ..Done::default() };
        if self.chores.tidy {
            done.dead = self.company.bury(db, &self.location)?;
            file::sweep(&self.location);
        }
        if self.chores.tidy || self.chores.probe {
            members::enrol(db, Some(me), &self.company.me, self.company.syncs)?;
        }
        for (id, end) in &work.ends {
            done.ends.push(match end {
                End::Done(outcome, history) => edit.finish(*id, outcome, Some(history))?,
                End::Retry(due, history) => holds::put_off(db, *id, me, *due, history).map(|()| false)?,
                End::HandBack => holds::hand_back(db, *id, me).map(|()| false)?,
                End::Forget => false,
            });
        }
        for (id, _) in &work.begins {
            holds::begin(db, *id, me)?;
        }
        for (id, outcome, _) in &work.withdrawals {
            let has_ended_it = edit.finish(*id, outcome, None)?;
            done.withdrawals.push(if has_ended_it { Ok(true) } else { look_at(db, *id)?.map(|_| false) });
        }
        for (register, after, value, _) in &work.swaps {
            done.swaps.push(registers::swap(db, register, *after, value)?);
        }
        done.next_due = holds::promote(db, now)?;
        self.insert_and_claim(&mut edit, &mut done)?;
        if let Some(retention) =
            self.retention().filter(|retention| self.chores.prune || retention.is_exceeded(&edit.counts))
        {
            done.has_more_to_prune = edit.prune(&retention, LEAST_PRUNED + 2 * work.ends.len())?;
        }
        done.fallen = take(&mut edit.fallen);
        Ok((done, edit.close()?))
    }

    fn insert_and_claim(&self, edit: &mut Edit, done: &mut Done) -> rusqlite::Result<()> {
        let (handlers, me, mut budget) = (self.host.handlers(), self.company.number, self.counter.reserve.budget());
        for id in take(&mut budget.awaited) {
            if holds::is_waiting(edit.db, id)? {
                self.claim(edit, id, done)?;
            }
        }
        let mut bytes = 0;
        let is_light = |job: &&NewJob| {
            bytes += job.payload.len();
            bytes - job.payload.len() < MOST_INSERTED_BYTES
        };
        let jobs: Vec<&NewJob> =
            self.work.inserts.iter().map(|(job, _)| job).take(MOST_INSERTS).take_while(is_light).collect();
        let mut candidates = budget.candidates(edit.db, handlers)?;
        // Unless another job should start first, a new one is inserted as held.
        let is_in_turn = candidates.is_empty() && jobs.is_sorted_by_key(|job| rank_of(&job.options));
        for job in jobs {
            let (rank, place) = (rank_of(&job.options), handlers.binary_search(&job.handler).ok());
            let holds_it = place.filter(|&place| is_in_turn && job.failure.is_none() && budget.allows(rank, place));
            let admission = edit.admit(job, || holds_it.map(|_| me))?;
            let admission = edit.remark(job, admission)?;
            match (&admission, place) {
                (Admission::New { is_held: true, .. }, Some(place)) => budget.spend(rank, place, job.payload.len()),
                (Admission::New { .. }, _) if job.options.delay.is_some_and(|delay| !delay.is_zero()) => {
                    done.next_due = holds::next_due(edit.db)?;
                }
                (Admission::New { id, .. }, Some(place)) => candidates.push((rank, *id, place)),
                (Admission::Step(step), _) => {
                    done.next_due = holds::next_due(edit.db)?;
                    let is_ready = holds::is_waiting(edit.db, step.id)?;
                    candidates.extend(place.filter(|_| is_ready).map(|place| (rank, step.id, place)));
                }
                _ => {}
            }
            done.inserts.push(admission);
        }
        candidates.sort_unstable();
        for (rank, id, place) in candidates {
            if budget.allows(rank, place) {
                budget.spend(rank, place, self.claim(edit, id, done)?);
            }
        }
        Ok(())
    }

    /// Returns the size of its payload. A job that cannot be read fails, so that it holds up no other.
    fn claim(&self, edit: &mut Edit, id: JobId, done: &mut Done) -> rusqlite::Result<usize> {
        match holds::claim(edit.db, id, self.company.number)? {
            Ok(job) => {
                let bytes = job.payload.len();
                done.claimed.push(job);
                Ok(bytes)
            }
            Err(cause) => {
                let outcome =
                    Err(JobError::failed(format!("its row in {:?} cannot be read: {cause}", self.location.path)));
                edit.finish(id, &outcome, None)?;
                done.unreadable.push((id, outcome));
                Ok(0)
            }
        }
    }

    /// In the order of the writes, so that an outcome reaches exactly the watches that began before it.
    fn announce(&mut self, done: Done, now: SystemTime) {
        let has_inserted = done.inserts.iter().any(|admission| !matches!(admission, Admission::Known(_)));
        self.health.handle_commit(has_inserted || self.chores.probe);
        self.chores = Chores { prune: done.has_more_to_prune, claim: !done.unreadable.is_empty(), ..Chores::default() };
        self.next_due = done.next_due;
        self.publish();
        let (counter, mut claimed) = (self.counter(), done.claimed);
        counter.reserve.stock(|| {
            done.ended_elsewhere.into_iter().for_each(|(id, outcome)| self.handle_withdrawn(id, outcome));
            for ((id, end), is_first) in take(&mut self.work.ends).into_iter().zip(done.ends) {
                if let (End::Done(outcome, _), true) = (end, is_first) {
                    self.tell_watchers(id, outcome);
                }
            }
            for ((id, outcome, reply), answer) in take(&mut self.work.withdrawals).into_iter().zip(done.withdrawals) {
                if answer == Ok(true) {
                    self.handle_withdrawn(id, outcome);
                }
                reply.send(answer);
            }
            for admission in done.inserts {
                claimed.extend(self.announce_insert(admission, now));
            }
            claimed
        });
        for (id, outcome) in done.unreadable {
            counter.status.lock().set_aside += 1;
            self.tell_watchers(id, outcome);
        }
        for (id, cause) in done.fallen {
            if self.watches.contains_key(&id) {
                self.tell_watchers(id, Outcome::clone(&cause));
            }
        }
        self.work.begins.drain(..).for_each(|(_, reply)| reply.send(Ok(())));
        self.work.swaps.drain(..).zip(done.swaps).for_each(|((.., reply), revision)| reply.send(Ok(revision)));
        if !done.dead.is_empty() {
            log_deaths(&done.dead, &self.location);
            self.host.handle_vacancy();
        }
    }

    /// Answers the first insert that waits, and returns its job if this member holds it.
    fn announce_insert(&mut self, admission: Admission, accepted: SystemTime) -> Option<Held> {
        let (NewJob { uid, handler, payload, options, slot, token, .. }, reply) = self.work.inserts.pop_front()?;
        let (id, is_held) = match admission {
            Admission::New { id, is_held } => (id, is_held),
            Admission::Step(step) => {
                self.reply_and_watch(Ok(step), reply);
                return None;
            }
            Admission::Known(job) => {
                self.reply_and_watch(job, reply);
                return None;
            }
        };
        let time_left = time_left(&options, accepted);
        self.reply_and_watch(Ok(Watched { id, handler: handler.clone(), token, outcome: None, time_left }), reply);
        let (hold, slot, history) = (Hold(id.0), slot.map(|slot| (slot.time, slot.epoch)), History::default());
        is_held.then_some(Held { hold, id, uid, handler, payload, options, slot, accepted, history, deaths: 0 })
    }

    /// Ends and beginnings stay, to be written later.
    pub(super) fn refuse_requests(&mut self, error: &SqliteError) {
        self.refuse_inserts(error);
        let error = Error::from(error.clone());
        self.work.withdrawals.drain(..).for_each(|(.., reply)| reply.send(Err(error.clone())));
        self.work.swaps.drain(..).for_each(|(.., reply)| reply.send(Err(error.clone())));
    }

    pub(super) fn refuse_inserts(&mut self, error: &SqliteError) {
        self.work.inserts.drain(..).for_each(|(_, reply)| reply.send(Err(error.clone().into())));
    }
}
