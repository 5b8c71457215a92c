//! One module for each subcommand.

mod algorithms;
mod check;
mod completions;
mod elect;
mod jobs;
mod man;
mod plugin;
mod run;
mod serve;
mod sweep;
mod view;

use clap::Subcommand;
use rootmesh_algorithms::Catalogue;

pub use self::run::explain;
use crate::exit::Exit;

#[derive(Subcommand)]
pub enum Command {
    /// Run a command for each line of input, as xargs and GNU parallel do, on a self-healing mesh
    Run(Box<run::Arguments>),
    /// Take jobs over HTTP, and show the mesh live in a browser
    Serve(Box<serve::Arguments>),
    /// List, show, retry, cancel and submit the jobs of a store
    #[command(subcommand)]
    Jobs(Box<jobs::Command>),
    /// List the election algorithms, each with its network, winner and bound
    Algorithms(algorithms::Arguments),
    /// Run one election, on threads or in the simulator
    Elect(Box<elect::Arguments>),
    /// Explore every schedule of an election, and show a wrong run if there is one
    Check(Box<check::Arguments>),
    /// Measure messages and time against size, beside the bounds
    Sweep(Box<sweep::Arguments>),
    /// Turn a trace into a page that shows the run
    View(view::Arguments),
    /// Write your own algorithm as a plugin
    #[command(subcommand)]
    Plugin(plugin::Command),
    /// Print the script that completes this command in a shell
    Completions(completions::Arguments),
    /// Write a man page for each subcommand
    Man(man::Arguments),
}

impl Command {
    /// `grammar` describes the whole command line.
    pub fn run(self, catalogue: &Catalogue, grammar: fn() -> clap::Command) -> anyhow::Result<Exit> {
        match self {
            Command::Run(arguments) => run::run(&arguments, catalogue, grammar),
            Command::Serve(arguments) => serve::run(&arguments, catalogue),
            Command::Jobs(command) => jobs::run(*command),
            Command::Algorithms(arguments) => algorithms::run(&arguments, catalogue),
            Command::Elect(arguments) => elect::run(&arguments, catalogue),
            Command::Check(arguments) => check::run(&arguments, catalogue),
            Command::Sweep(arguments) => sweep::run(&arguments, catalogue),
            Command::View(arguments) => view::run(&arguments),
            Command::Plugin(command) => plugin::run(&command, catalogue),
            Command::Completions(arguments) => completions::run(&arguments, grammar()),
            Command::Man(arguments) => man::run(&arguments, grammar()),
        }
    }
}
