//! `rootmesh view`.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use rootmesh_lab::view;

use crate::exit::Exit;
use crate::output::say;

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
    let is_trace = fs::canonicalize(&output).is_ok_and(|output| fs::canonicalize(trace).is_ok_and(|own| own == output));
    ensure!(!is_trace, "the page would overwrite the trace {}; give -o another file", trace.display());
    fs::write(&output, page).with_context(|| format!("cannot write {}", output.display()))?;
    say(format_args!("wrote {}; open it in a browser", output.display()));
    Ok(Exit::Success)
}
