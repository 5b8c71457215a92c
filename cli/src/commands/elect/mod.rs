//! `rootmesh elect`.

mod report;

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::path::PathBuf;

use anyhow::{Context, bail, ensure};
use clap::ValueEnum;
use rootmesh_algorithms::Catalogue;
use rootmesh_algorithms::traversal::Best;
use rootmesh_core::election::{
    Delays, Election, ElectionError, History, MAX_THREADS, Network, Options, Outcome, Profile, Runner,
};

use self::report::Report;
use crate::exit::Exit;
use crate::output::say;
use crate::{faults, topology};

#[derive(clap::Args)]
pub struct Arguments {
    /// The algorithm; `rootmesh algorithms` lists them
    algorithm: String,
    #[command(flatten)]
    network: topology::Arguments,
    /// The nodes that start, by id or by name; a plain wave takes one, by default the smallest id
    #[arg(long, value_name = "all|ID,…", value_delimiter = ',', default_value = "all")]
    initiators: Vec<String>,
    /// What runs it [default: threads, or sim with timers, faults, --delays or --unordered]
    #[arg(long)]
    runner: Option<RunnerName>,
    /// How long messages take in the simulator [default: random]
    #[arg(long)]
    delays: Option<DelaysName>,
    /// Let messages overtake each other on the simulator's links
    #[arg(long)]
    unordered: bool,
    /// For kkm: ring, torus, hypercube, complete, tarry or dfs [default: the best for the network].
    /// For extinction: any of those but torus, or echo [default: echo]
    #[arg(long, visible_alias = "wave", value_name = "NAME")]
    traversal: Option<String>,
    /// Take the run to be endless after this many messages [default: over four times the bound]
    #[arg(long, value_name = "N")]
    max_messages: Option<u64>,
    /// Write every step to this file, as JSON Lines
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    faults: faults::Arguments,
}

#[derive(Clone, Copy, ValueEnum)]
enum RunnerName {
    /// One OS thread for each node
    Threads,
    /// The simulator: one thread, in virtual time
    #[value(alias = "simulator")]
    Sim,
}

#[derive(Clone, Copy, ValueEnum)]
enum DelaysName {
    /// One unit of time each
    Unit,
    /// Up to one unit, drawn from the seed
    Random,
}

pub fn run(arguments: &Arguments, catalogue: &Catalogue) -> anyhow::Result<Exit> {
    let name = arguments.algorithm_name(catalogue)?;
    let network = arguments.network.network(arguments.trace.as_deref())?;
    let algorithm = catalogue.get_for(&name, &network)?;
    let profile = algorithm.declaration();
    let mut options = arguments.options(&profile, &network)?;
    let network = if arguments.network.wants_worst_case() { algorithm.worst_case(network, &options)? } else { network };
    // Every refusal comes before the trace is opened, so that a mistyped command leaves an earlier trace whole.
    options.fit(&profile, &network)?;
    if let Some(path) = &arguments.trace {
        options = options.trace(File::create(path).with_context(|| format!("cannot write {}", path.display()))?);
    }
    let Outcome { result, history, .. } = algorithm.run(&network, &options);
    let result = match result {
        Err(ElectionError::TraceUnwritten { kind: io::ErrorKind::BrokenPipe, .. }) => return Ok(Exit::Success),
        Err(error) if error.is_refusal() => return Err(error.into()),
        result => result,
    };

    let (algorithm, traversal) = match name.strip_prefix("kkm:") {
        Some(traversal) => ("kkm", Some(traversal)),
        None => (name.as_str(), (name == "kkm").then(|| Best::name_on(network.shape()))),
    };
    let election = result.as_ref().ok();
    let report = Report {
        algorithm,
        traversal,
        runner: options.runner_for(&profile).name(),
        seed: arguments.network.seed,
        nodes: network.nodes(),
        links: network.links(),
        election,
        history: history.as_ref(),
        is_timed: profile.timers || !arguments.faults.is_empty(),
        tree_weight: election.and_then(|election| Some(election.tree.as_ref()?.weight)),
        violation: result
            .as_ref()
            .map_or_else(|error| Some(error.clone()), Election::broken_bound)
            .map(|error| error.in_names(&network)),
    };
    if let Some(violation) = &report.violation {
        say(format_args!("error: {name} failed: {violation}"));
        if let Some(faults) = history.as_ref().and_then(|history| unclaimed(&profile, history)) {
            say(format_args!("note: {name} does not claim to survive {faults}"));
        }
    }
    if arguments.json {
        report.print_json()?;
    } else {
        report.print(&network)?;
    }
    Ok(if report.violation.is_none() { Exit::Success } else { Exit::Failed })
}

