//! Writes results to standard output and remarks to standard error. Unlike `println!`, none of it panics on a closed
//! pipe.

use std::fmt::Display;
use std::io::{self, Write};

use serde::Serialize;

use crate::platform::Blocking;

/// Writes one line to standard error.
pub fn say(line: impl Display) {
    let _ = writeln!(Blocking(io::stderr().lock()), "{line}");
}

/// Writes one JSON object to standard output.
pub fn json(value: &impl Serialize) -> io::Result<()> {
    writeln!(Blocking(io::stdout().lock()), "{}", serde_json::to_string(value)?)
}

/// Writes rows to standard output in aligned columns.
pub fn table<const COLUMNS: usize>(rows: &[[String; COLUMNS]]) -> io::Result<()> {
    let widths: [usize; COLUMNS] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let mut out = Blocking(io::stdout().lock());
    for row in rows {
        let line: String = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}
