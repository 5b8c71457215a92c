//! Refuses the tables that hold a network, but not one link a row: matrices and adjacency lists.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::decimals::is_number;
use super::header::Opening;
use super::rows::{Row, Separator};
use crate::files::error::{Flaw, Parsed, excerpt};
use crate::files::{foreign, python};

/// A header that names the ends settles every doubt here.
const FIX: &str = "list one link a row, or if it does, name the columns in a first line like `source target weight`";

pub(super) fn refuse(opening: &Opening<'_>) -> Parsed<()> {
    let Some(first) = opening.body.first() else { return Ok(()) };
    let body: Vec<&Row<'_>> = opening.body.iter().collect();
    let all: Vec<&Row<'_>> = opening.preamble.iter().chain(&opening.header).chain(&opening.body).collect();
    // The letters over a matrix can pass for the names of ends.
    let has_words = |header: &Row<'_>| header.cells.iter().any(|cell| cell.len() > 1);
    if opening.named_ends.is_some() && opening.header.as_ref().is_some_and(has_words) {
        return Ok(());
    }
    if has_matrix_labels(opening) || [&body[..], &body[1..], &all].iter().any(|rows| is_matrix(rows, opening.is_whole))
    {
        return Err(Flaw::new(first.at, format!("this is an adjacency matrix; {FIX}")));
    }
    if opening.named_ends.is_some() {
        return Ok(());
    }
    if is_metis(&all) {
        return Err(foreign::refusal(all[0].at, "METIS adjacency list"));
    }
    // A long first row of an adjacency list may have been taken for a title.
    let above = all[..all.len() - body.len()].iter().filter(|row| row.cells.len() > 2);
    let rows: Vec<&Row<'_>> = above.chain(&body).copied().collect();
    if let Some(row) = marked_list(&body).or_else(|| bare_list(&rows)).or_else(|| bare_list(&body)) {
        return Err(Flaw::new(row.at, format!("this looks like an adjacency list; {FIX}")));
    }
    if opening.header.is_none() { refuse_third_name(&body, opening.separator) } else { Ok(()) }
}

