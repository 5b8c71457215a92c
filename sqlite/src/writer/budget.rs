//! How many jobs one commit may claim, and which.

use rootmesh_core::JobId;
use rusqlite::Connection;

use crate::tables::holds;

/// The payloads that one commit claims beyond the host's room.
const AHEAD_BYTES: usize = 4 << 20;

#[derive(Default)]
pub(super) struct Budget {
    /// For a job of each rank. Reserved jobs count only against those that they would start before.
    pub by_rank: [usize; 3],
    pub by_handler: Vec<usize>,
    /// How many the host could start now, whatever their size.
    pub room: usize,
    pub bytes: usize,
    pub awaited: Vec<JobId>,
}

/// A waiting job's rank, its id and the place of its handler, which sort in the order of starting.
pub(super) type Candidate = (u8, JobId, usize);

impl Budget {
    pub fn allows(&self, rank: u8, handler: usize) -> bool {
        let is_light = self.room > 0 || self.bytes < AHEAD_BYTES;
        is_light && self.by_handler[handler] > 0 && self.by_rank[usize::from(rank).min(2)] > 0
    }

    pub fn spend(&mut self, rank: u8, handler: usize, bytes: usize) {
        self.by_rank.iter_mut().skip(rank.into()).for_each(|left| *left = left.saturating_sub(1));
        self.by_handler[handler] = self.by_handler[handler].saturating_sub(1);
        self.room = self.room.saturating_sub(1);
        self.bytes += bytes;
    }

    /// The first waiting jobs of each handler that has room.
    pub fn candidates(&self, db: &Connection, handlers: &[String]) -> rusqlite::Result<Vec<Candidate>> {
        let mut candidates = Vec::new();
        if self.by_rank[0] > 0 && holds::has_waiting(db)? {
            for (place, handler) in handlers.iter().enumerate().filter(|(place, _)| self.by_handler[*place] > 0) {
                let waiting = holds::waiting(db, handler, self.by_handler[place].min(self.by_rank[0]))?;
                candidates.extend(waiting.into_iter().map(|(rank, id)| (rank, id, place)));
            }
        }
        candidates.sort_unstable();
        Ok(candidates)
    }

    /// Whether a commit would claim anything.
    pub fn has_use(&self, db: &Connection, handlers: &[String]) -> rusqlite::Result<bool> {
        let has_next = self.candidates(db, handlers)?.first().is_some_and(|&(rank, _, place)| self.allows(rank, place));
        self.awaited.iter().try_fold(has_next, |has_use, &id| Ok(has_use || holds::is_waiting(db, id)?))
    }
}
