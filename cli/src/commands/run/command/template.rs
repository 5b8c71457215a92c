//! The command with its placeholders.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::slice;

use anyhow::{bail, ensure};
use rootmesh_core::Program;

use super::placeholders::{Field, Part, Piece, Syntax};
use super::quoting::{quote, quote_sparingly};
use super::scripts::{check_spliced, spliced_scripts};
use super::shell::Script;
use super::words::{Chunk, Filling, outline};
use crate::commands::run::flags::{CommandFlags, OutputFlags};
use crate::commands::run::task::{Row, Task};

const ITEM: Piece = Piece::Item(Field::All, Part::Whole);

/// How many rows go to one command.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Batching {
    /// With 0, each row has a command that does not see it.
    UpTo(usize),
    Fill,
}

enum Form {
    /// Each with whether a shell reads it as its script.
    Words(Vec<(Vec<Piece>, bool)>),
    Script(Script),
}

pub struct Template {
    form: Form,
    tag: Option<Vec<Piece>>,
    pub batching: Batching,
    repeats: bool,
    pub uses_slot: bool,
    /// Whether some of the items, given after `:::`, would get the commands that they get now.
    pub suits_any_list: bool,
    /// The bytes of the command as it was given.
    own_bytes: usize,
}

pub struct Command {
    /// The program's name first.
    pub words: Vec<OsString>,
    /// As one would type it.
    pub text: Vec<u8>,
}

impl Command {
    pub fn program(&self) -> Program {
        Program::new(&self.words[0]).args(&self.words[1..])
    }
}

