//! `rootmesh view`.

use std::fs;
use std::path::PathBuf;

use anyhow::Context;
use rootmesh_lab::view;

use crate::exit::Exit;
use crate::output::say;
use crate::overwriting::spare_input;

#[derive(clap::Args)]
pub struct Arguments {
    /// A trace, as `elect --trace` and `check --trace` write it
    trace: PathBuf,
    /// The page to write [default: the trace's name, ending in .html]
    #[arg(short, long, value_name = "FILE.html")]
    output: Option<PathBuf>,
}

pub fn run(Arguments { trace, output }: &Arguments) -> anyhow::Result<Exit> {
    let page = view::page_of_file(trace).with_context(|| trace.display().to_string())?;
    let output = output.clone().unwrap_or_else(|| trace.with_extension("html"));
    spare_input(trace, "-o", &output)?;
    fs::write(&output, page).with_context(|| format!("cannot write {}", output.display()))?;
    say(format_args!("wrote {}; open it in a browser", output.display()));
    Ok(Exit::Success)
}
