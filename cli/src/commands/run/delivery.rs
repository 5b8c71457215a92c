//! Sees a job's output to its place, and the job into the log.
//!
//! A job is logged only once its output is safe: written, or held beside the log. So a crash at any moment may repeat a
//! job, but never loses output.

use std::sync::Arc;

use super::joblog::{Entry, Held, JobLog};
use super::output::{Capture, Console, Destination, Order, Report, Results, Spill};
use super::task::Task;

pub struct Delivery {
    pub console: Arc<Console>,
    pub spill: Arc<Spill>,
    pub results: Option<Results>,
    pub is_ordered: bool,
    pub is_by_line: bool,
    pub order: Order,
    pub log: Option<JobLog>,
    pub held: Option<Held>,
}

impl Delivery {
    /// Where the task's command is to write, or why it cannot.
    pub fn capture_for(&self, task: &Task, tag: Vec<u8>) -> Result<Capture, String> {
        let destination = match &self.results {
            Some(results) => Destination::Folder(results.folder_of(task)?),
            None if self.is_by_line && !self.is_ordered => Destination::Live(Arc::clone(&self.console)),
            None => Destination::Kept,
        };
        Ok(Capture::new(destination, task.number, tag, &self.spill))
    }

    /// Takes the report of a job that has ended. `is_first` says that every earlier one has too.
    pub fn deliver(
        &mut self,
        job: u64,
        mut report: Report,
        entry: Option<Entry<'_>>,
        is_first: bool,
    ) -> anyhow::Result<()> {
        if is_first || !self.is_ordered {
            self.release_before(job)?;
            self.console.write(&mut report)?;
        } else if report.failure.is_some() && self.console.has_bar() {
            self.console.write_errors(&mut report)?;
        }
        if !report.is_empty() {
            if let Some(held) = &mut self.held {
                held.add(job, &report.spools)?;
            }
            self.order.add(job, report)?;
        }
        self.log.as_mut().zip(entry).map_or(Ok(()), |(log, entry)| log.add(&entry))
    }

    /// Writes the reports that wait, up to that of the job `end`.
    pub fn release_before(&mut self, end: u64) -> anyhow::Result<()> {
        while let Some((job, mut report)) = self.order.take_before(end) {
            self.console.write(&mut report)?;
            if let Some(held) = &mut self.held {
                held.settle(job)?;
            }
        }
        Ok(())
    }
}
