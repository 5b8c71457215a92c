//! The input of one command.

use serde::{Deserialize, Serialize};

/// How much of an item a message shows.
const SHOWN_LETTERS: usize = 200;

/// One line of input, or one combination of several lists' items.
#[derive(Serialize, Deserialize)]
pub struct Row {
    /// Counted from 1, empty lines included.
    pub number: u64,
    /// With NUL between them, which none can hold. Or why the line cannot be used.
    columns: Result<Box<[u8]>, Box<str>>,
}

impl Row {
    pub fn new(number: u64, columns: Result<Vec<Vec<u8>>, String>) -> Row {
        Row { number, columns: columns.map(|columns| columns.join(&0).into()).map_err(Into::into) }
    }

    pub fn problem(&self) -> Option<&str> {
        self.columns.as_ref().err().map(|problem| &**problem)
    }

    pub fn columns(&self) -> impl Iterator<Item = &[u8]> {
        self.columns.iter().flat_map(|columns| columns.split(|&byte| byte == 0))
    }

    pub fn bytes(&self) -> usize {
        self.columns.as_ref().map_or_else(|problem| problem.len(), |columns| columns.len())
    }
}

#[derive(Serialize, Deserialize)]
pub struct Task {
    /// `{#}`: counted from 1.
    pub number: u64,
    /// One at least.
    pub rows: Box<[Row]>,
}

impl Task {
    pub fn columns(&self) -> impl Iterator<Item = &[u8]> {
        self.rows.iter().flat_map(Row::columns)
    }

    pub fn joined_by(&self, separator: u8) -> Vec<u8> {
        self.columns().collect::<Vec<_>>().join(&separator)
    }

    /// How messages name it.
    pub fn label(&self) -> String {
        let text: String = String::from_utf8_lossy(&self.joined_by(b' ')).chars().take(SHOWN_LETTERS).collect();
        match &*self.rows {
            [first, .., last] => format!("lines {} to {} ({text:?})", first.number, last.number),
            [row] if row.problem().is_none() => format!("line {} ({text:?})", row.number),
            rows => format!("line {}", rows[0].number),
        }
    }
}
