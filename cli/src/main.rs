//! The `rootmesh` command.

mod commands;
mod exit;
mod output;
mod topology;

use std::process::ExitCode;

use clap::{ArgAction, Parser};
use log::LevelFilter;
use rootmesh_algorithms::Catalogue;

use crate::commands::Command;
use crate::exit::Exit;

/// Run jobs on a self-healing mesh, and run, check and view leader elections.
#[derive(Parser)]
#[command(name = "rootmesh", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Log more to standard error; repeat for more still. RUST_LOG overrides it
    #[arg(short, long, global = true, action = ArgAction::Count)]
    verbose: u8,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let levels = [LevelFilter::Error, LevelFilter::Info, LevelFilter::Debug];
    let level = levels.get(usize::from(arguments.verbose)).copied().unwrap_or(LevelFilter::Trace);
    env_logger::Builder::new().filter_level(level).parse_default_env().init();
    arguments.command.run(Catalogue::built_in()).unwrap_or_else(|error| Exit::after(&error)).into()
}
