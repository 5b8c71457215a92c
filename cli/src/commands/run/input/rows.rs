//! Makes rows of the lists' items: it names and splits their columns, pairs them and combines them.

use std::iter;

use anyhow::{anyhow, ensure};

use super::items::{Cutting, Item};
use super::lists::{Lists, Stream};
use super::table::{Columns, Splitter};
use crate::commands::run::flags::InputFlags;
use crate::commands::run::task::Row;

/// The first list is streamed. The others are gone through many times, and each may take this much memory.
const MAX_KEPT_BYTES: usize = 64 << 20;
const BYTES_PER_ROW: usize = 64;

pub struct Rows {
    /// The names of the columns, with `--header`.
    pub names: Columns,
    pub rows: Stream<Row>,
}

/// An item as a row of its own, and whether it is blank.
type Part = (Row, bool);

impl Rows {
    pub fn open(Lists(groups): Lists, flags: &InputFlags, max_bytes: usize) -> anyhow::Result<Rows> {
        let delimiter = flags.delimiter.clone().or(flags.null.then(|| [0].into()));
        let cutting = Cutting { delimiter, is_csv: flags.csv, max_bytes };
        let splitter = Splitter::new(flags.colsep.as_deref(), flags.csv)?;
        let (mut names, mut streams) = (Vec::new(), Vec::new());
        for group in groups {
            let mut lists = Vec::new();
            for list in group {
                let mut items = list.open(&cutting, flags.header.is_some() || !splitter.is_whole())?;
                let mut splitter = splitter.clone();
                let header = flags.header.map(|()| read_header(&mut items, &mut splitter)).transpose()?;
                let width = header.as_ref().map(Vec::len);
                names.extend(header.into_iter().flatten());
                lists.push(Box::new(items.map(move |item| Ok(split(item?, &splitter, width)))) as Stream<Part>);
            }
            streams.push(paired(if flags.link { wrapped(lists)? } else { lists }));
        }
        let first = streams.remove(0);
        let others = streams.into_iter().map(|rows| keep(rows, Row::bytes)).collect::<anyhow::Result<Vec<_>>>()?;
        Ok(Rows { names, rows: if others.is_empty() { first } else { combined(first, others) } })
    }
}

fn read_header(items: &mut Stream<Item>, splitter: &mut Splitter) -> anyhow::Result<Columns> {
    for item in items {
        let item = item?;
        if splitter.is_whole() && item.text.as_ref().is_ok_and(|text| text.contains(&b'\t')) {
            *splitter = Splitter::new(Some(r"\t"), false)?;
        }
        let names = item.text.and_then(|text| splitter.split(text));
        let names = names.map_err(|cause| anyhow!("cannot use the header in line {}: {cause}", item.number))?;
        if names.iter().any(|name| !name.trim_ascii().is_empty()) {
            return Ok(names.iter().map(|name| name.trim_ascii().to_vec()).collect());
        }
    }
    Ok(Vec::new())
}

fn split(Item { number, text, is_blank }: Item, splitter: &Splitter, width: Option<usize>) -> Part {
    let mut columns = text.and_then(|text| splitter.split(text));
    let is_empty = |columns: &[Vec<u8>]| columns.iter().all(|column| column.trim_ascii().is_empty());
    let is_blank = is_blank || !splitter.is_whole() && columns.as_deref().is_ok_and(is_empty);
    if let (Ok(found), Some(width)) = (&mut columns, width) {
        if found.len() < width || !is_empty(&found[width..]) {
            columns = Err(format!("the header names {width} columns, and it has {}", found.len()));
        } else {
            found.truncate(width);
        }
    }
    (Row::new(number, columns), is_blank)
}

fn joined<'a>(number: u64, rows: impl Iterator<Item = &'a Row>) -> Row {
    let mut columns = Vec::new();
    for row in rows {
        match row.problem() {
            Some(problem) => return Row::new(number, Err(problem.to_owned())),
            None => columns.extend(row.columns().map(<[u8]>::to_vec)),
        }
    }
    Row::new(number, Ok(columns))
}

/// It ends with the shortest list. A blank line keeps its place unless all lists have one there, or pairs would shift.
fn paired(mut lists: Vec<Stream<Part>>) -> Stream<Row> {
    Box::new(iter::from_fn(move || {
        loop {
            let parts = lists.iter_mut().map(Iterator::next).collect::<Option<anyhow::Result<Vec<Part>>>>()?;
            match parts {
                Ok(parts) if parts.iter().all(|&(_, is_blank)| is_blank) => {}
                Ok(mut parts) if parts.len() == 1 => return parts.pop().map(|(row, _)| Ok(row)),
                Ok(parts) => return Some(Ok(joined(parts[0].0.number, parts.iter().map(|(row, _)| row)))),
                Err(error) => return Some(Err(error)),
            }
        }
    }))
}

/// Makes each list as long as the longest, by starting it again.
fn wrapped(lists: Vec<Stream<Part>>) -> anyhow::Result<Vec<Stream<Part>>> {
    let mut lists = lists.into_iter().map(|list| keep(list, |(row, _)| row.bytes())).collect::<Result<Vec<_>, _>>()?;
    for list in &mut lists {
        while list.pop_if(|(_, is_blank)| *is_blank).is_some() {}
    }
    let longest = lists.iter().map(Vec::len).max().unwrap_or(0);
    let wrap = |list: Vec<Part>| -> Stream<Part> {
        Box::new((0..longest).map_while(move |at| {
            let (row, is_blank) = &list[at.checked_rem(list.len())?];
            Some(Ok((joined(at as u64 + 1, iter::once(row)), *is_blank)))
        }))
    };
    Ok(lists.into_iter().map(wrap).collect())
}

fn keep<T>(list: Stream<T>, bytes_of: impl Fn(&T) -> usize) -> anyhow::Result<Vec<T>> {
    let mut bytes = 0;
    list.map(|entry| {
        bytes += entry.as_ref().map_or(0, &bytes_of) + BYTES_PER_ROW;
        ensure!(
            bytes <= MAX_KEPT_BYTES,
            "a list takes more than {} MiB; give the longest first, and pair lists with :::+ in place of --link",
            MAX_KEPT_BYTES >> 20
        );
        entry
    })
    .collect()
}

/// Every combination, in which the last list changes fastest.
fn combined(mut first: Stream<Row>, others: Vec<Vec<Row>>) -> Stream<Row> {
    if others.iter().any(Vec::is_empty) {
        return Box::new(iter::empty());
    }
    let (mut current, mut places) = (None, vec![0; others.len()]);
    Box::new((1..).map_while(move |number| {
        let row = match current.take().map(Ok).or_else(|| first.next())? {
            Ok(row) => row,
            Err(error) => return Some(Err(error)),
        };
        let rest = others.iter().zip(&places).map(|(list, &place)| &list[place]);
        let combination = joined(number, iter::once(&row).chain(rest));
        for (place, list) in places.iter_mut().zip(&others).rev() {
            *place = (*place + 1) % list.len();
            if *place > 0 {
                current = Some(row);
                break;
            }
        }
        Some(Ok(combination))
    }))
}
