//! Reads a column of weights, which may have decimal points or decimal commas.

use super::rows::Separator;
use crate::files::draft::{self, Draft};
use crate::files::error::{Flaw, Parsed, excerpt, line_at};
use crate::files::python;

/// The first cell of a column that has one kind of mark.
struct Sighting {
    at: usize,
    cell: String,
    /// In every cell so far the mark could also group thousands, as in `1,250`.
    doubtful: bool,
}

#[derive(Default)]
pub(super) struct Decimals {
    point: Option<Sighting>,
    comma: Option<Sighting>,
    has_whole_numbers: bool,
}

pub(super) fn is_number(cell: &str) -> bool {
    plain(cell).parse::<f64>().is_ok()
}

fn plain(cell: &str) -> String {
    python::plain(cell).replace(',', ".").replace('\u{2212}', "-")
}

impl Decimals {
    pub fn weight(&mut self, at: usize, cell: &str, draft: &mut Draft) -> Parsed<Option<f64>> {
        let weight =
            draft.weight(at, cell).or_else(|flaw| draft::number(at, &plain(cell)).map(Some).map_err(|_| flaw))?;
        if let Some((whole, fraction)) = cell.trim_start_matches(['+', '-', '\u{2212}']).split_once(['.', ',']) {
            let is_group = fraction.len() == 3 && fraction.bytes().all(|byte| byte.is_ascii_digit());
            let first = if cell.contains(',') { &mut self.comma } else { &mut self.point };
            let first = first.get_or_insert_with(|| Sighting { at, cell: excerpt(cell), doubtful: true });
            first.doubtful &= is_group && (1..=3).contains(&whole.len()) && !whole.starts_with('0');
        } else {
            self.has_whole_numbers |= weight.is_some();
        }
        Ok(weight)
    }

    /// Each mark has been read as a decimal mark. This objects if the column as a whole does not bear that out.
    pub fn confirm(self, text: &str, separator: Separator, draft: &mut Draft) -> Parsed<()> {
        let semicolons = separator == Separator::Mark(';');
        match (self.point, self.comma) {
            (Some(point), Some(comma)) => {
                let (line, other, cell) = (line_at(text, point.at), point.cell, comma.cell);
                let cause = format!("the weight {cell} has a comma, but {other} on line {line} has a point");
                Err(Flaw::new(comma.at, cause + "; use one decimal mark, and do not group thousands"))
            }
            (None, Some(Sighting { at, cell, doubtful: true })) if !semicolons => {
                let cause = format!("the comma in the weight {cell} may mark decimals or thousands");
                Err(Flaw::new(at, cause + "; use a decimal point, and do not group thousands"))
            }
            (Some(Sighting { at, cell, doubtful: true }), None) if semicolons && self.has_whole_numbers => {
                let cause = format!("the point in the weight {cell} may mark decimals or thousands");
                Err(Flaw::new(at, cause + "; use a decimal comma with semicolons, and do not group thousands"))
            }
            (Some(Sighting { at, cell, doubtful: true }), None) if semicolons => {
                let line = line_at(text, at);
                draft.remark(format!("line {line}: read the point in {cell} as a decimal point, not as thousands"));
                Ok(())
            }
            _ => Ok(()),
        }
    }
}
