//! The command with its placeholders.

use std::ffi::OsString;
use std::slice;

use anyhow::ensure;

use super::form::{Command, Form};
use super::placeholders::{Field, Part, Piece, Syntax};
use super::words::{Chunk, Filling};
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
            words.iter().map(|word| parse(word.as_encoded_bytes())).collect::<Result<Vec<_>, _>>()
        };
        let mut words = parse_with(syntax)?;
        let suits_any_list = !words.iter().flatten().any(|piece| *piece == Piece::Number)
            && parse_with(&Syntax { has_columns: true, ..*syntax }).is_ok_and(|in_lists| in_lists == words);
        let has_placeholder = words.iter().flatten().any(|piece| !matches!(piece, Piece::Text(_)));
        if !has_placeholder && syntax.custom.is_none() && flags.max_args != Some(0) {
            words.push(vec![ITEM]);
        }
        let uses_slot = words.iter().flatten().any(|piece| matches!(piece, Piece::Slot));
        let form = if flags.shell { Form::script(words)? } else { Form::words(words, flags.worker) };
        let tag = match &output.tagstring {
            Some(text) => Some(syntax.parse(text.as_encoded_bytes())?),
            None => output.tag.then(|| vec![ITEM]),
        };
        let uses_slot = uses_slot || tag.iter().flatten().any(|piece| matches!(piece, Piece::Slot));
        let unlimited = if flags.fill || flags.fill_plainly { Batching::Fill } else { Batching::UpTo(1) };
        let batching = flags.max_args.map_or(unlimited, Batching::UpTo);
        Ok(Template { form, tag, batching, repeats: !flags.fill_plainly, uses_slot, suits_any_list, own_bytes })
    }

    /// Says now if the program is missing, unless items name it.
    pub fn check_program(&self) -> anyhow::Result<()> {
        self.form.check_program()
    }

    fn filling<'a>(&self, rows: &'a [Row], number: u64, slot: Option<usize>) -> Filling<'a> {
        let rows = if self.batching == Batching::UpTo(0) { &[] } else { rows };
        Filling { rows, number, slot, repeats: self.repeats, counts_through: self.batching != Batching::Fill }
    }

    /// The task's command, or why it has none.
    pub fn command(&self, task: &Task, slot: Option<usize>) -> Result<Command, String> {
        match task.rows.iter().find_map(Row::problem) {
            Some(problem) => Err(problem.to_owned()),
            None => self.form.fill(&self.filling(&task.rows, task.number, slot)),
        }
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
        let length = |rows| self.form.fill(&Filling { rows, ..filling }).map(|command| command.text.len());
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
        self.batching != Batching::Fill && self.form.pieces().any(is_numbered)
    }
}