/// Whether the columns are named after the rows. Row numbers under a numbered header are no such names.
fn has_matrix_labels(opening: &Opening<'_>) -> bool {
    let Some(header) = &opening.header else { return false };
    let is_named_after =
        |(index, row): (usize, &Row<'_>)| !row.cell(0).is_empty() && row.cell(0) == header.cell(index + 1);
    let may_be_links = header.cell(1) == "0" && header.cells.len() <= 4;
    opening.body.len() > 1 && !may_be_links && opening.body.iter().enumerate().all(is_named_after)
}

/// Whether the rows, with or without a label each, hold only zeros and ones, or a square that has nothing down its
/// diagonal or is symmetric.
fn is_matrix(rows: &[&Row<'_>], is_whole: bool) -> bool {
    let width = rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
    let is_bit = |cell: &str| cell.parse::<f64>().is_ok_and(|number| number == 0.0 || number.abs() == 1.0);
    let is_nothing =
        |cell: &str| ["", "-"].contains(&cell) || cell.parse::<f64>().is_ok_and(|number| !number.is_normal());
    (0..2).filter(|labels| rows.len() > 2 && width > 2 + labels).any(|labels| {
        let size = width - labels;
        let cell = |row: usize, column: usize| rows[row].cell(labels + column);
        let is_square = size == rows.len() || (!is_whole && size > rows.len());
        let is_mirrored = |(a, b)| is_number(cell(a, b)) && cell(a, b) == cell(b, a);
        let is_hollow = || (0..rows.len()).all(|row| is_nothing(cell(row, row)));
        let is_symmetric = || size > 3 && (0..rows.len()).tuple_combinations().all(is_mirrored);
        let has_only_bits = || (0..rows.len()).all(|row| (0..size).all(|column| is_bit(cell(row, column))));
        (is_square && (is_hollow() || is_symmetric())) || ((is_square || size > 3 || labels == 0) && has_only_bits())
    })
}

/// METIS counts the nodes and links, and then lists the neighbours of node 1, of node 2 and so on.
fn is_metis(rows: &[&Row<'_>]) -> bool {
    let lists_back = |node: usize, neighbour: &str| {
        let row = neighbour.parse().ok().filter(|&row| row > 0).and_then(|row: usize| rows.get(row));
        row.is_some_and(|row| row.cells.iter().any(|cell| cell.parse() == Ok(node)))
    };
    let mentions: usize = rows[1..].iter().map(|row| row.cells.len()).sum();
    rows.len() > 4
        && rows[0].cell(0).parse() == Ok(rows.len() - 1)
        && rows[0].cell(1).parse() == Ok(mentions / 2)
        && rows.iter().all(|row| row.cells.len() < rows.len())
        && (1..rows.len()).all(|node| rows[node].cells.iter().all(|neighbour| lists_back(node, neighbour)))
}

/// A row like `a: b c`, `a -> b, c` or `a,"b c"`, or the `b {}` of NetworkX's lists with a line for each neighbour.
fn marked_list<'r, 'a>(rows: &[&'r Row<'a>]) -> Option<&'r Row<'a>> {
    let has_colon = |row: &&Row<'_>| {
        let mut words = row.cells.iter().flat_map(|cell| cell.split_whitespace());
        words.next().is_some_and(|word| word.ends_with(':') && !word.ends_with("::")) || words.next() == Some(":")
    };
    let heads: HashSet<&str> = rows.iter().map(|row| row.cell(0)).collect();
    let lists_heads = |cell: &str| {
        let mut parts = cell.split(|c| " ,;|[]'".contains(c)).filter(|part| !part.is_empty());
        !heads.contains(cell) && parts.clone().count() > 1 && parts.all(|part| heads.contains(part))
    };
    let has_dictionaries = rows.iter().any(|row| python::is_dictionary(row.cell(2)));
    let is_list = |row: &&Row<'_>| {
        python::is_dictionary(row.cell(1))
            || (has_dictionaries && is_number(row.cell(2)))
            || (heads.len() == rows.len() && (row.cell(0).contains(" -> ") || lists_heads(row.cell(1))))
    };
    if rows.iter().all(has_colon) { rows.first().copied() } else { rows.iter().copied().find(is_list) }
}

/// A row that shows that each row is a node followed by its neighbours: rows differ in length, or list each other.
fn bare_list<'r, 'a>(rows: &[&'r Row<'a>]) -> Option<&'r Row<'a>> {
    let heads: HashMap<&str, &Row<'_>> = rows.iter().map(|&row| (row.cell(0), row)).collect();
    let further = || rows.iter().flat_map(|row| row.cells.iter().skip(2));
    if heads.len() < rows.len() || further().next().is_none() {
        return None;
    }
    if let Some(odd) = rows.iter().find(|row| row.cells.len() != rows[0].cells.len()) {
        let has_long_rows = rows.iter().any(|row| row.cells.len() > 3);
        let are_nodes = further().all(|cell| heads.contains_key(&**cell))
            || (has_long_rows && rows.iter().flat_map(|row| &row.cells).all(|cell| cell.parse::<u64>().is_ok()));
        return are_nodes.then_some(odd);
    }
    let lists_back = |row: &Row<'_>, cell: &str| {
        heads.get(cell).is_none_or(|other| other.at != row.at && other.cells[1..].contains(&row.cells[0]))
    };
    // Three weighted links round a triangle can list each other by chance, but then none is given twice.
    let is_triangle = rows.len() == 3 && rows.iter().map(|row| row.cell(1)).all_unique();
    let is_mutual = further().filter(|cell| heads.contains_key(&***cell)).count() >= rows.len().min(8)
        && rows.iter().all(|row| row.cells[1..].iter().all(|cell| lists_back(row, cell)));
    (is_mutual && !is_triangle).then_some(rows[0])
}

/// After the two ends, a word that is a node elsewhere, or more words than a kind of link needs, shows that the first
/// two cells are not the ends.
fn refuse_third_name(rows: &[&Row<'_>], separator: Separator) -> Parsed<()> {
    let ends: HashSet<&str> = rows.iter().flat_map(|row| [row.cell(0), row.cell(1)]).collect();
    let is_word = |cell: &str| !cell.is_empty() && !is_number(cell) && !python::is_dictionary(cell);
    let is_split = |row: &Row<'_>| separator == Separator::Blanks && row.cells.len() > 3 && !is_number(row.cell(3));
    let is_named = |row: &&&Row<'_>| is_word(row.cell(2)) && (ends.contains(row.cell(2)) || is_split(row));
    let has_late_dictionary = |row: &&&Row<'_>| row.cells.iter().skip(3).any(|cell| python::is_dictionary(cell));
    let Some(row) = rows.iter().find(|row| is_named(row) || has_late_dictionary(row)) else { return Ok(()) };
    let third = excerpt(row.cell(2));
    let cause = format!(
        "{third} follows two ends, as in an adjacency list, after row numbers, or where names hold spaces; list one \
         link a row, quote such names, and name the columns in a first line like `source target`"
    );
    Err(Flaw::new(row.at, cause))
}
