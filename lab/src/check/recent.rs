//! The rows of a shared table that one thread has lately asked for. A depth-first search soon asks for most of them
//! again, and these stay in its own core's cache.

use super::table::{Table, hash};

const PLACES: usize = 4096;
const NONE: u32 = u32::MAX;

pub(super) struct Recent<const WIDTH: usize> {
    pub table: Table,
    /// Each row has one place, by its hash.
    rows: Vec<([u64; WIDTH], u32)>,
}

impl<const WIDTH: usize> Recent<WIDTH> {
    pub fn new(table: Table) -> Self {
        Recent { table, rows: vec![([0; WIDTH], NONE); PLACES] }
    }

    /// It is kept out of line, where it does not slow a search on one thread.
    #[inline(never)]
    pub fn number(&mut self, row: &[u64; WIDTH]) -> u32 {
        let hash = hash(row);
        let place = &mut self.rows[(hash >> 16) as usize % PLACES];
        if place.0 != *row || place.1 == NONE {
            *place = (*row, self.table.number_hashed(row, hash, 0).0);
        }
        place.1
    }
}
