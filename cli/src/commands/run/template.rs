//! Turns a line into a command.

use std::ffi::{OsStr, OsString};

use rootmesh_core::Program;

use super::scripts::{scripts_in, special_in};

const PLACEHOLDER: &str = "{}";

pub struct Template {
    /// At least one has a placeholder.
    words: Vec<String>,
    /// Whether a shell reads the line as a part of its script.
    splices_script: bool,
}

impl Template {
    pub fn new(words: &[String]) -> anyhow::Result<Template> {
        let mut words = words.to_vec();
        if !words[0].contains(PLACEHOLDER) {
            Program::new(&words[0]).check()?;
        }
        if !words.iter().any(|word| word.contains(PLACEHOLDER)) {
            words.push(PLACEHOLDER.to_owned());
        }
        // A script that is nothing but the line asks for the line to be run.
        let splices = |script: &String| script.contains(PLACEHOLDER) && script != PLACEHOLDER;
        Ok(Template { splices_script: scripts_in(&words).iter().any(splices), words })
    }

    /// The program's name and the program. The line stays one piece of text, whatever spaces, quotes or braces it has.
    pub fn program(&self, line: &OsStr) -> Result<(OsString, Program), String> {
        if let Some(special) = special_in(line.as_encoded_bytes()).filter(|_| self.splices_script) {
            return Err(format!(
                "{{}} stands inside a shell's script, where the line's {special:?} would be read as code; \
                 pass the line as a parameter: sh -c 'wc \"$1\"' sh {{}}"
            ));
        }
        let fill =
            |word: &String| -> OsString { word.split(PLACEHOLDER).map(OsStr::new).collect::<Vec<_>>().join(line) };
        let name = fill(&self.words[0]);
        Ok((name.clone(), Program::new(name).args(self.words[1..].iter().map(fill))))
    }
}
