//! What `rootmesh sweep` prints of a sweep with faults.

use std::io;

use rootmesh_lab::sweep::{FailoverReport, FailoverRow, Failure};

use super::Arguments;
use crate::exit::Exit;
use crate::output::{self, say};
use crate::topology::Weights;
use crate::typing::quoted;

/// Of more failed seeds in a row than this, the rest are in the JSON alone.
const MOST_SEEDS: usize = 20;

pub fn print(report: &FailoverReport) -> io::Result<()> {
    let titles = [
        "ALGORITHM",
        "ORDER",
        "NODES",
        "RUNS",
        "FAILED",
        "FAILOVERS",
        "UNREPLACED",
        "LEAST",
        "MEDIAN",
        "MEAN",
        "P99",
        "MOST",
    ];
    let ticks = |ticks: Option<u64>| ticks.map_or("-".to_owned(), |ticks| ticks.to_string());
    let mut rows = vec![titles.map(String::from)];
    rows.extend(report.rows.iter().map(|row| {
        [
            row.algorithm.clone(),
            row.order.clone(),
            row.nodes.to_string(),
            row.runs.to_string(),
            row.failed_seeds.len().to_string(),
            row.failovers.to_string(),
            row.unreplaced.to_string(),
            ticks(row.distribution.first().map(|&(ticks, _)| ticks)),
            ticks(row.median_ticks),
            ticks(row.mean_ticks.map(|mean| mean.round() as u64)),
            ticks(row.p99_ticks),
            ticks(row.distribution.last().map(|&(ticks, _)| ticks)),
        ]
    }));
    output::table(&rows)
}

/// Gives the seeds that failed, and how to repeat the first of each kind.
pub fn judge(arguments: &Arguments, report: &FailoverReport) -> anyhow::Result<Exit> {
    let mut exit = Exit::Success;
    for row in report.rows.iter().filter(|row| !row.failed_seeds.is_empty()) {
        let FailoverRow { algorithm, topology, runs, failed_seeds, .. } = row;
        let (failed, shown) = (failed_seeds.len(), failed_seeds.iter().take(MOST_SEEDS));
        let seeds = Vec::from_iter(shown.map(u64::to_string)).join(", ");
        let more = if failed > MOST_SEEDS { " and more, which --json lists" } else { "" };
        let plural = if failed == 1 { "" } else { "s" };
        say(format_args!(
            "error: {algorithm} failed in {failed} of {runs} runs on {topology}, with the seed{plural} {seeds}{more}"
        ));
        for Failure { seed, cause, .. } in &row.failures {
            say(format_args!("  seed {seed}: {cause}\n    {}", command(arguments, row, *seed)?));
        }
        exit = Exit::Failed;
    }
    Ok(exit)
}

/// The command that repeats one run.
fn command(arguments: &Arguments, row: &FailoverRow, seed: u64) -> anyhow::Result<String> {
    let mut command = format!("rootmesh elect {} --topology {} --seed {seed}", quoted(&row.algorithm), row.topology);
    if row.order != "random" {
        command += &format!(" --order {}", row.order);
    }
    if arguments.weights == Weights::Random {
        command += " --weights random";
    }
    if arguments.delays == "unit" {
        command += " --delays unit";
    }
    if let Some(ids) = arguments.initiators()? {
        command += &format!(" --initiators {}", Vec::from_iter(ids.iter().map(u64::to_string)).join(","));
    }
    Ok(command + &arguments.faults.flags())
}
