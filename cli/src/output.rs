//! Writes results to standard output and remarks to standard error. Unlike `println!`, none of it panics on a closed
//! pipe.

use std::fmt::Display;
use std::fs;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::path::Path;

use rustix::event::{PollFd, PollFlags, poll};
use serde::Serialize;

/// A standard stream that waits, even if the parent left it non-blocking. That mode is shared with the parent, so it is
/// not ours to change.
pub struct Blocking<S>(pub S);

impl<S: AsFd> Blocking<S> {
    fn when<T>(&mut self, ready: PollFlags, mut act: impl FnMut(&mut S) -> io::Result<T>) -> io::Result<T> {
        loop {
            match act(&mut self.0) {
                Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => {
                    rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(&self.0, ready)], None))?;
                }
                done => return done,
            }
        }
    }
}

impl<S: AsFd + Read> Read for Blocking<S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.when(PollFlags::IN, |stream| stream.read(buffer))
    }
}

impl<S: AsFd + Write> Write for Blocking<S> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.when(PollFlags::OUT, |stream| stream.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.when(PollFlags::OUT, Write::flush)
    }
}

/// Writes one line to standard error.
pub fn say(line: impl Display) {
    let _ = writeln!(Blocking(io::stderr().lock()), "{line}");
}

/// `text` as one word of a shell command.
pub fn quoted(text: &str) -> String {
    match text.chars().all(|c| c.is_ascii_alphanumeric() || "@.,_:/-".contains(c)) {
        true => text.to_owned(),
        false => format!("'{}'", text.replace('\'', r"'\''")),
    }
}

/// Refuses to write `output`, which the user gave with `flag`, over the file `input`.
pub fn spare_input(input: &Path, flag: &str, output: &Path) -> anyhow::Result<()> {
    let is_input = fs::canonicalize(output).is_ok_and(|output| fs::canonicalize(input).is_ok_and(|own| own == output));
    anyhow::ensure!(!is_input, "that would overwrite the input {}; give {flag} another file", input.display());
    Ok(())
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
