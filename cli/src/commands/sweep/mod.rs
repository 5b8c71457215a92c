//! `rootmesh sweep`.

mod costs;
mod failovers;

use std::fs;
use std::io;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use indicatif::ProgressBar;
use rootmesh_algorithms::Catalogue;
use rootmesh_core::election::{Algorithm, Delays, MAX_PROCESSORS, Needs, Order};
use rootmesh_lab::sweep::{FailoverReport, Family, Placing, Report, Sweep, SweepError};
use serde::Serialize;

use crate::exit::Exit;
use crate::faults;
use crate::output::{self, say};
use crate::overwriting::collide;
use crate::topology::Weights;

#[derive(clap::Args)]
pub struct Arguments {
    /// The algorithms to measure; `rootmesh algorithms` lists them
    #[arg(required = true, value_name = "ALGORITHM", value_delimiter = ',')]
    algorithms: Vec<String>,
    /// ring, path, star, tree, complete, torus, hypercube, random or random:DEGREE [default: ring, or complete if an
    /// algorithm needs that]
    #[arg(long)]
    family: Option<Family>,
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
    /// Also write the rows, or with faults the times to a new leader, to this CSV file
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Also draw the same in this SVG file
    #[arg(long, value_name = "FILE.svg", value_parser = svg_path)]
    plot: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    faults: faults::Arguments,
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

    /// Neither a file that cannot be written nor a closed pipe costs the other outputs.
    fn publish<R: Serialize>(
        &self,
        report: &R,
        csv: impl FnOnce(fs::File) -> io::Result<()>,
        svg: fn(&R) -> String,
        print: fn(&R) -> io::Result<()>,
    ) -> anyhow::Result<()> {
        let failed = |path: &Path| format!("cannot write {}", path.display());
        let csv =
            self.csv.as_ref().map_or(Ok(()), |path| fs::File::create(path).and_then(csv).with_context(|| failed(path)));
        let plot = self.plot.as_ref().map_or(Ok(()), |path| fs::write(path, svg(report)).with_context(|| failed(path)));
        let printed = if self.json { output::json(report) } else { print(report) };
        csv.and(plot).and(printed.map_err(Into::into))
    }
}

pub fn run(arguments: &Arguments, catalogue: &Catalogue) -> anyhow::Result<Exit> {
    if let (Some(csv), Some(plot)) = (&arguments.csv, &arguments.plot) {
        ensure!(
            !collide(csv, plot),
            "--csv and --plot would both write {}; give each a file of its own",
            plot.display()
        );
    }
    let algorithms = arguments.algorithms.iter().map(|name| catalogue.get(name)).collect::<Result<Vec<_>, _>>()?;
    let algorithms: Vec<&dyn Algorithm> = algorithms.iter().map(|algorithm| &**algorithm).collect();
    let needs_complete = algorithms.iter().any(|algorithm| algorithm.declaration().needs == Needs::Complete);
    let family = arguments.family.unwrap_or(if needs_complete { Family::Complete } else { Family::Ring });
    let sweep = Sweep::new(family, arguments.sizes.iter().copied())
        .trials(arguments.trials)
        .orders(arguments.order.iter().copied())
        .delays(if arguments.delays == "unit" { Delays::Unit } else { Delays::Random })
        .random_weights(arguments.weights == Weights::Random)
        .seed(arguments.seed);
    let sweep = arguments.initiators()?.into_iter().fold(sweep, Sweep::initiators);
    let sweep = if arguments.every_order { sweep.every_order() } else { sweep };
    let sweep = arguments.faults.until.into_iter().fold(sweep, Sweep::until);
    let (faults, bar) = (arguments.faults.faults()?, ProgressBar::no_length());
    let progress = |done, runs| {
        if done == 1 {
            bar.set_length(runs);
        }
        bar.inc(1);
    };
    let measured = match arguments.faults.is_empty() {
        false => sweep.failovers_with_progress(&algorithms, &faults, progress).map(Measured::Failovers),
        true => sweep.run_with_progress(&algorithms, progress).map(Measured::Costs),
    };
    bar.finish_and_clear();
    match measured {
        Ok(Measured::Costs(report)) => {
            arguments.publish(&report, |file| report.write_csv(file), Report::svg, costs::print)?;
            Ok(costs::judge(&report))
        }
        Ok(Measured::Failovers(report)) => {
            let published =
                arguments.publish(&report, |file| report.write_csv(file), FailoverReport::svg, failovers::print);
            let exit = failovers::judge(arguments, &report)?;
            published.map(|()| exit)
        }
        Err(error @ SweepError::Failed { .. }) => {
            say(format_args!("error: {error}"));
            Ok(Exit::Failed)
        }
        Err(error @ SweepError::Refused { network, .. }) => {
            // The catalogue also knows which algorithms would fit.
            let built = network.build(Order::Ascending, arguments.seed)?;
            let unfit = arguments.algorithms.iter().find_map(|name| catalogue.get_for(name, &built).err());
            Err(unfit.map_or(error.into(), |unfit| anyhow!("on {network}, {unfit}")))
        }
        Err(error) => Err(error.into()),
    }
}

enum Measured {
    Costs(Report),
    Failovers(FailoverReport),
}
