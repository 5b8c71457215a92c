//! The tokens of Graphviz's DOT language.

use std::borrow::Cow;

use super::error::{Flaw, Parsed, excerpt, offset};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token<'a> {
    /// A keyword, a name or a numeral.
    Bare(&'a str),
    /// A string in quotes or angle brackets, which is never a keyword.
    Quoted(Cow<'a, str>),
    /// `--` or `->`.
    Edge,
    Mark(char),
    End,
}

impl Token<'_> {
    pub fn is(&self, keyword: &str) -> bool {
        matches!(self, Token::Bare(word) if word.eq_ignore_ascii_case(keyword))
    }

    pub fn described(&self) -> String {
        match self {
            Token::Bare(text) => excerpt(text),
            Token::Quoted(text) => excerpt(text),
            Token::Edge => "an edge".to_owned(),
            Token::Mark(mark) => format!("`{mark}`"),
            Token::End => "the end of the file".to_owned(),
        }
    }
}

pub(super) struct Tokens<'a> {
    text: &'a str,
    rest: &'a str,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Tokens<'a> {
        Tokens { text, rest: text }
    }

    /// The next token, with its offset.
    pub fn take(&mut self) -> Parsed<(usize, Token<'a>)> {
        self.skip_blanks()?;
        let at = self.at();
        let token = match self.rest.chars().next() {
            None => Token::End,
            Some('"') => Token::Quoted(self.joined_strings()?),
            Some('<') => Token::Quoted(self.html()?.into()),
            Some(mark @ ('{' | '}' | '[' | ']' | ';' | ',' | ':' | '=')) => {
                self.advance(1);
                Token::Mark(mark)
            }
            Some(_) if self.rest.starts_with("--") || self.rest.starts_with("->") => {
                self.advance(2);
                Token::Edge
            }
            Some(_) => Token::Bare(self.bare()?),
        };
        Ok((at, token))
    }

    fn at(&self) -> usize {
        offset(self.text, self.rest)
    }

    fn advance(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest;
        taken
    }

    fn skip_blanks(&mut self) -> Parsed<()> {
        loop {
            self.rest = self.rest.trim_start();
            if self.rest.starts_with('#') || self.rest.starts_with("//") {
                self.rest = self.rest.trim_start_matches(|c| c != '\n');
            } else if let Some(comment) = self.rest.strip_prefix("/*") {
                self.rest = comment.split_once("*/").ok_or_else(|| Flaw::unclosed(self.at(), "comment"))?.1;
            } else {
                return Ok(());
            }
        }
    }

    /// Graphviz would split `10.0.0.1` or `leaf-1` into several nodes, which no author means, so they are refused.
    fn bare(&mut self) -> Parsed<&'a str> {
        let at = self.at();
        let is_letter = |c: char| c.is_ascii_alphanumeric() || c == '_' || !(c.is_ascii() || c.is_whitespace());
        let ends_word = |&(index, c): &(usize, char)| match c {
            '-' => self.rest[index + 1..].starts_with(['-', '>']),
            _ => !is_letter(c) && c != '.',
        };
        let length = self.rest.char_indices().find(ends_word).map_or(self.rest.len(), |(index, _)| index);
        let word = self.advance(if length == 0 { self.rest.chars().next().map_or(0, char::len_utf8) } else { length });
        let is_name = word.chars().all(is_letter) && !word.starts_with(|c: char| c.is_ascii_digit());
        if is_name || word.parse::<f64>().is_ok() {
            return Ok(word);
        }
        Err(Flaw::new(at, format!("{} is neither a plain name nor a number; put it in double quotes", excerpt(word))))
    }

    fn joined_strings(&mut self) -> Parsed<Cow<'a, str>> {
        let mut string = self.string()?;
        loop {
            self.skip_blanks()?;
            let Some(rest) = self.rest.strip_prefix('+') else { return Ok(string) };
            self.rest = rest;
            self.skip_blanks()?;
            if !self.rest.starts_with('"') {
                return Err(Flaw::new(self.at(), "a + joins two strings; put what follows it in double quotes"));
            }
            string.to_mut().push_str(&self.string()?);
        }
    }

    fn string(&mut self) -> Parsed<Cow<'a, str>> {
        let mut escaped = false;
        let closes = |c| {
            let closes = c == '"' && !escaped;
            escaped = c == '\\' && !escaped;
            closes
        };
        let length = self.rest[1..].find(closes).ok_or_else(|| Flaw::unclosed(self.at(), "quote"))?;
        let inner = &self.advance(length + 2)[1..=length];
        Ok(if inner.contains('\\') { inner.replace("\\\"", "\"").replace("\\\n", "").into() } else { inner.into() })
    }

    fn html(&mut self) -> Parsed<&'a str> {
        let mut depth = 0;
        let closes = |c| {
            depth += i32::from(c == '<') - i32::from(c == '>');
            depth == 0
        };
        let end = self.rest.find(closes).ok_or_else(|| Flaw::unclosed(self.at(), "<"))?;
        Ok(&self.advance(end + 1)[1..end])
    }
}
