//! One module for each subcommand.

mod algorithms;
mod elect;
mod sweep;
mod view;

use clap::Subcommand;
use rootmesh_algorithms::Catalogue;

use crate::exit::Exit;

#[derive(Subcommand)]
pub enum Command {
    /// List the election algorithms, each with its network, winner and bound
    Algorithms(algorithms::Arguments),
    /// Run one election, on threads or in the simulator
    Elect(Box<elect::Arguments>),
    /// Measure messages and time against size, beside the bounds
    Sweep(sweep::Arguments),
    /// Turn a trace into a page that shows the run
    View(view::Arguments),
}

impl Command {
    pub fn run(self, catalogue: &Catalogue) -> anyhow::Result<Exit> {
        match self {
            Command::Algorithms(arguments) => algorithms::run(&arguments, catalogue),
            Command::Elect(arguments) => elect::run(&arguments, catalogue),
            Command::Sweep(arguments) => sweep::run(&arguments, catalogue),
            Command::View(arguments) => view::run(&arguments),
        }
    }
}
