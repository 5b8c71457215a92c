//! `rootmesh sweep`.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::ops::RangeInclusive;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use indicatif::ProgressBar;
use rootmesh_algorithms::Catalogue;
use rootmesh_core::election::{Algorithm, Delays, MAX_PROCESSORS, Order};
use rootmesh_lab::sweep::{Family, Placing, Report, Row, Sweep, SweepError};

use crate::exit::Exit;
use crate::output::{self, say};
use crate::topology::Weights;

#[derive(clap::Args)]
pub struct Arguments {
    /// The algorithms to measure; `rootmesh algorithms` lists them
    #[arg(required = true, value_name = "ALGORITHM", value_delimiter = ',')]
    algorithms: Vec<String>,
    /// ring, path, star, tree, complete, torus, hypercube, random or random:DEGREE
    #[arg(long, default_value = "ring")]
    family: Family,
    /// The numbers of nodes
    #[arg(long, required = true, value_name = "N,…", value_delimiter = ',')]
    #[arg(value_parser = |size: &str| size.trim().parse::<u64>())]
    sizes: Vec<u64>,
    /// The runs for each row, each with the next seed
    #[arg(long, value_name = "N", default_value_t = 20)]
    trials: u64,
    /// The placings of the ids, each with rows of its own: ascending, descending, random or worst
    #[arg(long, value_name = "ORDER,…", value_delimiter = ',', default_value = "random")]
    order: Vec<Placing>,
    /// The ids that start, such as 1,5 or 1-8; a plain wave takes one, by default the smallest
    #[arg(long, value_name = "all|ID,…", value_delimiter = ',', default_value = "all")]
    initiators: Vec<String>,
    /// The links' weights
    #[arg(long, default_value = "unit")]
    weights: Weights,
    /// Run every order of the ids once, in place of trials
    #[arg(long, conflicts_with_all = ["trials", "order"])]
    every_order: bool,
    /// How long messages take
    #[arg(long, value_parser = ["unit", "random"], default_value = "random")]
    delays: String,
    /// The seed of each row's first run
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Also write the rows to this CSV file
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Also draw the rows in this SVG file
    #[arg(long, value_name = "FILE.svg", value_parser = svg_path)]
    plot: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

fn svg_path(text: &str) -> Result<PathBuf, &'static str> {
    match Path::new(text).extension() {
        Some(extension) if !extension.eq_ignore_ascii_case("svg") => Err("a plot is SVG; end its name in .svg"),
        _ => Ok(text.into()),
    }
}

impl Arguments {
    /// The ids that start, unless all do.
    fn initiators(&self) -> anyhow::Result<Option<Vec<u64>>> {
        if self.initiators == ["all"] {
            return Ok(None);
        }
        let smallest = self.sizes.iter().copied().min().unwrap_or(0).min(MAX_PROCESSORS as u64);
        let range = |word: &String| -> anyhow::Result<RangeInclusive<u64>> {
            let (first, last) = word.split_once('-').unwrap_or((word, word));
            match (first.trim().parse(), last.trim().parse()) {
                (Ok(first), Ok(last)) if 1 <= first && first <= last && last <= smallest => Ok(first..=last),
                _ => bail!(
                    "{word:?} names no initiators; give all, or ids that every size has, such as 1 or 1-{smallest}"
                ),
            }
        };
        let ranges: Vec<_> = self.initiators.iter().map(range).collect::<Result<_, _>>()?;
        Ok(Some(ranges.into_iter().flatten().collect()))
    }
}

/// What writing to `path` would replace, however it is spelled: a file's device and inode, or for one that does not
/// exist yet, its folder's and its name. A device or a pipe loses nothing, and so gives `None`.
fn destination(path: &Path) -> Option<(u64, u64, Option<OsString>)> {
    /// The system follows no more links than this.
    const MOST_LINKS: usize = 40;
    if let Ok(file) = fs::metadata(path) {
        return file.is_file().then(|| (file.dev(), file.ino(), None));
    }
    let target = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    let path = std::iter::successors(std::path::absolute(path).ok(), target).take(MOST_LINKS + 1).last()?;
    let folder = fs::metadata(path.parent()?).ok()?;
    Some((folder.dev(), folder.ino(), Some(path.file_name()?.to_owned())))
}

pub fn run(arguments: &Arguments, catalogue: &Catalogue) -> anyhow::Result<Exit> {
    if let (Some(csv), Some(plot)) = (&arguments.csv, &arguments.plot) {
        let is_shared = destination(csv).is_some_and(|own| Some(own) == destination(plot));
        ensure!(!is_shared, "--csv and --plot would both write {}; give each a file of its own", plot.display());
    }
    let algorithms = arguments.algorithms.iter().map(|name| catalogue.get(name)).collect::<Result<Vec<_>, _>>()?;
    let algorithms: Vec<&dyn Algorithm> = algorithms.iter().map(|algorithm| &**algorithm).collect();
    let sweep = Sweep::new(arguments.family, arguments.sizes.iter().copied())
        .trials(arguments.trials)
        .orders(arguments.order.iter().copied())
        .delays(if arguments.delays == "unit" { Delays::Unit } else { Delays::Random })
        .random_weights(arguments.weights == Weights::Random)
        .seed(arguments.seed);
    let sweep = arguments.initiators()?.into_iter().fold(sweep, Sweep::initiators);
    let sweep = if arguments.every_order { sweep.every_order() } else { sweep };
    let bar = ProgressBar::no_length();
    let outcome = sweep.run_with_progress(&algorithms, |done, runs| {
        if done == 1 {
            bar.set_length(runs);
        }
        bar.inc(1);
    });
    bar.finish_and_clear();
    let report = match outcome {
        Err(error @ SweepError::Failed { .. }) => {
            say(format_args!("error: {error}"));
            return Ok(Exit::Failed);
        }
        Err(error @ SweepError::Refused { network, .. }) => {
            // The catalogue also knows which algorithms would fit.
            let built = network.build(Order::Ascending, arguments.seed)?;
            let unfit = arguments.algorithms.iter().find_map(|name| catalogue.get_for(name, &built).err());
            return Err(unfit.map_or(error.into(), |unfit| anyhow!("on {network}, {unfit}")));
        }
        outcome => outcome?,
    };
    // Neither a file that cannot be written nor a closed pipe costs the other outputs.
    let saved = save(arguments, &report);
    let printed = if arguments.json { output::json(&report) } else { print(&report) };
    saved?;
    printed?;
    let mut exit = Exit::Success;
    for Row { algorithm, nodes, runs, runs_over_bound, .. } in report.rows.iter().filter(|row| row.runs_over_bound > 0)
    {
        say(format_args!("error: {algorithm} broke its bound in {runs_over_bound} of {runs} runs on {nodes} nodes"));
        exit = Exit::Failed;
    }
    Ok(exit)
}

fn save(arguments: &Arguments, report: &Report) -> anyhow::Result<()> {
    let failed = |path: &Path| format!("cannot write {}", path.display());
    let csv = arguments.csv.as_ref().map_or(Ok(()), |path| {
        fs::File::create(path).and_then(|file| report.write_csv(file)).with_context(|| failed(path))
    });
    let plot =
        arguments.plot.as_ref().map_or(Ok(()), |path| fs::write(path, report.svg()).with_context(|| failed(path)));
    csv.and(plot)
}

fn print(report: &Report) -> io::Result<()> {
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