impl Template {
    pub fn new(
        words: &[OsString],
        syntax: &Syntax<'_>,
        flags: &CommandFlags,
        output: &OutputFlags,
    ) -> anyhow::Result<Template> {
        ensure!(!words.is_empty(), "there is no command; to run each item as one, write `rootmesh run sh -c {{}}`");
        let own_bytes = words.iter().map(|word| word.len() + 1).sum();
        ensure!(
            !(flags.worker && words.iter().any(|word| word == "{}")),
            "a --worker gets its items in frames, and takes no placeholder"
        );
        let parse_with = |syntax: &Syntax<'_>| {
            let parse =
                |word: &[u8]| if flags.worker { Ok(vec![Piece::Text(word.to_vec())]) } else { syntax.parse(word) };
            words.iter().map(|word| parse(word.as_bytes())).collect::<Result<Vec<_>, _>>()
        };
        let mut words = parse_with(syntax)?;
        let suits_any_list = !words.iter().flatten().any(|piece| *piece == Piece::Number)
            && parse_with(&Syntax { has_columns: true, ..*syntax }).is_ok_and(|in_lists| in_lists == words);
        let has_placeholder = words.iter().flatten().any(|piece| !matches!(piece, Piece::Text(_)));
        if !has_placeholder && syntax.custom.is_none() && flags.max_args != Some(0) {
            words.push(vec![ITEM]);
        }
        let uses_slot = words.iter().flatten().any(|piece| matches!(piece, Piece::Slot));
        let form = if flags.shell {
            Form::Script(Script::new(words.join(&Piece::Text(b" ".to_vec())))?)
        } else {
            let outlines: Vec<String> = words.iter().map(|word| outline(word)).collect();
            // A worker's item only looks like an argument, in the job log.
            let scripts = if flags.worker { vec![] } else { spliced_scripts(&outlines) };
            let is_script = |outline: &String| scripts.iter().any(|script| outline.contains(script));
            Form::Words(words.into_iter().zip(outlines.iter().map(is_script)).collect())
        };
        let tag = match &output.tagstring {
            Some(text) => Some(syntax.parse(text.as_bytes())?),
            None => output.tag.then(|| vec![ITEM]),
        };
        let uses_slot = uses_slot || tag.iter().flatten().any(|piece| matches!(piece, Piece::Slot));
        let unlimited = if flags.fill || flags.fill_plainly { Batching::Fill } else { Batching::UpTo(1) };
        let batching = flags.max_args.map_or(unlimited, Batching::UpTo);
        Ok(Template { form, tag, batching, repeats: !flags.fill_plainly, uses_slot, suits_any_list, own_bytes })
    }

    /// Says now if the program is missing, unless items name it.
    pub fn check_program(&self) -> anyhow::Result<()> {
        let name = match &self.form {
            Form::Script(script) => script.shell.clone(),
            Form::Words(words) => match &words[0].0[..] {
                [Piece::Text(name)] => OsString::from_vec(name.clone()),
                // Only a script has a blank before its first placeholder and no folder.
                [Piece::Text(start), ..]
                    if start.contains(&b' ') && !start.starts_with(b"/") && !start.starts_with(b".") =>
                {
                    bail!("the command's name has a space; if it is a script, add --shell")
                }
                [] => OsString::new(),
                _ => return Ok(()),
            },
        };
        match Program::new(&name).check() {
            Err(error) if name.as_bytes().contains(&b' ') => bail!("{error}; if it is a script, add --shell"),
            checked => Ok(checked?),
        }
    }

    fn filling<'a>(&self, rows: &'a [Row], number: u64, slot: Option<usize>) -> Filling<'a> {
        let rows = if self.batching == Batching::UpTo(0) { &[] } else { rows };
        Filling { rows, number, slot, repeats: self.repeats, counts_through: self.batching != Batching::Fill }
    }

    /// The task's command, or why it has none.
    pub fn command(&self, task: &Task, slot: Option<usize>) -> Result<Command, String> {
        match task.rows.iter().find_map(Row::problem) {
            Some(problem) => Err(problem.to_owned()),
            None => self.fill(&self.filling(&task.rows, task.number, slot)),
        }
    }

    fn fill(&self, filling: &Filling<'_>) -> Result<Command, String> {
        let words = match &self.form {
            Form::Words(words) => words,
            Form::Script(script) => {
                let text = script.fill(filling)?;
                let words = vec![script.shell.clone(), "-c".into(), "--".into(), OsString::from_vec(text.clone())];
                return Ok(Command { words, text });
            }
        };
        let (mut arguments, mut texts) = (Vec::new(), Vec::new());
        for (word, is_script) in words {
            let filling = Filling { repeats: filling.repeats && !is_script, ..*filling };
            let Some(chunks) = filling.fill(word)? else { continue };
            for argument in chunks.split(|chunk| matches!(chunk, Chunk::Gap) && !is_script) {
                let mut text = if argument.is_empty() { quote(b"") } else { Vec::new() };
                for chunk in argument {
                    text.extend(match chunk {
                        Chunk::Item(item) if *is_script => check_spliced(item).map(|()| quote(item))?,
                        Chunk::Item(item) => quote(item),
                        _ => quote_sparingly(chunk.bytes()),
                    });
                }
                arguments.push(OsString::from_vec(argument.iter().flat_map(Chunk::bytes).copied().collect()));
                texts.push(text);
            }
        }
        if arguments.is_empty() {
            return Err("with -n 0, nothing is left of the command".to_owned());
        }
        Ok(Command { words: arguments, text: texts.join(&b' ') })
    }

    /// What begins each line of the task's output.
    pub fn tag(&self, task: &Task, slot: usize) -> Result<Vec<u8>, String> {
        let Some(tag) = &self.tag else { return Ok(Vec::new()) };
        let filling = Filling { rows: &task.rows, repeats: false, ..self.filling(&task.rows, task.number, Some(slot)) };
        Ok(filling.fill(tag)?.iter().flatten().flat_map(Chunk::bytes).chain(b"\t").copied().collect())
    }

    pub fn own_bytes(&self) -> usize {
        self.own_bytes
    }

    /// The most that `row` adds to a command. `None` if it would make that fail.
    pub fn bytes_for(&self, row: &Row) -> Option<usize> {
        row.problem().is_none().then_some(())?;
        let filling = Filling { counts_through: false, ..self.filling(slice::from_ref(row), 0, None) };
        let length = |rows| self.fill(&Filling { rows, ..filling }).map(|command| command.text.len());
        match length(filling.rows) {
            Ok(with) => {
                let added = with + 1 - length(&[]).unwrap_or(0);
                // The variables of a script get longer names as they get more.
                Some(if matches!(self.form, Form::Script(_)) { added + added / 2 } else { added })
            }
            // Its missing column may be another row's.
            Err(_) if self.counts_through_rows() => Some(row.bytes()),
            Err(_) => None,
        }
    }

    fn counts_through_rows(&self) -> bool {
        let is_numbered = |piece: &Piece| matches!(piece, Piece::Item(Field::Numbered(_), _));
        self.batching != Batching::Fill
            && match &self.form {
                Form::Words(words) => words.iter().flat_map(|(word, _)| word).any(is_numbered),
                Form::Script(script) => script.pieces().any(is_numbered),
            }
    }
}
