//! This member and the others: joining, finding the dead, and leaving.

use rootmesh_core::store::Member;
use rusqlite::Connection;

use crate::file::{self, Location, Presence};
use crate::tables::members::{self, Enrolled};

pub(super) struct Company {
    pub presence: Presence,
    /// What the rows of its jobs name as their holder.
    pub number: i64,
    pub me: Member,
    pub syncs: bool,
    /// As last read, with this one.
    pub members: Vec<Enrolled>,
    /// Whether the host has tables of its own in the file.
    pub has_host: bool,
}

impl Company {
    pub fn is_alone(&self) -> bool {
        self.members.iter().all(|other| other.number == self.number)
    }

    /// Reads the members again, and returns whether one has gone.
    pub fn refresh(&mut self, db: &Connection) -> rusqlite::Result<bool> {
        let before = std::mem::replace(&mut self.members, members::all(db)?);
        Ok(before.iter().any(|old| self.members.iter().all(|new| new.number != old.number)))
    }

    /// Whether a member has died, or this one's row is out of date.
    pub fn needs_tidying(&self, location: &Location) -> bool {
        let is_mine = |row: &Enrolled| row.number == self.number && row.member.workers == self.me.workers;
        !self.members.iter().any(is_mine) || self.members.iter().any(|row| file::has_died(location, &row.member.id))
    }

    /// Removes the dead, whose jobs then wait again, and returns them. Call it in a write transaction.
    pub fn bury(&self, db: &Connection, location: &Location) -> rusqlite::Result<Vec<Enrolled>> {
        let mut dead = members::all(db)?;
        dead.retain(|row| file::has_died(location, &row.member.id));
        for row in &mut dead {
            row.member.jobs = members::remove(db, row.number, true)?;
        }
        Ok(dead)
    }
}

pub(super) fn log_deaths(dead: &[Enrolled], location: &Location) {
    for Member { id, jobs, .. } in dead.iter().map(|row| &row.member) {
        log::warn!("the member {id} of {:?} has died; {jobs} of its jobs will run again", location.path);
    }
}
