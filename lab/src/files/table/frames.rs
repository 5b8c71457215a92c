//! What pandas and R add to a data frame as they save it: a column of row numbers, and a header of column numbers.

use std::borrow::Cow;

use itertools::Itertools;

use super::header::{Opening, bare_name, usual_width};
use super::rows::{Row, Separator};
use crate::files::draft::Draft;
use crate::files::error::{Flaw, Parsed, excerpt, line_at};

/// Takes the first row for the header if it is a frame's, and gives the row numbers a header cell if they have none.
pub(super) fn settle_header(text: &str, opening: &mut Opening<'_>) {
    if opening.header.is_none() && opening.body.len() > 1 {
        let (first, others) = (&opening.body[0], &opening.body[1..]);
        let is_header = has_corner(first, others)
            || lacks_corner(text, first, others)
            || (is_numbered(&first.cells) && is_no_link(first, others))
            || is_pair_of_titles(first, others);
        if is_header {
            opening.header = Some(opening.body.remove(0));
            opening.rows.next();
        }
    }
    if opening.header.is_none() {
        let body = &opening.body;
        opening.header = opening.preamble.pop_if(|last| {
            let fits = last.cells.len() == usual_width(body);
            lacks_corner(text, last, body) || (fits && (is_numbered(&last.cells) || has_corner(last, body)))
        });
    }
    if let Some(header) = opening.header.as_mut().filter(|header| lacks_corner(text, header, &opening.body)) {
        header.cells.insert(0, "".into());
        opening.named_ends = opening.named_ends.map(|ends| ends.map(|column| column + 1));
    }
}

/// A frame that was saved, read and saved again has a made-up name over its old row numbers.
fn is_unnamed(name: &str) -> bool {
    ["", "index", "level_0", "X", "...1"].contains(&name) || name.starts_with("Unnamed: ")
}

/// Whether `header` begins with the cell that stands over row numbers.
fn has_corner(header: &Row<'_>, body: &[Row<'_>]) -> bool {
    let names = header.cells.iter().position(|cell| !is_unnamed(cell)).map_or(&[][..], |first| &header.cells[first..]);
    let is_corner = header.cell(0).is_empty() || (names.len() < header.cells.len() && is_numbered(names));
    is_corner && body.iter().all(|row| !row.cell(0).is_empty())
}

/// Whether the row is like `V1,V2`, and no node is named in that way.
fn is_pair_of_titles(first: &Row<'_>, others: &[Row<'_>]) -> bool {
    let Some(stem) = first.cell(0).strip_suffix('1').filter(|stem| stem.starts_with(char::is_alphabetic)) else {
        return false;
    };
    let is_alike = |cell: &Cow<'_, str>| cell.starts_with(stem);
    first.cells.len() == 2
        && first.cell(1) == format!("{stem}2")
        && !others.iter().flat_map(|row| &row.cells).any(is_alike)
}

/// Whether `header` is a cell short because it leaves out the row numbers. R's `write.table` quotes those, and
/// between blanks pandas indents the header.
fn lacks_corner(text: &str, header: &Row<'_>, body: &[Row<'_>]) -> bool {
    let is_indented = |row: &Row<'_>| text[..row.at].ends_with(' ');
    let is_row_number = |row: &Row<'_>| {
        let is_marked = text[row.at..].starts_with('"') || (is_indented(header) && !is_indented(row));
        is_marked && row.cell(0).parse::<u64>().is_ok()
    };
    header.cells.len() > 1
        && usual_width(body) == header.cells.len() + 1
        && body.iter().all(is_row_number)
        && body.iter().map(|row| row.cell(0)).all_unique()
}

