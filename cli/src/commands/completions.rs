//! `rootmesh completions`.

use std::io::{self, Write};

use clap_complete::Shell;

use crate::exit::Exit;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(rootmesh completions bash)")]
pub struct Arguments {
    /// The shell
    shell: Shell,
}

pub fn run(arguments: &Arguments, mut grammar: clap::Command) -> anyhow::Result<Exit> {
    // The generator panics if it cannot write, as on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut grammar, "rootmesh", &mut script);
    io::stdout().write_all(&script)?;
    Ok(Exit::Success)
}
