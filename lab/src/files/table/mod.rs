//! CSV and plain edge lists: one link a row.
//!
//! Neither has a grammar, so the first rows decide the layout, and every later row is held to it. Each guess that a
//! user could doubt becomes a remark.

mod columns;
mod decimals;
mod frames;
mod header;
mod lookalikes;
mod rows;

use self::columns::{Columns, whole_number};
use self::decimals::Decimals;
use self::header::Opening;
use self::rows::Row;
use super::draft::Draft;
use super::error::{Flaw, Parsed, counted, excerpt, line_at};
use super::{foreign, python};

pub(super) fn read(text: &str, is_csv: bool, draft: &mut Draft) -> Parsed<()> {
    foreign::refuse_text(text)?;
    let mut opening = Opening::of(text, is_csv);
    frames::settle_header(text, &mut opening);
    lookalikes::refuse(&opening)?;
    frames::doubt_numbers(text, &opening, draft)?;
    let sizes = read_preamble(text, &opening, draft)?;
    let columns = Columns::of(&opening, draft);
    if let Some(header) = opening.header.as_ref().filter(|_| opening.named_ends.is_none()) {
        let (line, [from, to]) = (line_at(text, header.at), columns.ends.map(|column| excerpt(header.cell(column))));
        draft.remark(format!("line {line}: took the columns {from} and {to} for the links' ends"));
    }
    // A numbered header can be spelled just like a link.
    let header = opening.header.as_ref().filter(|header| whole_number(header.cell(0)).is_none());
    let mut decimals = Decimals::default();
    for row in opening.rows.clone() {
        let row = row?;
        // Tables that were joined end to end repeat their header.
        let is_header = header.is_some_and(|header| header.cells == row.cells);
        if !is_header && !is_comment(&row) {
            link(&row, &columns, &mut decimals, draft)?;
        }
    }
    decimals.confirm(text, opening.separator, draft)?;
    match (sizes, opening.body.first()) {
        (Some(sizes), _) => sizes.confirm(draft)?,
        (None, Some(first)) if opening.header.is_none() => doubt_first_link(text, first, &opening.body[1..], draft),
        _ => {}
    }
    Ok(())
}

fn is_comment(row: &Row<'_>) -> bool {
    row.marked && row.cells.len() == 1
}

fn link(row: &Row<'_>, columns: &Columns, decimals: &mut Decimals, draft: &mut Draft) -> Parsed<()> {
    let refuse = |cause: String| Err(Flaw::new(row.at, cause));
    let first = || excerpt(row.cells.iter().find(|cell| !cell.is_empty()).map_or("", |cell| cell));
    if row.marked {
        return refuse(format!("{} may be a name or a comment; quote a name, or put a space after the mark", first()));
    }
    if columns.ends.iter().any(|&column| row.cell(column).is_empty()) {
        return refuse(format!("the row with {} does not name two nodes; complete it or remove it", first()));
    }
    if row.cells.len() > columns.width {
        let (cells, width) = (row.cells.len(), columns.width);
        let fix = "give one link a row, and quote any cell that holds the separator";
        return refuse(format!("this row has {cells} cells, but the table has at most {width}; {fix}"));
    }
    let [from, to] = columns.ends.map(|column| {
        let cell = row.cell(column);
        match (columns.whole_ends && cell.contains(['.', '+'])).then(|| whole_number(cell)).flatten() {
            Some(number) => draft.node(row.at, &number.to_string()),
            None => draft.node(row.at, cell),
        }
    });
    let cell = columns.weight.map(|column| row.cell(column));
    let weight = match cell.unwrap_or(row.cell(2)).strip_prefix('{').and_then(|cell| cell.strip_suffix('}')) {
        Some(entries) => dictionary_weight(row.at, entries, draft)?,
        None => cell.map_or(Ok(None), |cell| decimals.weight(row.at, cell, draft))?,
    };
    draft.link(row.at, from?, to?, weight)
}

/// The weight among entries like `'weight': 2, 'colour': 'red'`.
fn dictionary_weight(at: usize, entries: &str, draft: &mut Draft) -> Parsed<Option<f64>> {
    let weight = python::entries(entries).find(|(name, _)| draft.is_weight(name));
    weight.map_or(Ok(None), |(_, value)| draft.weight(at, value))
}

/// The numbers of nodes and links, which some lists give first.
struct Sizes {
    at: usize,
    nodes: u64,
    links: Option<u64>,
}

fn read_preamble(text: &str, opening: &Opening<'_>, draft: &mut Draft) -> Parsed<Option<Sizes>> {
    let rows = opening.preamble.iter().filter(|row| !is_comment(row));
    let (counts, titles): (Vec<&Row<'_>>, Vec<&Row<'_>>) =
        rows.partition(|row| opening.header.is_none() && row.cells.iter().all(|cell| cell.parse::<u64>().is_ok()));
    let numbers: Vec<u64> = counts.iter().flat_map(|row| &row.cells).filter_map(|cell| cell.parse().ok()).collect();
    if let Some(first) = titles.first() {
        let (lines, line, words) = (counted(titles.len(), "line"), line_at(text, first.at), first.cells.join(" "));
        draft.remark(format!("line {line}: skipped {lines} above the links, from {}", excerpt(words.trim())));
    }

    let Some(at) = counts.first().map(|row| row.at) else { return Ok(None) };
    if numbers.len() > 2 {
        return Err(Flaw::new(at, "these numbers are neither links nor the counts of nodes and links; remove them"));
    }
    let sizes = Sizes { at, nodes: numbers[0], links: numbers.get(1).copied() };
    draft.admit(at, sizes.nodes, sizes.links.unwrap_or(0))?;
    Ok(Some(sizes))
}

impl Sizes {
    /// Checks the counts, and adds the numbered nodes that have no link.
    fn confirm(self, draft: &mut Draft) -> Parsed<()> {
        let (at, listed) = (self.at, draft.listed_links() as u64);
        if let Some(links) = self.links.filter(|&links| links != listed) {
            return Err(Flaw::new(at, format!("{links} links are promised, but {listed} follow; correct the count")));
        }
        let (nodes, named) = (self.nodes, draft.nodes() as u64);
        if nodes == named || (self.links.is_none() && nodes == listed) {
            return Ok(());
        }
        let first = u64::from(!draft.has_node("0"));
        let numbers = || (first..first + nodes).map(|number| number.to_string());
        if numbers().filter(|key| draft.has_node(key)).count() as u64 != named {
            return Err(Flaw::new(
                at,
                format!("{nodes} nodes are promised, but the links name {named}; correct the count"),
            ));
        }
        numbers().try_for_each(|key| draft.node(at, &key).map(drop))
    }
}

/// Above rows of two cells, a title, a header or the two counts look just like a link.
fn doubt_first_link(text: &str, first: &Row<'_>, others: &[Row<'_>], draft: &mut Draft) {
    let is_apart =
        |cell: &str| whole_number(cell).is_none() && others.iter().all(|row| row.cells.iter().all(|c| c != cell));
    let sizes = [draft.nodes(), draft.listed_links().saturating_sub(1)].map(|size| size.to_string());
    let fix = match &first.cells[..] {
        [a, b] if others.len() > 1 && is_apart(a) && is_apart(b) => {
            "if it is a header, name the columns source and target"
        }
        [a, b] if [a, b] == [&sizes[0], &sizes[1]] => "if it counts the nodes and links, put each on a line of its own",
        _ => return,
    };
    draft.remark(format!(
        "line {}: took {} for a link; {fix}",
        line_at(text, first.at),
        excerpt(&first.cells.join(" "))
    ));
}
