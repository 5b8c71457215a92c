//! Turns a line into a command.

use std::ffi::{OsStr, OsString};
use std::process::Command;

use rootmesh_core::Program;

const PLACEHOLDER: &str = "{}";

/// The words of a command, of which at least one has a placeholder.
pub struct Template(Vec<String>);

impl Template {
    pub fn new(words: &[String]) -> anyhow::Result<Template> {
        let mut words = words.to_vec();
        if !words[0].contains(PLACEHOLDER) {
            Program::new(&words[0]).check()?;
        }
        if !words.iter().any(|word| word.contains(PLACEHOLDER)) {
            words.push(PLACEHOLDER.to_owned());
        }
        Ok(Template(words))
    }

    /// The line stays one piece of text, whatever spaces, quotes or braces it has.
    pub fn command(&self, line: &OsStr) -> Command {
        let fill =
            |word: &String| -> OsString { word.split(PLACEHOLDER).map(OsStr::new).collect::<Vec<_>>().join(line) };
        let mut command = Command::new(fill(&self.0[0]));
        command.args(self.0[1..].iter().map(fill));
        command
    }
}
