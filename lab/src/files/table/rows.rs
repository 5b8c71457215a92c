//! Splits a table into rows and cells.
//!
//! Unlike a plain CSV parser this also splits at runs of blanks, keeps a tuple whole, sees a quote that follows a
//! space, and refuses a quote that is never closed, which would otherwise swallow the rest of the file.

use std::borrow::Cow;

use crate::files::error::{Flaw, Parsed, offset};
use crate::files::python;

/// The most columns that a table can have.
const MAX_COLUMNS: usize = 16_384;
/// What may stand between a link's ends.
const ARROWS: [&str; 10] = ["-", "--", "---", "->", "-->", "<->", "<-->", "=>", "→", "↔"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Separator {
    Mark(char),
    Blanks,
}

/// A row that is not empty. Its cells are trimmed, and its last cell is not empty.
pub(super) struct Row<'a> {
    pub at: usize,
    pub cells: Vec<Cow<'a, str>>,
    /// It begins with `#` or `%` and no space, as both a comment and a name may.
    pub marked: bool,
}

impl Row<'_> {
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell)
    }
}

#[derive(Clone)]
pub(super) struct Rows<'a> {
    text: &'a str,
    rest: &'a str,
    separator: Separator,
    /// This row has a bracket that never closes, so its others are plain text too.
    is_unbalanced: bool,
}

impl<'a> Rows<'a> {
    /// The rows of `text` from the offset `at`.
    pub fn new(text: &'a str, at: usize, separator: Separator) -> Rows<'a> {
        Rows { text, rest: &text[at..], separator, is_unbalanced: false }
    }

    fn row(&mut self) -> Parsed<Row<'a>> {
        self.skip_padding();
        let at = offset(self.text, self.rest);
        let marked = self.rest.starts_with(['#', '%']);
        let is_prose = |rest: &str| rest.trim_start_matches(['#', '%']).starts_with(char::is_whitespace);
        let mut cells = Vec::new();
        self.is_unbalanced = false;
        if !(marked && (self.separator == Separator::Blanks || is_prose(self.rest))) {
            loop {
                cells.push(self.cell()?);
                if cells.len() > MAX_COLUMNS {
                    return Err(Flaw::new(at, format!("this row is past the limit of {MAX_COLUMNS} columns")));
                }
                match self.separator {
                    Separator::Mark(mark) if self.rest.starts_with(mark) => self.rest = &self.rest[mark.len_utf8()..],
                    Separator::Blanks if !self.rest.is_empty() && !self.rest.starts_with(['\n', '#']) => {}
                    _ => break,
                }
            }
        }
        self.rest = &self.rest[self.rest.find('\n').map_or(self.rest.len(), |end| end + 1)..];
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        if self.separator == Separator::Blanks && cells.len() > 2 && ARROWS.contains(&&*cells[1]) {
            cells.remove(1);
        }
        Ok(Row { at, cells, marked })
    }

    fn cell(&mut self) -> Parsed<Cow<'a, str>> {
        self.skip_padding();
        let at = offset(self.text, self.rest);
        let separator = self.separator;
        // NetworkX writes a link's attributes as a Python dictionary, which runs to the end of the line.
        let is_dictionary = python::is_dictionary(self.rest);
        let ends_cell = |c: char| match separator {
            _ if is_dictionary => c == '\n',
            Separator::Mark(mark) => c == mark || c == '\n',
            Separator::Blanks => c.is_whitespace(),
        };
        let cell = if let Some(inner) = self.rest.strip_prefix('"') {
            let mut end = 0;
            loop {
                end += inner[end..].find('"').ok_or_else(|| Flaw::unclosed(at, "quote"))?;
                if !inner[end + 1..].starts_with('"') {
                    break;
                }
                end += 2;
            }
            self.rest = &inner[end + 1..];
            if self.rest.starts_with(|c: char| !ends_cell(c) && !c.is_whitespace()) {
                return Err(stray_quote(at));
            }
            let cell = inner[..end].trim();
            if cell.contains('"') { cell.replace("\"\"", "\"").into() } else { cell.into() }
        } else {
            let (cell, rest) = self.rest.split_at(self.bare_length(ends_cell));
            self.rest = rest;
            cell.trim().into()
        };
        self.skip_padding();
        if separator != Separator::Blanks && self.rest.starts_with(|c| !ends_cell(c)) {
            return Err(stray_quote(at));
        }
        Ok(cell)
    }

    /// The length of a cell without quotes. Round brackets protect what they hold, as in the tuple `(0, 1)`.
    fn bare_length(&mut self, ends_cell: impl Fn(char) -> bool) -> usize {
        let mut length = 0;
        loop {
            let rest = &self.rest[length..];
            length += rest.find(|c| ends_cell(c) || (c == '(' && !self.is_unbalanced)).unwrap_or(rest.len());
            if self.is_unbalanced || !self.rest[length..].starts_with('(') {
                return length;
            }
            match python::bracketed_length(&self.rest[length..]) {
                Some(bracketed) => length += bracketed,
                None => self.is_unbalanced = true,
            }
        }
    }

    fn skip_padding(&mut self) {
        let separator = self.separator;
        self.rest =
            self.rest.trim_start_matches(|c| char::is_whitespace(c) && c != '\n' && separator != Separator::Mark(c));
    }
}

fn stray_quote(at: usize) -> Flaw {
    Flaw::new(at, "text follows a closing quote; quote the whole cell, and write each quote within it twice")
}

impl<'a> Iterator for Rows<'a> {
    type Item = Parsed<Row<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.rest.is_empty() {
            match self.row() {
                Ok(row) if row.cells.is_empty() => {}
                Ok(row) => return Some(Ok(row)),
                Err(flaw) => {
                    self.rest = &self.text[self.text.len()..];
                    return Some(Err(flaw));
                }
            }
        }
        None
    }
}