/// The kinds of fault that struck, if the algorithm does not claim to survive them.
fn unclaimed(profile: &Profile, history: &History) -> Option<&'static str> {
    let struck = |kind: &str| history.faults.iter().any(|fault| fault.starts_with(kind));
    match (
        struck("crash") && !profile.survives_crashes,
        (struck("partition") || struck("loss")) && !profile.survives_loss,
    ) {
        (true, true) => Some("crashes, partitions or lost messages"),
        (true, false) => Some("crashes"),
        (false, true) => Some("partitions or lost messages"),
        (false, false) => None,
    }
}

impl Arguments {
    /// The name as the algorithm spells it. A wrong one is refused before a large network is read.
    fn algorithm_name(&self, catalogue: &Catalogue) -> anyhow::Result<String> {
        let name = catalogue.get(&self.algorithm)?.declaration().name;
        let Some(traversal) = &self.traversal else { return Ok(name.into_owned()) };
        let (family, known) = match self.algorithm.to_ascii_lowercase().as_str() {
            "kkm" => ("kkm", "ring, torus, hypercube, complete, tarry or dfs"),
            "extinction" => ("extinction", "echo, ring, hypercube, complete, tarry or dfs"),
            _ => bail!("--traversal is for kkm and extinction, not for {name}; leave it out"),
        };
        let held = catalogue.get(&format!("{family}:{traversal}")).ok();
        let held = held.with_context(|| format!("{family} has no traversal named {traversal:?}; pick {known}"))?;
        Ok(held.declaration().name.into_owned())
    }

    fn options(&self, profile: &Profile, network: &Network) -> anyhow::Result<Options> {
        let mut options = self.faults.apply(Options::new().seed(self.network.seed).unordered(self.unordered))?;
        options = match self.delays {
            Some(DelaysName::Unit) => options.delays(Delays::Unit),
            Some(DelaysName::Random) => options.delays(Delays::Random),
            None => options,
        };
        options = match self.runner {
            Some(RunnerName::Sim) => options.runner(Runner::Simulator),
            Some(RunnerName::Threads) => options.runner(Runner::Threads),
            None => options,
        };
        if options.runner_for(profile) == Runner::Threads {
            if self.delays.is_some() || self.unordered {
                say("note: --delays and --unordered have no effect on threads; they are for --runner sim");
            }
            let nodes = network.nodes();
            ensure!(
                nodes <= MAX_THREADS,
                "{nodes} nodes is past the limit of {MAX_THREADS} on threads; add --runner sim"
            );
        }
        if let Some(messages) = self.max_messages {
            options = options.max_messages(messages);
        }
        if self.initiators != ["all"] {
            options = options.initiators(ids_of(&self.initiators, network)?);
        }
        Ok(options)
    }
}

/// A word that is one node's id and another's name means the id.
pub(super) fn ids_of(initiators: &[String], network: &Network) -> anyhow::Result<Vec<u64>> {
    let mut found: HashMap<&str, Option<u64>> = initiators.iter().map(|word| (word.trim(), None)).collect();
    let by_name = network.ids().iter().enumerate().map(|(position, &id)| (network.name(position), id));
    for (word, id) in network.ids().iter().map(|&id| (id.to_string(), id)).chain(by_name) {
        if let Some(found) = found.get_mut(word.as_str()) {
            found.get_or_insert(id);
        }
    }
    let unknown =
        |word: &str| format!("the initiator {word:?} is not in the network; give a node's id or name, or all");
    initiators.iter().map(|word| found[word.trim()].with_context(|| unknown(word))).collect()
}
