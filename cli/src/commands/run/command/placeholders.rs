//! Finds the placeholders in a word, and says what each makes of an item.

use std::path::is_separator;

use anyhow::{bail, ensure};

use crate::platform::{SYSTEM, System};

/// Each with its spelling. One that ends another comes after it.
const PARTS: [(&str, Part); 5] =
    [("/.", Part::Stem), ("//", Part::Folder), ("/", Part::Name), (".", Part::NoExtension), ("", Part::Whole)];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Whole,
    NoExtension,
    Name,
    Folder,
    Stem,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Field {
    /// Every column.
    All,
    /// Counted from 1, or backwards from -1.
    Numbered(isize),
    /// Counted from 0.
    Named(usize),
}

#[derive(Clone, PartialEq, Eq)]
pub enum Piece {
    Text(Vec<u8>),
    Item(Field, Part),
    Number,
    Slot,
}

/// Which placeholders there are.
pub struct Syntax<'a> {
    /// The only one, from `-I`.
    pub custom: Option<&'a str>,
    /// From `--header`.
    pub names: &'a [Vec<u8>],
    /// Without columns `{2}` can only be text, as in a regular expression.
    pub has_columns: bool,
}

impl Syntax<'_> {
    pub(super) fn parse(&self, word: &[u8]) -> anyhow::Result<Vec<Piece>> {
        let (mut pieces, mut at) = (Vec::new(), 0);
        while at < word.len() {
            match (self.placeholder_at(word, at)?, pieces.last_mut()) {
                (Some((piece, length)), _) => {
                    pieces.push(piece);
                    at += length - 1;
                }
                (None, Some(Piece::Text(text))) => text.push(word[at]),
                (None, _) => pieces.push(Piece::Text(vec![word[at]])),
            }
            at += 1;
        }
        Ok(pieces)
    }

    /// The placeholder that begins there, and its length.
    fn placeholder_at(&self, word: &[u8], at: usize) -> anyhow::Result<Option<(Piece, usize)>> {
        if let Some(custom) = self.custom {
            let is_here = word[at..].starts_with(custom.as_bytes());
            return Ok(is_here.then_some((Piece::Item(Field::All, Part::Whole), custom.len())));
        }
        let Some(rest) = word[at..].strip_prefix(b"{") else { return Ok(None) };
        let end = rest.iter().position(|byte| b"{}".contains(byte)).filter(|&end| rest[end] == b'}');
        let Some(inner) = end.map(|end| &rest[..end]) else { return Ok(None) };
        // `${1}` and `${#}` are the shell's.
        if word[..at].ends_with(b"$") && !inner.is_empty() {
            return Ok(None);
        }
        Ok(self.meaning_of(inner)?.map(|piece| (piece, inner.len() + 2)))
    }

    fn meaning_of(&self, inner: &[u8]) -> anyhow::Result<Option<Piece>> {
        let shown = || format!("{{{}}}", String::from_utf8_lossy(inner));
        let readings = PARTS.map(|(suffix, part)| inner.strip_suffix(suffix.as_bytes()).map(|field| (field, part)));
        for (field, part) in readings.into_iter().flatten() {
            if let Some(field) = self.field_of(field)? {
                return Ok(Some(Piece::Item(field, part)));
            }
        }
        let is_name = |(field, _): (&[u8], Part)| {
            let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || *byte == b'_';
            let is_inner = |byte: &u8| is_letter(byte) || b" -".contains(byte);
            [field.first(), field.last()].iter().all(|end| end.is_some_and(is_letter)) && field.iter().all(is_inner)
        };
        match inner {
            b"#" => Ok(Some(Piece::Number)),
            b"%" => Ok(Some(Piece::Slot)),
            [b'=', _, .., b'='] => {
                bail!("{} is Perl for GNU parallel, which `run` lacks; use --shell, or -I to keep it as text", shown())
            }
            _ if !self.names.is_empty() && readings.into_iter().flatten().any(is_name) => {
                let names: Vec<_> = self.names.iter().map(|name| String::from_utf8_lossy(name)).collect();
                bail!(
                    "{} is no column: the header has {names:?}. Check the name, --colsep and that the header is the \
                     first line; if it is meant as text, put a space after the brace",
                    shown()
                )
            }
            _ => Ok(None),
        }
    }

    fn field_of(&self, text: &[u8]) -> anyhow::Result<Option<Field>> {
        if text.is_empty() {
            return Ok(Some(Field::All));
        }
        if let Some(at) = self.names.iter().position(|name| name == text) {
            let name = String::from_utf8_lossy(text);
            let is_unique = !self.names[at + 1..].iter().any(|other| other == text);
            ensure!(is_unique, "the header has two columns named {name:?}; rename one, or write {{{}}}", at + 1);
            return Ok(Some(Field::Named(at)));
        }
        let number = str::from_utf8(text).ok().filter(|text| !text.starts_with('+')).and_then(|text| text.parse().ok());
        Ok(number.filter(|&number| number == 1 || number != 0 && self.has_columns).map(Field::Numbered))
    }
}

impl Part {
    pub fn of(self, path: &[u8]) -> &[u8] {
        let name_at = path.iter().rposition(|&byte| is_separator(byte.into())).map_or(0, |slash| slash + 1);
        let dot = path[name_at..].iter().rposition(|&byte| byte == b'.').map_or(path.len(), |dot| name_at + dot);
        match self {
            Part::Whole => path,
            Part::NoExtension => &path[..dot],
            Part::Name => &path[name_at..],
            Part::Stem => &path[name_at..dot],
            Part::Folder => folder_of(path),
        }
    }
}

/// As dirname(1).
fn folder_of(path: &[u8]) -> &[u8] {
    let up_to_last = |text: &[u8], is_slash: bool| {
        text.iter().rposition(|&byte| is_separator(byte.into()) == is_slash).map_or(0, |last| last + 1)
    };
    let name_at = up_to_last(&path[..up_to_last(path, false)], true);
    match &path[..up_to_last(&path[..name_at], false)] {
        b"" if path.first().is_some_and(|&first| is_separator(first.into())) => &path[..1],
        // Without its slash, a drive's name means the current folder there.
        [_, b':'] if SYSTEM == System::Windows => &path[..3],
        b"" => b".",
        folder => folder,
    }
}
