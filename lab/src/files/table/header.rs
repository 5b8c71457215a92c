//! Finds a table's separator, where its links begin, and which columns hold their ends.

use super::decimals::is_number;
use super::rows::{Row, Rows, Separator};
use crate::files::python;

/// How many rows are looked at to learn a table's layout.
const SAMPLE: usize = 500;
/// Names for the columns of a link's ends, without spaces, punctuation, or `node`, `id` and `name` around them.
const END_NAMES: [(&str, &str); 12] = [
    ("source", "target"),
    ("source", "destination"),
    ("source", "dest"),
    ("from", "to"),
    ("src", "dst"),
    ("src", "dest"),
    ("origin", "destination"),
    ("origin", "dest"),
    ("start", "end"),
    ("u", "v"),
    ("1", "2"),
    ("a", "b"),
];

/// The first rows of a table, split into what comes before the links and the links.
pub(super) struct Opening<'a> {
    pub separator: Separator,
    /// Titles and counts.
    pub preamble: Vec<Row<'a>>,
    pub header: Option<Row<'a>>,
    /// The columns of the two ends, if the header names them.
    pub named_ends: Option<[usize; 2]>,
    pub body: Vec<Row<'a>>,
    /// Whether `body` runs to the end of the table.
    pub is_whole: bool,
    /// All the rows after the header, of which `body` is the first few.
    pub rows: Rows<'a>,
}

impl<'a> Opening<'a> {
    pub fn of(text: &'a str, is_csv: bool) -> Opening<'a> {
        let (separator, start) = separator(text, is_csv);
        let mut body = sample(text, start, separator);
        let is_whole = body.len() < SAMPLE;
        let named = named_header(&body);
        let skipped = named.map_or_else(|| misfits(&body), |(index, _)| index + 1);
        let mut preamble: Vec<Row<'a>> = body.drain(..skipped).collect();
        let width = usual_width(&body);
        let is_header = |row: &mut Row<'_>| row.cells.len() >= width.max(2) && !is_number(row.cell(1));
        let header = if named.is_some() { preamble.pop() } else { preamble.pop_if(is_header) };
        let mut rows = Rows::new(text, start, separator);
        rows.by_ref().take(skipped).for_each(drop);
        Opening { separator, preamble, header, named_ends: named.map(|(_, ends)| ends), body, is_whole, rows }
    }
}

fn sample(text: &str, start: usize, separator: Separator) -> Vec<Row<'_>> {
    Rows::new(text, start, separator).take(SAMPLE).map_while(Result::ok).collect()
}

/// The separator under which the most rows look like links, and the offset of the first row.
fn separator(text: &str, is_csv: bool) -> (Separator, usize) {
    let first = text.lines().next().unwrap_or("");
    if let Some(mark) = first.trim_matches(['"', ' ']).strip_prefix("sep=").and_then(|mark| mark.parse().ok()) {
        return (Separator::Mark(mark), first.len());
    }
    let merit = |separator: &Separator| {
        let rows = sample(text, 0, *separator);
        let blanks = *separator == Separator::Blanks;
        let likeness = |row: &Row<'_>| match row.cells.len() {
            _ if row.cell(0).is_empty() || row.cell(1).is_empty() => 0,
            _ if blanks && row.cells[..2].iter().any(|cell| cell.ends_with([',', ';', '|'])) => 0,
            _ if blanks && is_csv => 1, // In a .csv file, blanks are more likely to be within names.
            2 => 3,
            _ if is_number(row.cell(2)) || row.cell(2).starts_with('{') => 4,
            _ => 2,
        };
        // The header over a column of row numbers begins with an empty cell.
        let has_corner = rows.len() > 1 && rows[0].cell(0).is_empty() && rows[1].cell(0).parse::<u64>().is_ok();
        ((has_corner || named_header(&rows).is_some()) && !(blanks && is_csv), rows.iter().map(likeness).sum::<usize>())
    };
    // Of equals the last wins: commas also occur in numbers and names, and blanks occur anywhere.
    let candidates = [',', '|', ';', '\t'].map(Separator::Mark);
    ([Separator::Blanks].into_iter().chain(candidates).max_by_key(merit).unwrap_or(Separator::Blanks), 0)
}

