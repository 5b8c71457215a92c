//! Why a file cannot be read.

use std::io;

/// The size of the largest network file.
pub const MAX_FILE_BYTES: u64 = 1 << 30;
/// The most levels of brackets or elements that a network file can nest.
pub const MAX_NESTING: usize = 64;

/// Why a network file cannot be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)] // Each variant's message is its documentation.
pub enum ReadError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("the file is past the limit of {MAX_FILE_BYTES} bytes; use a smaller network")]
    TooLarge,
    #[error("the file holds no nodes or links; check that it was saved whole")]
    Empty,
    #[error("line {line}: {cause}")]
    Malformed { line: usize, cause: String },
    #[error("no link has a weight named {name:?}; {}", choices(found))]
    NoSuchWeight { name: String, found: Vec<String> },
}

fn choices(found: &[String]) -> String {
    match found {
        [] => "the links have no named attributes, so leave the name out".to_owned(),
        _ => format!("pick one of {}", found.iter().map(|name| excerpt(name)).collect::<Vec<_>>().join(", ")),
    }
}

/// What is wrong at a byte offset. Readers count no lines: only a flaw that is reported needs its line.
#[derive(Debug)]
pub(super) struct Flaw {
    at: usize,
    cause: String,
}

pub(super) type Parsed<T> = Result<T, Flaw>;

impl Flaw {
    pub fn new(at: usize, cause: impl Into<String>) -> Flaw {
        Flaw { at, cause: cause.into() }
    }

    pub fn too_deep(at: usize) -> Flaw {
        Flaw::new(at, format!("the nesting is past the limit of {MAX_NESTING} levels; flatten the file"))
    }

    pub fn second_graph(at: usize) -> Flaw {
        Flaw::new(at, "a second graph begins here; keep one graph in each file")
    }

    pub fn unclosed(at: usize, what: &str) -> Flaw {
        Flaw::new(at, format!("this {what} is never closed; close it, or check that the file was saved whole"))
    }

    pub fn located_in(self, text: &str) -> ReadError {
        ReadError::Malformed { line: line_at(text, self.at), cause: self.cause }
    }
}

pub(super) fn line_at(text: &str, at: usize) -> usize {
    1 + text.bytes().take(at).filter(|&byte| byte == b'\n').count()
}

/// The offset in `text` of `part`, which is a slice of it.
pub(super) fn offset(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}

/// The start of a user's text, quoted and with control characters escaped.
pub(super) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// A count with its noun, as in `1 loop` and `2 loops`.
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