/// Whether the cells are `0,1,2…`, as pandas heads columns that have no names.
fn is_numbered(cells: &[Cow<'_, str>]) -> bool {
    cells.len() > 1 && cells.iter().enumerate().all(|(column, cell)| *cell == column.to_string())
}

/// Whether the other rows rule out that a numbered row is the link from 0 to 1: they have neither node, they have that
/// link, or they would have spelled its weight `2.0`.
fn is_no_link(first: &Row<'_>, others: &[Row<'_>]) -> bool {
    let is_apart = |row: &Row<'_>| !row.cells.iter().take(2).any(|cell| ["0", "1"].contains(&&**cell));
    let has_names = || others.iter().any(|row| row.cell(0).parse::<u64>().is_err());
    let repeats = |row: &Row<'_>| row.cell(0) == "0" && row.cell(1) == "1" && row.cell(2) != first.cell(2);
    let spells_zeros = || has_fractions(others) && others.iter().any(|row| row.cell(2).ends_with(".0"));
    first.cells.len() == usual_width(others)
        && ((others.iter().all(is_apart) && (first.cells.len() > 2 || has_names()))
            || others.iter().any(repeats)
            || spells_zeros())
}

fn has_fractions(rows: &[Row<'_>]) -> bool {
    rows.iter().all(|row| row.cell(2).contains(['.', ',']))
}

/// The number of leading columns that only number the rows.
pub(super) fn index_columns(opening: &Opening<'_>) -> usize {
    let Some(header) = &opening.header else { return 0 };
    let cells = |column| opening.body.iter().map(move |row| row.cell(column));
    let is_index = |&column: &usize| {
        let name = header.cell(column);
        let heads_pair = ["", "edge", "link", "row", "no"].contains(&&*bare_name(name))
            && stem(header.cell(column + 1)).is_some_and(|next| Some(next) == stem(header.cell(column + 2)));
        let has_numbers = cells(column).all(|cell| cell.parse::<u64>().is_ok());
        let has_nodes = || cells(column).any(|cell| cells(column + 1).contains(&cell));
        let is_letter = name == "X" && header.cell(column + 1) == "Y";
        (is_unnamed(name) || heads_pair) && !is_letter && (has_numbers || (name.is_empty() && !has_nodes()))
    };
    (0..header.cells.len()).take_while(is_index).count()
}

/// What `gene1` and `gene2`, or `city_a` and `city_b`, have in common.
fn stem(name: &str) -> Option<&str> {
    name.char_indices().last().map(|(last, _)| &name[..last]).filter(|stem| !stem.is_empty())
}

/// Without a header, a frame's numbers can pass for nodes. This refuses the likely cases, and remarks on the others.
pub(super) fn doubt_numbers(text: &str, opening: &Opening<'_>, draft: &mut Draft) -> Parsed<()> {
    let ([first, others @ ..], None) = (&opening.body[..], &opening.header) else { return Ok(()) };
    let counts_from = |column: usize, start: usize, rows: &[Row<'_>]| {
        rows.iter().zip(start..).all(|(row, number)| row.cell(column).parse() == Ok(number))
    };
    let (body, width) = (&opening.body[..], usual_width(&opening.body));
    if let Some(start) = (0..2).find(|&start| body.len() > 2 && width > 2 && counts_from(0, start, body)) {
        let is_chain = counts_from(1, start + 1, &body[..body.len() - 1]);
        let has_loop = body.iter().any(|row| row.cell(0) == row.cell(1));
        let has_whole_third = body.iter().all(|row| row.cell(2).parse::<u64>().is_ok());
        if has_whole_third && !is_chain && (width > 3 || has_loop) {
            let fix = "remove it, or name the columns in a first line, with source and target over the ends";
            return Err(Flaw::new(first.at, format!("the first column may be row numbers or nodes; {fix}")));
        }
    }
    if !is_numbered(&first.cells) || others.is_empty() || (width == 2 && opening.separator == Separator::Blanks) {
        return Ok(());
    }
    let row = excerpt(&first.cells.join(" "));
    if others.len() > 1 && has_fractions(others) {
        let fix = "remove it, or put a line like `source,target,weight` above it if it is a link";
        return Err(Flaw::new(first.at, format!("{row} may be a link or the numbered header of pandas; {fix}")));
    }
    let line = line_at(text, first.at);
    draft.remark(format!("line {line}: took {row} for a link; if it is the numbered header of pandas, remove it"));
    Ok(())
}
