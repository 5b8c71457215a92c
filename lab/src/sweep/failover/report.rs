//! What a sweep with faults found.

use std::io::{self, Write};

use serde::Serialize;

use crate::sweep::report::as_text;

/// What a sweep with faults found.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FailoverReport {
    /// The kind of the networks.
    pub family: String,
    /// The seed of each row's first run.
    pub seed: u64,
    /// By algorithm, then order of ids, then rising size.
    pub rows: Vec<FailoverRow>,
}

/// One algorithm, at one size, with one placing of the ids. A failover lasts from the moment at which no live processor
/// leads any more to that at which one does again.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FailoverRow {
    /// The algorithm's name.
    pub algorithm: String,
    /// `random`, `ascending`, `descending` or `worst`.
    pub order: String,
    /// The networks' generator, such as `complete:5`.
    pub topology: String,
    /// N.
    pub nodes: u64,
    /// The number of runs behind the row.
    pub runs: u64,
    /// The seed of each run that failed.
    pub failed_seeds: Vec<u64>,
    /// The first failure of each kind.
    pub failures: Vec<Failure>,
    /// How often a lost leader was replaced, in right and wrong runs alike.
    pub failovers: u64,
    /// How often a run ended before its lost leader was replaced.
    pub unreplaced: u64,
    /// The mean length of the failovers, if there were any.
    pub mean_ticks: Option<f64>,
    /// The time within which half of the lost leaders were replaced, if so many were.
    pub median_ticks: Option<u64>,
    /// The same for 99 in 100.
    pub p99_ticks: Option<u64>,
    /// Each length that a failover had, rising, and how often.
    pub distribution: Vec<(u64, u64)>,
}

/// A run that went wrong.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Failure {
    /// The seed that repeats it.
    pub seed: u64,
    /// What was wrong.
    pub cause: String,
}

impl FailoverRow {
    /// How often a leader was lost.
    pub(super) fn losses(&self) -> u64 {
        self.failovers + self.unreplaced
    }

    /// Each length, with how many failovers took no longer.
    pub(super) fn cumulative(&self) -> impl Iterator<Item = (u64, u64)> {
        self.distribution.iter().scan(0, |sum, &(ticks, count)| {
            *sum += count;
            Some((ticks, *sum))
        })
    }

    pub(super) fn percentile(&self, percent: u64) -> Option<u64> {
        self.cumulative().find(|&(_, within)| 100 * within >= percent * self.losses()).map(|(ticks, _)| ticks)
    }
}

impl FailoverReport {
    /// Writes the distributions as CSV: for each row and length in `ticks`, the `failovers` that took so long, and the
    /// `share` of the lost leaders that had been replaced by then.
    pub fn write_csv(&self, out: impl Write) -> io::Result<()> {
        let mut writer = csv::Writer::from_writer(out);
        writer.write_record(["algorithm", "order", "nodes", "ticks", "failovers", "share"])?;
        for row in &self.rows {
            for (&(ticks, count), (_, within)) in row.distribution.iter().zip(row.cumulative()) {
                let share = within as f64 / row.losses() as f64;
                writer.serialize((as_text(&row.algorithm), &row.order, row.nodes, ticks, count, share))?;
            }
        }
        writer.flush()
    }
}
