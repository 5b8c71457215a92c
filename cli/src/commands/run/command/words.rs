//! Fills a word's placeholders with a task's items.

use std::borrow::Cow;

use super::placeholders::{Field, Piece};
use crate::commands::run::task::Row;

/// What the placeholders stand for in one command.
#[derive(Clone, Copy)]
pub struct Filling<'a> {
    pub rows: &'a [Row],
    pub number: u64,
    /// With none, `{%}` stays as it is.
    pub slot: Option<usize>,
    /// Whether a word is repeated for each row. Otherwise its placeholder takes them all.
    pub repeats: bool,
    /// Whether `{2}` counts through the columns of all rows, and not those of each.
    pub counts_through: bool,
}

pub enum Chunk<'a> {
    Text(Cow<'a, [u8]>),

    Item(&'a [u8]),
    /// The next argument begins.
    Gap,
}

impl<'a> Filling<'a> {
    /// `None` if the word is left out, for want of rows.
    pub fn fill(&self, word: &'a [Piece]) -> Result<Option<Vec<Chunk<'a>>>, String> {
        let varies = word.iter().any(|piece| matches!(piece, Piece::Item(field, _) if self.is_of_each_row(*field)));
        let mut chunks = Vec::new();
        if !varies || !self.repeats && !self.rows.is_empty() {
            self.fill_with(word, self.rows, &mut chunks)?;
            return Ok(Some(chunks));
        }
        for rows in self.rows.chunks(1) {
            self.fill_with(word, rows, &mut chunks)?;
            chunks.push(Chunk::Gap);
        }
        Ok(chunks.pop().map(|_| chunks))
    }

    fn is_of_each_row(&self, field: Field) -> bool {
        !(self.counts_through && matches!(field, Field::Numbered(_)))
    }

    fn fill_with(&self, word: &'a [Piece], rows: &'a [Row], chunks: &mut Vec<Chunk<'a>>) -> Result<(), String> {
        let text = |text: String| Chunk::Text(text.into_bytes().into());
        for piece in word {
            match piece {
                Piece::Text(text) => chunks.push(Chunk::Text(text.into())),
                Piece::Number => chunks.push(text(self.number.to_string())),
                Piece::Slot => chunks.push(text(self.slot.map_or("{%}".to_owned(), |slot| slot.to_string()))),
                Piece::Item(field, part) => {
                    let groups = if self.is_of_each_row(*field) { rows.chunks(1).collect() } else { vec![self.rows] };
                    for rows in groups {
                        for item in select(*field, rows.iter().flat_map(Row::columns).collect())? {
                            chunks.extend([Chunk::Item(part.of(item)), Chunk::Gap]);
                        }
                    }
                    chunks.pop();
                }
            }
        }
        Ok(())
    }
}

fn select(field: Field, columns: Vec<&[u8]>) -> Result<Vec<&[u8]>, String> {
    let (number, at) = match field {
        Field::All => return Ok(columns),
        Field::Named(at) => (at as isize + 1, Some(at)),
        Field::Numbered(number @ 1..) => (number, Some(number as usize - 1)),
        Field::Numbered(number) => (number, columns.len().checked_add_signed(number)),
    };
    let column = at.and_then(|at| columns.get(at));
    Ok(vec![column.ok_or_else(|| format!("it has no column {number}, only {}", columns.len()))?])
}

impl Chunk<'_> {
    /// A gap is a space.
    pub fn bytes(&self) -> &[u8] {
        match self {
            Chunk::Text(text) => text,
            Chunk::Item(item) => item,
            Chunk::Gap => b" ",
        }
    }
}

/// The word as text, with NUL for each item.
pub fn outline(word: &[Piece]) -> String {
    let text = word.iter().map(|piece| match piece {
        Piece::Text(text) => String::from_utf8_lossy(text),
        Piece::Item(..) => "\0".into(),
        Piece::Number | Piece::Slot => "1".into(),
    });
    text.collect()
}
