//! The totals that would take a scan to count.

use std::collections::BTreeMap;

use rusqlite::Connection;

const TOTALS: [&str; 5] = ["last_id", "last_ending", "result_bytes", "failure_bytes", "steps"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Counts {
    pub last_id: i64,
    pub last_ending: i64,
    pub result_bytes: i64,
    pub failure_bytes: i64,
    /// Those that wait for their inputs. While there are none, an ending need not look for any.
    pub steps: i64,
    /// By handler. None is 0.
    pub unfinished: BTreeMap<String, u64>,
}

impl Counts {
    pub fn load(db: &Connection) -> rusqlite::Result<Counts> {
        let mut query = db.prepare_cached("SELECT name, handler, count FROM rootmesh_counts")?;
        let (mut rows, mut totals, mut unfinished) = (query.query([])?, [0; 5], BTreeMap::new());
        while let Some(row) = rows.next()? {
            let (name, count) = (row.get_ref(0)?.as_str()?, row.get(2)?);
            match TOTALS.iter().position(|&total| total == name) {
                Some(place) => totals[place] = count,
                None => drop(unfinished.insert(row.get(1)?, count as u64)),
            }
        }
        let [last_id, last_ending, result_bytes, failure_bytes, steps] = totals;
        Ok(Counts { last_id, last_ending, result_bytes, failure_bytes, steps, unfinished })
    }

    fn totals(&self) -> [i64; 5] {
        [self.last_id, self.last_ending, self.result_bytes, self.failure_bytes, self.steps]
    }

    pub(super) fn save(&self, db: &Connection, before: &Counts) -> rusqlite::Result<()> {
        let mut set = db.prepare_cached("INSERT OR REPLACE INTO rootmesh_counts VALUES (?, ?, ?)")?;
        for ((name, count), _) in
            TOTALS.into_iter().zip(self.totals()).zip(before.totals()).filter(|((_, a), b)| a != b)
        {
            set.execute((name, "", count))?;
        }
        for (handler, count) in
            self.unfinished.iter().filter(|(handler, count)| before.unfinished.get(*handler) != Some(count))
        {
            set.execute(("unfinished", handler, *count as i64))?;
        }
        for handler in before.unfinished.keys().filter(|handler| !self.unfinished.contains_key(*handler)) {
            db.prepare_cached("DELETE FROM rootmesh_counts WHERE name = 'unfinished' AND handler = ?")?
                .execute([handler])?;
        }
        Ok(())
    }

    pub(super) fn add_job(&mut self, handler: &str) {
        match self.unfinished.get_mut(handler) {
            Some(count) => *count += 1,
            None => drop(self.unfinished.insert(handler.to_owned(), 1)),
        }
    }

    pub(super) fn end_job(&mut self, handler: &str) {
        match self.unfinished.get_mut(handler) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(self.unfinished.remove(handler)),
        }
    }
}
