//! The reports that wait for an earlier job's.

use std::collections::BTreeMap;

use super::console::Report;
use super::spool::Spool;

/// Past this, the output that waits goes to the temporary file.
const MAX_MEMORY: usize = 8 << 20;
/// Past this, no job starts until the slow one has ended. A job that wrote nothing does not count.
const MAX_REPORTS: usize = 100_000;

#[derive(Default)]
pub struct Order {
    /// By the job's number.
    waiting: BTreeMap<u64, Box<Report>>,
    memory: usize,
}

impl Order {
    pub fn has_room(&self) -> bool {
        self.waiting.len() < MAX_REPORTS && self.memory < 2 * MAX_MEMORY
    }

    pub fn add(&mut self, job: u64, mut report: Report) -> anyhow::Result<()> {
        if self.memory + memory_of(&report) > MAX_MEMORY {
            report.spools.iter_mut().try_for_each(Spool::evict)?;
        }
        self.memory += memory_of(&report);
        self.waiting.insert(job, Box::new(report));
        Ok(())
    }

    /// The first report, if its job's number is below `end`.
    pub fn take_before(&mut self, end: u64) -> Option<(u64, Report)> {
        let (job, report) = self.waiting.first_entry().filter(|entry| *entry.key() < end)?.remove_entry();
        self.memory -= memory_of(&report);
        Some((job, *report))
    }
}

fn memory_of(report: &Report) -> usize {
    report.spools.iter().map(Spool::memory).sum::<usize>() + report.failure.as_ref().map_or(0, String::capacity)
}
