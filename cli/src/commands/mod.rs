//! One module for each subcommand.

mod algorithms;
mod elect;

use clap::Subcommand;
use rootmesh_algorithms::Catalogue;

use crate::exit::Exit;

#[derive(Subcommand)]
pub enum Command {
    /// List the election algorithms, each with its network, winner and bound
    Algorithms(algorithms::Arguments),
    /// Run one election, on threads or in the simulator
    Elect(Box<elect::Arguments>),
}

impl Command {
    pub fn run(self, catalogue: &Catalogue) -> anyhow::Result<Exit> {
        match self {
            Command::Algorithms(arguments) => algorithms::run(&arguments, catalogue),
            Command::Elect(arguments) => elect::run(&arguments, catalogue),
        }
    }
}
