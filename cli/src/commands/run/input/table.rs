//! Splits items into columns.

use std::sync::Once;

use anyhow::{Context, bail, ensure};
use regex::bytes::{Regex, RegexBuilder};

pub type Columns = Vec<Vec<u8>>;

#[derive(Clone)]
pub enum Splitter {
    Whole,
    /// The columns lose the blanks around them, as in GNU parallel.
    Pattern(Regex),
    Csv(u8),
}

impl Splitter {
    pub fn new(colsep: Option<&str>, is_csv: bool) -> anyhow::Result<Splitter> {
        Ok(match (colsep, is_csv) {
            (None, false) => Splitter::Whole,
            (None, true) => Splitter::Csv(b','),
            (Some(r"\t"), true) => Splitter::Csv(b'\t'),
            (Some(text), true) => match text.as_bytes() {
                &[separator] | &[b'\\', separator @ (b'|' | b'.')] => Splitter::Csv(separator),
                _ => bail!("with --csv, --colsep is one character, not {text:?}"),
            },
            (Some(text), false) => {
                let pattern = RegexBuilder::new(text).unicode(false).build().context("bad --colsep")?;
                ensure!(
                    !pattern.is_match(b""),
                    r"--colsep is a regular expression, and {text:?} matches everywhere; for a bar, write '\|'"
                );
                Splitter::Pattern(pattern)
            }
        })
    }

    pub fn is_whole(&self) -> bool {
        matches!(self, Splitter::Whole)
    }

    pub fn split(&self, item: Vec<u8>) -> Result<Columns, String> {
        match self {
            Splitter::Whole => Ok(vec![item]),
            Splitter::Pattern(pattern) => {
                let columns: Columns = pattern.split(&item).map(|column| column.trim_ascii().to_vec()).collect();
                check_quotes(&columns).map(|()| columns)
            }
            Splitter::Csv(separator) => {
                let mut reader = csv::ReaderBuilder::new();
                reader.delimiter(*separator).has_headers(false).flexible(true).buffer_capacity(item.len() + 1);
                match &reader.from_reader(&*item).into_byte_records().flatten().take(2).collect::<Vec<_>>()[..] {
                    [] => Ok(vec![vec![]]),
                    [record] if item.iter().filter(|&&byte| byte == b'"').count() % 2 == 0 => {
                        Ok(record.iter().map(<[u8]>::to_vec).collect())
                    }
                    _ => Err("it has a lone quote, and takes the lines up to the next with it; in CSV, a column \
                              that holds a quote is quoted, and that quote doubled"
                        .to_owned()),
                }
            }
        }
    }
}

/// A pattern knows nothing of the quotes that a spreadsheet writes.
fn check_quotes(columns: &Columns) -> Result<(), String> {
    static WARNING: Once = Once::new();
    let Some(at) = columns.iter().position(|column| column.starts_with(b"\"")) else { return Ok(()) };
    WARNING.call_once(|| log::warn!("a column is in quotes, which --colsep keeps; to take them off, add --csv"));
    let is_open = |column: &Vec<u8>| column.iter().filter(|&&byte| byte == b'"').count() % 2 == 1;
    let opens = columns[at..].iter().position(|column| column.starts_with(b"\"") && is_open(column));
    match opens {
        Some(open) if columns[at + open + 1..].iter().any(|column| column.ends_with(b"\"") && is_open(column)) => {
            Err(format!("its column {} has the separator inside quotes; add --csv", at + open + 1))
        }
        _ => Ok(()),
    }
}
