//! Decides what a table's columns mean.

use std::ops::Range;

use itertools::Itertools;

use super::decimals::is_number;
use super::frames;
use super::header::{Opening, bare_name, usual_width};
use super::rows::Row;
use crate::files::draft::Draft;
use crate::files::error::excerpt;

pub(super) struct Columns {
    pub ends: [usize; 2],
    pub weight: Option<usize>,
    /// The most cells that a row can have.
    pub width: usize,
    /// The ends are whole numbers, which a spreadsheet or NumPy may have written as `12.0` or `1.2e+01`.
    pub whole_ends: bool,
}

impl Columns {
    pub fn of(opening: &Opening<'_>, draft: &mut Draft) -> Columns {
        let names = opening.header.as_ref().map_or(&[][..], |header| &header.cells);
        let width = if names.is_empty() { usual_width(&opening.body) } else { names.len() };
        let is_end = |column: &usize| opening.named_ends.is_some_and(|ends| ends.contains(column));
        let mut others = (0..names.len()).filter(|column| !is_end(column));
        let named = others.clone().find(|&column| !names[column].is_empty() && draft.is_weight(&names[column]));
        let wanted = bare_name(draft.chosen_weight().unwrap_or("weight"));
        let named = named.or_else(|| others.find(|&column| !wanted.is_empty() && bare_name(&names[column]) == wanted));
        let numbered = draft.chosen_weight().and_then(|name| name.parse::<usize>().ok()?.checked_sub(1));
        let chosen = named.or(numbered);
        let first_two = |from: usize| (from..).filter(|&column| Some(column) != chosen).take(2).collect_array();
        let index = frames::index_columns(opening);
        // A column that looks like row numbers is an end after all if no two others are left.
        let index = (1..=index).rev().find(|&index| first_two(index).is_some_and(|[_, to]| to < width)).unwrap_or(0);
        let ends = opening.named_ends.or_else(|| first_two(index)).unwrap_or([0, 1]);
        let weight = match chosen {
            None if draft.chosen_weight().is_none() => implied_weight(opening, ends, index..width, draft),
            _ => chosen,
        };
        if let Some(empty) = named.filter(|&column| opening.body.iter().all(|row| row.cell(column).is_empty())) {
            draft.remark(format!("column {} is empty, so every link has the weight 1", excerpt(&names[empty])));
        }
        let is_whole = |row: &Row<'_>| ends.iter().all(|&column| whole_number(row.cell(column)).is_some());
        let width = if names.is_empty() { width.max(3) } else { width };
        Columns { ends, weight, width, whole_ends: opening.body.iter().all(is_whole) }
    }
}

/// With no column named for it, the weight is the third of `columns`, or else the only one left.
fn implied_weight(opening: &Opening<'_>, ends: [usize; 2], columns: Range<usize>, draft: &mut Draft) -> Option<usize> {
    let name = |column| opening.header.as_ref().map(|header| header.cell(column));
    let is_index = |column| name(column).is_some_and(|name| ["", "key", "index"].contains(&&*bare_name(name)));
    let (third, width) = (columns.start + 2, columns.end);
    let spare: Vec<usize> = columns.filter(|&column| !ends.contains(&column) && !is_index(column)).collect();
    let column = match spare[..] {
        _ if !ends.contains(&third) && !is_index(third) => third,
        [only] => only,
        [] => return None,
        _ => {
            draft.remark("no column is named weight, so every link has the weight 1".to_owned());
            return None;
        }
    };
    let mut cells = opening.body.iter().map(|row| row.cell(column)).filter(|cell| !cell.is_empty());
    let Some(first) = cells.clone().next().filter(|first| !first.starts_with('{')) else { return Some(column) };
    let title = name(column).map_or((column + 1).to_string(), excerpt);
    if !cells.any(is_number) {
        let first = excerpt(first);
        draft.remark(format!("column {title} holds text such as {first}, so every link has the weight 1"));
        return None;
    }
    if opening.header.is_some() || width > 3 {
        draft.remark(format!("took the weights from column {title}"));
    }
    Some(column)
}

/// The whole number that `cell` spells, if a float holds it exactly.
pub(super) fn whole_number(cell: &str) -> Option<u64> {
    cell.parse::<f64>().ok().filter(|number| number.fract() == 0.0 && (0.0..9e15).contains(number)).map(|n| n as u64)
}
