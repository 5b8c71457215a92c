//! Reads what other connections have done, and answers what needs no write. No lock holds this up.

use std::collections::HashSet;
use std::mem::take;

use rootmesh_core::store::{Outcome, Register};
use rootmesh_core::{JobError, JobId};

use super::state::Writer;
use crate::tables::{Counts, ended_since, holds, look_at, outcome_of, registers};

impl Writer {
    /// Whether another connection has committed since the last call.
    pub(super) fn has_news(&mut self) -> rusqlite::Result<bool> {
        let version = self.db.prepare_cached("PRAGMA data_version")?.query_row([], |row| row.get(0))?;
        Ok(std::mem::replace(&mut self.version, version) != version)
    }

    pub(super) fn read_news(&mut self) -> rusqlite::Result<()> {
        let snapshot = self.db.unchecked_transaction()?;
        let counts = Counts::load(&snapshot)?;
        let ended = self.ended_elsewhere(&counts)?;
        self.read_pauses()?;
        let next_due = holds::next_due(&snapshot)?;
        let claim = self.counter.reserve.budget().has_use(&snapshot, self.host.handlers())?;
        drop(snapshot);
        (self.counts, self.next_due, self.chores.claim) = (counts, next_due, claim);
        self.publish();
        let counter = self.counter();
        counter.reserve.stock(|| {
            ended.into_iter().for_each(|(id, outcome)| self.handle_withdrawn(id, outcome));
            Vec::new()
        });
        Ok(())
    }

    /// In the transaction that claims, so that no job is claimed after its handler's pause has been committed.
    pub(super) fn read_pauses(&self) -> rusqlite::Result<()> {
        registers::read(&self.db, &Register::Pauses)?
            .into_iter()
            .for_each(|(_, value)| self.host.handle_pauses(&value));
        Ok(())
    }

    /// The jobs that this member watches or holds, and that have ended since its last transaction.
    pub(super) fn ended_elsewhere(&self, counts: &Counts) -> rusqlite::Result<Vec<(JobId, Outcome)>> {
        let endings = (counts.last_ending - self.counts.last_ending) as usize;
        if endings == 0 {
            return Ok(Vec::new());
        }
        let held: HashSet<JobId> = self.counter.reserve.ids().into_iter().collect();
        // Read whichever is shorter, the endings or our own jobs. The endings will not do if one has been pruned.
        let ended = (endings < held.len() + self.watches.len()).then(|| ended_since(&self.db, self.counts.last_ending));
        let ids: HashSet<JobId> = match ended.transpose()?.filter(|ended| ended.len() == endings) {
            Some(ended) => ended.into_iter().filter(|id| held.contains(id) || self.watches.contains_key(id)).collect(),
            None => self.watches.keys().copied().chain(held).collect(),
        };
        ids.into_iter()
            .filter_map(|id| outcome_of(&self.db, id).map(|outcome| Some(id).zip(outcome)).transpose())
            .collect()
    }

    /// For a job that has got its outcome from anywhere but this member's workers.
    pub(super) fn handle_withdrawn(&mut self, id: JobId, outcome: Outcome) {
        self.counter.reserve.withdraw(id);
        self.tell_watchers(id, outcome);
    }

    pub(super) fn answer_reads(&mut self) {
        for (id, reply) in take(&mut self.work.watches) {
            let job = look_at(&self.db, id).unwrap_or_else(|error| Err(self.location.error(error).into()));
            self.reply_and_watch(job, reply);
        }
        for (register, reply) in take(&mut self.work.reads) {
            reply.send(registers::read(&self.db, &register).map_err(|error| self.location.error(error).into()));
        }
    }

    /// No outcome can be stored any more, so no ticket should wait for one.
    pub(super) fn end_watches(&mut self) {
        take(&mut self.watches).into_keys().for_each(|id| self.host.handle_finished(id, Err(JobError::Kept)));
    }

    pub(super) fn drop_watches(&mut self) {
        for id in self.work.unwatches.drain(..) {
            match self.watches.get_mut(&id) {
                Some(count) if *count > 1 => *count -= 1,
                _ => drop(self.watches.remove(&id)),
            }
        }
    }
}
