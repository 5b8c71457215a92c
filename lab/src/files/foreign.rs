//! Knows the formats that are not read, so that none of them is taken for an edge list.

use std::collections::HashSet;
use std::path::Path;

use super::error::{Flaw, Parsed, offset};

/// How many lines are looked at.
const SAMPLE: usize = 100_000;
/// How the first line that is no comment begins, in lower case and without blanks.
const OPENINGS: [(&str, &str); 19] = [
    ("*vertices", "Pajek"),
    ("*network", "Pajek"),
    ("*edges", "Pajek"),
    ("*arcs", "Pajek"),
    ("*node", "VNA"),
    ("*tie", "VNA"),
    ("leda.graph", "LEDA"),
    ("dln=", "UCINET DL"),
    ("dl,n=", "UCINET DL"),
    ("nodedef>", "GDF"),
    ("edgedef>", "GDF"),
    ("(tlp", "Tulip"),
    ("?sndlib", "SNDlib"),
    ("33d32945", "SteinLib"),
    (">>graph6<<", "graph6"),
    (">>sparse6<<", "sparse6"),
    (">>digraph6<<", "digraph6"),
    ("@startuml", "PlantUML"),
    ("!!python", "YAML"),
];

pub(super) const ARRAYS: &str = "JSON array, Python list and printed matrix";

pub(super) fn refusal(at: usize, format: &str) -> Flaw {
    Flaw::new(at, format!("{format} files are not read; save the network as GraphML, or as CSV with one link a row"))
}

/// Refuses the extensions of formats whose small files can look just like edge lists.
pub(super) fn refuse_path(path: &Path) -> Parsed<()> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let format = match extension.to_str().unwrap_or("") {
        "adjlist" | "multiline_adjlist" => "adjacency list",
        "lgl" => "LGL",
        "metis" => "METIS",
        "sif" => "SIF",
        "tgf" => "TGF",
        "g6" => "graph6",
        "s6" => "sparse6",
        _ => return Ok(()),
    };
    Err(refusal(0, format))
}

pub(super) fn refuse_text(text: &str) -> Parsed<()> {
    let lines: Vec<&str> = text.lines().map(str::trim).filter(|line| !line.is_empty()).take(SAMPLE).collect();
    if is_lgl(&lines) {
        let fix = "save the network as GraphML or CSV, or remove this line if it is a comment";
        return Err(Flaw::new(offset(text, lines[0]), format!("this looks like LGL, which is not read; {fix}")));
    }
    named(&lines).map_or(Ok(()), |format| Err(refusal(offset(text, lines[0]), format)))
}

fn named(lines: &[&str]) -> Option<&'static str> {
    let squeezed = |line: &str| line.chars().filter(|c| !c.is_whitespace()).take(40).collect::<String>().to_lowercase();
    if squeezed(lines.first()?).starts_with("%%matrixmarket") {
        return Some("Matrix Market");
    }
    let mut content = lines.iter().filter(|line| !line.starts_with(['#', '%']));
    let first = content.next()?;
    let opening = squeezed(first);
    if let Some((_, format)) = OPENINGS.iter().find(|(start, _)| opening.starts_with(start)) {
        return Some(format);
    }
    let direction = opening.strip_prefix("graph").or(opening.strip_prefix("flowchart")).unwrap_or("");
    Some(match opening.as_bytes() {
        b"dl" => "UCINET DL",
        b"---" | b"nodes:" | b"edges:" | b"links:" if content.clone().any(|line| line.starts_with("- ")) => "YAML",
        [b'['] | [b'[', b'[' | b'(' | b'{' | b'"', ..] => ARRAYS,
        // NetworkX dates its adjacency lists, and nothing else that it writes.
        _ if lines[0].starts_with('#') && lines.get(1).is_some_and(|line| line.starts_with("# GMT ")) => {
            "adjacency list"
        }
        _ if ["td", "tb", "bt", "lr", "rl"].contains(&direction.trim_end_matches(';')) => "Mermaid",
        _ if first.contains(':') && content.any(|line| line.ends_with("_SECTION")) => "TSPLIB",
        [b':', ..] if lines.len() == 1 && !first.contains([' ', ',']) => "sparse6",
        _ if is_tgf(lines) => "TGF",
        _ => return None,
    })
}

/// LGL has a line `# NODE`, and below it a line for each neighbour, with or without a weight. An edge list with
/// one-word comments has that shape too, so something more must speak for LGL.
fn is_lgl(lines: &[&str]) -> bool {
    let (mut heads, mut neighbours, mut weights) = (HashSet::new(), Vec::new(), Vec::new());
    for line in lines {
        match line.split_whitespace().take(3).collect::<Vec<_>>()[..] {
            ["#", head] => drop(heads.insert(head)),
            _ if heads.is_empty() || line.contains('#') || (line.contains([',', ';', '|']) && !line.contains('(')) => {
                return false;
            }
            [neighbour] => neighbours.push(neighbour),
            [neighbour, weight] if weight.parse::<f64>().is_ok() => {
                neighbours.push(neighbour);
                weights.push(weight);
            }
            _ => return false,
        }
    }
    let is_number = |word: &&str| word.parse::<f64>().is_ok();
    let is_whole = |word: &&str| word.parse::<u64>().is_ok();
    let speaks_for_it = weights.is_empty()
        || neighbours.iter().any(|neighbour| heads.contains(neighbour))
        || heads.iter().all(is_whole)
        || !neighbours.iter().any(is_number)
        || (neighbours.iter().all(is_whole) && !weights.iter().all(is_whole));
    !neighbours.is_empty() && speaks_for_it
}

/// The Trivial Graph Format lists each node with its label, then a line `#`, and then links between those nodes.
fn is_tgf(lines: &[&str]) -> bool {
    let Some(middle) = lines.iter().position(|line| line.starts_with('#')) else { return false };
    let ids: HashSet<&str> = lines[..middle].iter().filter_map(|line| line.split_whitespace().next()).collect();
    let is_link = |line: &&str| line.split_whitespace().take(2).filter(|end| ids.contains(end)).count() == 2;
    let links = &lines[middle + 1..];
    lines[middle] == "#" && ids.len() == middle && !links.is_empty() && links.iter().all(is_link)
}
