//! `rootmesh check`.

use std::fs::File;
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;
use clap::value_parser;
use indicatif::{HumanBytes, HumanCount, ProgressBar, ProgressFinish};
use rootmesh_algorithms::Catalogue;
use rootmesh_core::election::{Network, Options, Trace};
use rootmesh_lab::check::{
    self, Checker, DEFAULT_MAX_MEMORY, DEFAULT_MAX_STATES, DEFAULT_MAX_TERM, Limit, Progress, Report, Verdict,
};
use serde_json::json;

use super::elect::ids_of;
use crate::exit::Exit;
use crate::output::{self, say};
use crate::topology;

#[derive(clap::Args)]
pub struct Arguments {
    /// The algorithm; `rootmesh algorithms` lists them
    algorithm: String,
    #[command(flatten)]
    network: Option<topology::Arguments>,
    #[command(flatten)]
    search: Search,
    /// Instead of searching, take the steps of this trace again and judge that one run
    #[arg(long, value_name = "FILE", conflicts_with_all = ["network", "search"])]
    replay: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
#[group(id = "search")]
struct Search {
    /// The nodes that start, by id or by name
    #[arg(long, value_name = "all|ID,…", value_delimiter = ',', default_value = "all")]
    initiators: Vec<String>,
    /// Try every non-empty set of initiators
    #[arg(long, conflicts_with = "initiators")]
    every_initiator_set: bool,
    /// Try the ids in every order
    #[arg(long)]
    every_order: bool,
    /// Let messages overtake each other on a link, even if the algorithm needs FIFO links
    #[arg(long)]
    unordered: bool,
    /// Check only FIFO links, even if the algorithm claims not to need them
    #[arg(long, conflicts_with = "unordered")]
    fifo: bool,
    /// Let up to this many crashes happen in a run
    #[arg(long, value_name = "N", default_value_t = 0)]
    crashes: u8,
    /// Let up to this many of those crashes be followed by a restart
    #[arg(long, value_name = "N", default_value_t = 0)]
    restarts: u8,
    /// Let the links lose up to this many messages in a run
    #[arg(long, value_name = "N", default_value_t = 0)]
    losses: u8,
    /// Let up to this many timers in a run end early
    #[arg(long, value_name = "N", default_value_t = 0)]
    timeouts: u8,
    /// Also explore the schedules that only reorder independent steps
    #[arg(long)]
    no_reduction: bool,
    /// Stop undecided at this many states
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_STATES, value_parser = value_parser!(u64).range(1..))]
    max_states: u64,
    /// Stop undecided at this many MiB
    #[arg(long, value_name = "MIB", default_value_t = DEFAULT_MAX_MEMORY >> 20)]
    #[arg(value_parser = value_parser!(u64).range(1..=32 << 10))]
    max_memory: u64,
    /// Stop undecided after this long, such as 30s
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    max_time: Option<Duration>,
    /// Follow no run past this term
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_TERM)]
    max_term: u64,
    /// Search on this many threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Write the wrong run to this file, if there is one
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, catalogue: &Catalogue) -> anyhow::Result<Exit> {
    let name = catalogue.get(&arguments.algorithm)?.declaration().name;
    if let Some(path) = &arguments.replay {
        return replay(&name, path, arguments.json, catalogue);
    }
    let topology = arguments.network.as_ref().context("give --topology or --replay")?;
    let mut network = topology.network(arguments.search.trace.as_deref())?;
    let algorithm = catalogue.get_for(&name, &network)?;
    let mut checker = arguments.search.checker().other_ids(!topology.has_chosen_ids());
    let mut options = Options::new();
    if arguments.search.initiators != ["all"] {
        let ids = ids_of(&arguments.search.initiators, &network)?;
        (checker, options) = (checker.initiators(ids.clone()), options.initiators(ids));
    }
    if topology.wants_worst_case() {
        network = algorithm.worst_case(network, &options)?;
    }
    let spinner = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
    let show = move |Progress { states, cases, memory, .. }| {
        spinner.set_message(format!(
            "{} states, case {}, {}",
            HumanCount(states),
            HumanCount(cases),
            HumanBytes(memory)
        ));
    };
    let report = checker.run_with_progress(&algorithm, &network, show)?;

    // The trace comes first, in case the output's reader has gone; the report is printed even if the trace fails.
    let saved = arguments.search.trace.as_deref().map_or(Ok(()), |path| save(&report, path));
    let printed = match arguments.json {
        true => output::json(&as_json(&name, &network, &report)),
        false => writeln!(io::stdout(), "{report}"),
    };
    saved.and(printed.map_err(Into::into))?;
    Ok(match report.verdict {
        Verdict::Ok => Exit::Success,
        Verdict::Violation(_) => Exit::Failed,
        Verdict::Limit(limit) => {
            say(format_args!("note: {}", advice(limit, &report)));
            Exit::Undecided
        }
    })
}

