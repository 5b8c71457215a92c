//! What the tables hold, and each change to them. `file/schema.sql` describes the columns.

mod admission;
mod columns;
mod counts;
mod endings;
pub(crate) mod holds;
pub(crate) mod listing;
pub(crate) mod members;
mod pruning;
pub(crate) mod registers;
mod remarks;
mod steps;

pub(crate) use admission::{Admission, look_at};
pub(crate) use columns::{LARGEST_BLOB, rank_of};
pub(crate) use counts::Counts;
pub(crate) use endings::{ended_since, outcome_of};
pub(crate) use pruning::Retention;
pub(crate) use steps::Fallen;

use std::time::{Duration, SystemTime};

use rusqlite::Connection;

/// The changes of one write transaction, with the counts that they move.
pub(crate) struct Edit<'a> {
    pub db: &'a Connection,
    pub now: SystemTime,
    pub counts: Counts,
    pub fallen: Vec<Fallen>,
    keep_keys: Duration,
    before: Counts,
}

impl<'a> Edit<'a> {
    pub fn new(db: &'a Connection, now: SystemTime, keep_keys: Duration) -> rusqlite::Result<Edit<'a>> {
        let counts = Counts::load(db)?;
        Ok(Edit { db, now, keep_keys, before: counts.clone(), counts, fallen: Vec::new() })
    }

    /// Call it before the commit.
    pub fn close(self) -> rusqlite::Result<Counts> {
        self.counts.save(self.db, &self.before).map(|()| self.counts)
    }
}
