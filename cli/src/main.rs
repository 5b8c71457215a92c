//! The `rootmesh` command.

mod commands;
mod exit;
mod faults;
mod job_views;
mod logging;
mod mesh_options;
mod output;
mod overwriting;
mod platform;
mod serve;
mod topology;
mod typing;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use clap::{Arg, ArgAction, ArgMatches, CommandFactory, FromArgMatches, Parser, value_parser};
use rootmesh_algorithms::Catalogue;

use crate::commands::Command;
use crate::exit::Exit;

const EXAMPLES: &str = "Examples:
  git ls-files | rootmesh run --chaos -- sha256sum {}
  rootmesh serve --handler sort=sort
  rootmesh jobs list --store rootmesh-8080.db --state failed
  rootmesh elect ghs --topology random:100,300 --trace ghs.jsonl
  rootmesh view ghs.jsonl -o ghs.html
  rootmesh check peterson --topology ring:4 --every-order
  rootmesh sweep chang-roberts peterson --family ring --sizes 8,64,512

Exit status: 0 success, 1 the work ran and failed, 2 bad usage or input, 3 a check reached its limit.";

/// Run jobs on a self-healing mesh, and run, check and view leader elections.
#[derive(Parser)]
#[command(name = "rootmesh", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Log more than warnings to standard error; repeat for more still. RUST_LOG overrides it
    #[arg(short, long, global = true, action = ArgAction::Count)]
    verbose: u8,
}

fn main() -> ExitCode {
    platform::run_as_main(run).unwrap_or_else(|error| Exit::after(&error)).into()
}

fn run() -> anyhow::Result<Exit> {
    let matches = grammar().try_get_matches().unwrap_or_else(|error| commands::explain(error).exit());
    let arguments = Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    logging::start(arguments.verbose, matches!(arguments.command, Command::Run(_)));
    arguments.command.run(&catalogue_with(&matches)?, grammar)
}

/// `--plugin` is added at every level. As a global flag, its later uses would replace the earlier ones.
fn grammar() -> clap::Command {
    fn with_plugins(command: clap::Command) -> clap::Command {
        let flag = Arg::new("plugin").long("plugin").value_name("LIBRARY").value_parser(value_parser!(PathBuf));
        let help = "Add the algorithms of a plugin, which runs as trusted code; repeat for more";
        command.arg(flag.action(ArgAction::Append).help(help).help_heading(None)).mut_subcommands(with_plugins)
    }
    with_plugins(Arguments::command())
}

fn catalogue_with(matches: &ArgMatches) -> anyhow::Result<Catalogue> {
    let mut catalogue = Catalogue::built_in().clone();
    let levels = std::iter::successors(Some(matches), |level| level.subcommand().map(|(_, inner)| inner));
    for path in levels.filter_map(|level| level.get_many::<PathBuf>("plugin")).flatten() {
        for algorithm in rootmesh_plugins::load(path)? {
            catalogue.add(algorithm).with_context(|| format!("cannot load the plugin {}", path.display()))?;
        }
    }
    Ok(catalogue)
}
