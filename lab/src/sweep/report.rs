//! What a sweep measured.

use std::io::{self, Write};

use serde::Serialize;

/// What a sweep measured.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The kind of the networks.
    pub family: String,
    /// The seed of each row's first run.
    pub seed: u64,
    /// By algorithm, then order of ids, then rising size.
    pub rows: Vec<Row>,
}

/// One algorithm, at one size, with one placing of the ids. Messages are its own, without announcements.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Row {
    /// The algorithm's name.
    pub algorithm: String,
    /// `random`, `ascending`, `descending`, `worst` or `every`.
    pub order: String,
    /// N.
    pub nodes: u64,
    /// E.
    pub links: u64,
    /// The number of elections behind the row.
    pub runs: u64,
    /// The fewest messages in a run.
    pub min_messages: u64,
    /// The mean messages in a run.
    pub mean_messages: f64,
    /// The most messages in a run.
    pub max_messages: u64,
    /// The declared bound on messages. Where it differs between the runs' networks, the largest.
    pub bound: Option<u64>,
    /// The number of runs that broke their bound on messages or on time.
    pub runs_over_bound: u64,
    /// For an algorithm on a one-way ring, N·H_N: its mean over all orders of the ids cannot be lower. That holds only if
    /// all start and none knows its neighbours or the ring's size.
    pub lower_bound: Option<f64>,
    /// E + N log₂ N: how the worst case must grow, up to a constant factor, if nodes do not know the network.
    pub lower_bound_shape: f64,
    /// The mean time until the last message arrives, in units of the longest link delay.
    pub mean_time: f64,
    /// The longest such time.
    pub max_time: f64,
    /// The declared bound on that time. Where it differs between the runs' networks, the largest.
    pub time_bound: Option<u64>,
    /// k.
    pub initiators: u64,
    /// The size of the largest message in any run.
    pub largest_message_bytes: u64,
    /// Whether the algorithm knows its neighbours' ids, so that neither lower bound holds for it.
    pub knows_neighbours: bool,
}

impl Report {
    /// Writes the rows as CSV, under a header of their fields' names.
    pub fn write_csv(&self, out: impl Write) -> io::Result<()> {
        let mut writer = csv::Writer::from_writer(out);
        for row in &self.rows {
            writer.serialize(Row { algorithm: as_text(&row.algorithm), ..row.clone() })?;
        }
        writer.flush()
    }
}

/// A spreadsheet would run some names as formulas. After an apostrophe it shows them as text.
pub(super) fn as_text(name: &str) -> String {
    let is_formula = name.trim_start().starts_with(['=', '+', '-', '@']);
    format!("{}{name}", if is_formula { "'" } else { "" })
}
