//! `rootmesh man`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use crate::exit::Exit;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  rootmesh man ~/.local/share/man/man1")]
pub struct Arguments {
    /// Where the pages go; it is made if it is missing
    folder: PathBuf,
}

pub fn run(Arguments { folder }: &Arguments, grammar: clap::Command) -> anyhow::Result<Exit> {
    fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))?;
    let mut grammar = grammar.disable_help_subcommand(true);
    grammar.build();
    write_pages(&grammar, folder)?;
    Ok(Exit::Success)
}

fn write_pages(command: &clap::Command, folder: &Path) -> anyhow::Result<()> {
    // The generator's own synopsis shows no flag's value, and it would run the lines of the examples together.
    let usage = command.clone().render_usage().to_string().replacen("Usage:", "", 1);
    let man = Man::new(command.clone().override_usage(usage).after_help(None).after_long_help(None))
        .date(" ") // An empty one is left out, and the source takes its place.
        .source(concat!("rootmesh ", env!("CARGO_PKG_VERSION")));
    let mut page = Vec::new();
    man.render(&mut page)?;
    if let Some(text) = command.get_after_long_help().or(command.get_after_help()) {
        notes(&text.to_string()).to_writer(&mut page)?;
    }
    let path = folder.join(man.get_filename());
    fs::write(&path, page).with_context(|| format!("cannot write {}", path.display()))?;
    command.get_subcommands().try_for_each(|inner| write_pages(inner, folder))
}

/// Indented lines, which are commands and tables, stay as they are. The others flow.
fn notes(text: &str) -> Roff {
    let mut roff = Roff::new();
    roff.control("SH", ["NOTES"]);
    for line in text.lines() {
        if line.is_empty() {
            roff.control("PP", []);
        } else if line.starts_with(' ') {
            roff.control("nf", []).text([roman(line)]).control("fi", []);
        } else {
            roff.text([roman(line)]);
        }
    }
    roff
}