/// A column's name as [`END_NAMES`] has it.
pub(super) fn bare_name(cell: &str) -> String {
    let unitless = cell.split(['(', '[', '（']).next().unwrap_or("");
    let name: String = unitless.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect();
    let name = name.strip_suffix("id").or(name.strip_suffix("name")).unwrap_or(&name);
    name.strip_prefix("node").or(name.strip_suffix("node")).unwrap_or(name).to_owned()
}

/// The first row that names the columns of both ends, and those columns.
fn named_header(rows: &[Row<'_>]) -> Option<(usize, [usize; 2])> {
    rows.iter().enumerate().take(30).find_map(|(index, row)| {
        let names: Vec<String> = row.cells.iter().map(|cell| bare_name(cell)).collect();
        let column = |name: &str| names.iter().position(|other| other == name);
        let (rank, ends) = (0..).zip(END_NAMES).find_map(|(rank, (a, b))| Some((rank, [column(a)?, column(b)?])))?;
        // The last four pairs are as likely to be nodes, so they need numbers below them, or to be alone in saying `node`.
        let numbers_below = |column| rows.get(index + 1).is_some_and(|next: &Row<'_>| is_number(next.cell(column)));
        let says_node = |row: &Row<'_>| row.cell(ends[0]).to_lowercase().starts_with("node");
        let alone_says_node = rows.len() > index + 1 && says_node(row) && !rows[index + 1..].iter().any(says_node);
        let is_plain = rank < END_NAMES.len() - 4 || alone_says_node || (0..row.cells.len()).any(numbers_below);
        let is_link =
            row.cells.iter().any(|cell| is_number(cell) || python::is_dictionary(cell)) || recurs(rows, index, ends);
        (is_plain && !is_link).then_some((index, ends))
    })
}

/// Whether a cell of the row at `index` in these columns is also there in another row, as only a node's name would be.
fn recurs(rows: &[Row<'_>], index: usize, columns: [usize; 2]) -> bool {
    let own = columns.map(|column| rows[index].cell(column));
    let mut others = rows.iter().filter(|row| row.cells.len() > 1 && row.cells != rows[index].cells);
    others.any(|row| columns.iter().any(|&column| !row.cell(column).is_empty() && own.contains(&row.cell(column))))
}

/// The number of leading rows that do not look like the links below them.
fn misfits(rows: &[Row<'_>]) -> usize {
    let lower = &rows[rows.len() / 2..];
    let width = usual_width(lower);
    let numeric: Vec<bool> = (0..3).map(|column| lower.iter().all(|row| is_number(row.cell(column)))).collect();
    let fits = |index: usize| {
        let row = &rows[index];
        let has_numbers = (0..3).all(|column| !numeric[column] || is_number(row.cell(column)));
        let is_alike = has_numbers && row.cells.len().min(4) == width.min(4);
        let is_sizes = row.cells.len() == 2 && width > 2 && row.cell(1).parse() == Ok(rows.len() - index - 1);
        row.cells.len() > 1 && !row.marked && !is_sizes && (is_alike || recurs(rows, index, [0, 1]))
    };
    (0..rows.len()).find(|&index| fits(index)).unwrap_or(0)
}

/// The commonest number of cells, and the largest of those that are equally common.
pub(super) fn usual_width(rows: &[Row<'_>]) -> usize {
    let rows_of = |width: usize| rows.iter().filter(|row| row.cells.len() == width).count();
    rows.iter().map(|row| row.cells.len()).max_by_key(|&width| (rows_of(width), width)).unwrap_or(0)
}
