//! The meshes that are attached to the file, or died while they were.

use rootmesh_core::store::Member;
use rusqlite::Connection;

use super::columns::{json, json_at};
use super::holds;

pub struct Enrolled {
    pub number: i64,
    pub syncs: bool,
    pub member: Member,
}

/// By id.
pub fn all(db: &Connection) -> rusqlite::Result<Vec<Enrolled>> {
    let sql = "SELECT number, syncs, id, handlers, workers, (SELECT count(*) FROM rootmesh_jobs WHERE state = 2 AND holder = number)
               FROM rootmesh_members ORDER BY id";
    let mut query = db.prepare_cached(sql)?;
    let members = query.query_map([], |row| {
        let (workers, jobs) = (row.get::<_, u32>(4)? as usize, row.get::<_, u32>(5)? as usize);
        let member = Member { id: row.get(2)?, handlers: json_at(row, 3)?.unwrap_or_default(), workers, jobs };
        Ok(Enrolled { number: row.get(0)?, syncs: row.get(1)?, member })
    });
    members?.collect()
}

/// Adds a member or brings its row up to date, and returns its number. One that has had a number keeps it.
pub fn enrol(db: &Connection, number: Option<i64>, member: &Member, syncs: bool) -> rusqlite::Result<i64> {
    let values = (number, &member.id, json(&member.handlers)?, member.workers as i64, syncs);
    db.prepare_cached("INSERT OR REPLACE INTO rootmesh_members VALUES (?, ?, ?, ?, ?)")?.insert(values)
}

/// Returns how many jobs it held, which now wait again.
pub fn remove(db: &Connection, number: i64, has_died: bool) -> rusqlite::Result<usize> {
    db.prepare_cached("DELETE FROM rootmesh_members WHERE number = ?")?.execute([number])?;
    holds::release_all(db, number, has_died)
}

/// Whether the file holds a host's tables too.
pub fn has_other_tables(db: &Connection) -> rusqlite::Result<bool> {
    db.prepare_cached("SELECT 1 FROM sqlite_schema WHERE name NOT GLOB 'rootmesh_*' AND name NOT GLOB 'sqlite_*'")?
        .exists([])
}