fn advice(limit: Limit, report: &Report) -> String {
    let flag = match limit {
        Limit::Term(_) => {
            return "terms rise without end where no majority is up; allow fewer crashes, or raise --max-term".into();
        }
        Limit::Coins(_) => return "have the algorithm draw from fewer values".into(),
        Limit::States(_) => "--max-states",
        Limit::Time(_) => "--max-time",
        _ => "--max-memory",
    };
    let faults = if report.budgets.is_some_and(|budgets| !budgets.is_empty()) { " or fewer faults" } else { "" };
    let fifo = if report.fifo { "" } else { ", or only FIFO links with --fifo" };
    format!("raise {flag}, or check a smaller network{faults}{fifo}")
}

impl Search {
    fn checker(&self) -> Checker {
        let mut checker = Checker::new()
            .every_initiator_set(self.every_initiator_set)
            .every_order(self.every_order)
            .crashes(self.crashes)
            .restarts(self.restarts)
            .losses(self.losses)
            .timeouts(self.timeouts)
            .max_term(self.max_term)
            .reduction(!self.no_reduction)
            .max_states(self.max_states)
            .max_memory(self.max_memory << 20);
        if self.unordered || self.fifo {
            checker = checker.unordered(self.unordered);
        }
        checker = self.threads.into_iter().map(usize::from).fold(checker, Checker::threads);
        self.max_time.into_iter().fold(checker, Checker::max_time)
    }
}

fn save(report: &Report, path: &Path) -> anyhow::Result<()> {
    let Some(counterexample) = report.counterexample() else {
        say(format_args!("note: no wrong run was found, so {} was not written", path.display()));
        return Ok(());
    };
    let written = File::create(path).and_then(|file| counterexample.trace.write(file));
    written.with_context(|| format!("cannot write {}", path.display()))
}

fn model(fifo: bool) -> &'static str {
    if fifo { "fifo" } else { "unordered" }
}

fn as_json(algorithm: &str, network: &Network, report: &Report) -> serde_json::Value {
    let limit = match report.verdict {
        Verdict::Limit(limit) => Some(limit.to_string()),
        _ => None,
    };
    let budgets = report.budgets.unwrap_or_default();
    let faults = if budgets.is_empty() { String::new() } else { format!(", {budgets}") };
    json!({
        "algorithm": algorithm,
        "nodes": network.nodes(),
        "links": network.links(),
        "verdict": report.verdict.name(),
        "model": format!("{}{faults}", model(report.fifo)),
        "budgets": budgets,
        "states": report.states,
        "cases": report.cases,
        "all_cases": report.all_cases,
        "min_messages": report.messages.as_ref().map(|messages| messages.start()),
        "max_messages": report.messages.as_ref().map(|messages| messages.end()),
        "largest_message_bytes": report.largest_message_bytes,
        "violation_step": report.counterexample().and_then(|wrong| wrong.trace.end.violation_step),
        "violation": report.counterexample().and_then(|wrong| wrong.trace.end.violation.as_ref()),
        "steps": report.counterexample().map(|wrong| wrong.steps()),
        "limit": limit,
    })
}

fn replay(name: &str, path: &Path, as_json: bool, catalogue: &Catalogue) -> anyhow::Result<Exit> {
    let read = || Trace::read(BufReader::new(File::open(path)?));
    let trace = read().with_context(|| path.display().to_string())?;
    let network = trace.header.network()?;
    let violation = check::replay(&catalogue.get(name)?, &trace)?.map(|violation| violation.in_names(&network));
    let verdict = if violation.is_some() { "violation" } else { "ok" };
    if as_json {
        output::json(
            &json!({ "algorithm": name, "verdict": verdict, "model": model(trace.header.fifo), "violation": violation }),
        )?;
    } else {
        writeln!(io::stdout(), "{verdict}: {}", violation.as_deref().unwrap_or("this one run breaks no rule"))?;
    }
    Ok(if violation.is_some() { Exit::Failed } else { Exit::Success })
}
