//! Writes results to standard output and remarks to standard error. Unlike `println!`, none of it panics on a closed
//! pipe.

use std::fmt::Display;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;

/// Writes one line to standard error.
pub fn say(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}

/// Refuses to write `output`, which the user gave with `flag`, over the file `input`.
pub fn spare_input(input: &Path, flag: &str, output: &Path) -> anyhow::Result<()> {
    let is_input = fs::canonicalize(output).is_ok_and(|output| fs::canonicalize(input).is_ok_and(|own| own == output));
    anyhow::ensure!(!is_input, "that would overwrite the input {}; give {flag} another file", input.display());
    Ok(())
}

/// Writes one JSON object to standard output.
pub fn json(value: &impl Serialize) -> io::Result<()> {
    writeln!(io::stdout(), "{}", serde_json::to_string(value)?)
}

/// Writes rows to standard output in aligned columns.
pub fn table<const COLUMNS: usize>(rows: &[[String; COLUMNS]]) -> io::Result<()> {
    let widths: [usize; COLUMNS] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let mut out = io::stdout().lock();
    for row in rows {
        let line: String = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}
