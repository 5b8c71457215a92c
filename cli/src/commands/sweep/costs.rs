//! What `rootmesh sweep` prints of a sweep without faults.

use std::io::{self, Write};

use rootmesh_lab::sweep::{Report, Row};

use crate::exit::Exit;
use crate::output::{self, say};

pub fn print(report: &Report) -> io::Result<()> {
    let titles = [
        "ALGORITHM",
        "ORDER",
        "NODES",
        "LINKS",
        "RUNS",
        "MEAN",
        "MOST",
        "BOUND",
        "N·H_N",
        "E+N·lgN",
        "TIME",
        "LONGEST",
        "AT MOST",
        "INITIATORS",
        "BYTES",
    ];
    let mut rows = vec![titles.map(String::from)];
    rows.extend(report.rows.iter().map(|row| {
        [
            row.algorithm.clone(),
            row.order.clone(),
            row.nodes.to_string(),
            row.links.to_string(),
            row.runs.to_string(),
            format!("{:.2}", row.mean_messages),
            row.max_messages.to_string(),
            row.bound.map_or("-".to_owned(), |bound| bound.to_string()),
            row.lower_bound.map_or("-".to_owned(), |bound| format!("{bound:.2}")),
            format!("{:.0}{}", row.lower_bound_shape, if row.knows_neighbours { "*" } else { "" }),
            format!("{:.1}", row.mean_time),
            format!("{:.1}", row.max_time),
            row.time_bound.map_or("-".to_owned(), |bound| bound.to_string()),
            row.initiators.to_string(),
            row.largest_message_bytes.to_string(),
        ]
    }));
    output::table(&rows)?;
    if report.rows.iter().any(|row| row.knows_neighbours) {
        writeln!(io::stdout(), "\n* The algorithm knows its neighbours' ids, so the lower bounds do not hold for it.")?;
    }
    Ok(())
}

/// Names each row that broke its bound.
pub fn judge(report: &Report) -> Exit {
    let mut exit = Exit::Success;
    for Row { algorithm, nodes, runs, runs_over_bound, .. } in report.rows.iter().filter(|row| row.runs_over_bound > 0)
    {
        say(format_args!("error: {algorithm} broke its bound in {runs_over_bound} of {runs} runs on {nodes} nodes"));
        exit = Exit::Failed;
    }
    exit
}
