//! Tells the formats apart.

use std::path::Path;

use super::dot_tokens::{Token, Tokens};

/// The format of a network file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// GraphML: `.graphml`.
    GraphMl,
    /// The Graph Modelling Language: `.gml`.
    Gml,
    /// Graphviz's language: `.dot`, `.gv`.
    Dot,
    /// The DIMACS challenges' format: `.gr`, `.col`, `.clq`, `.dimacs`.
    Dimacs,
    /// JSON with a list of nodes and a list of links: `.json`.
    NodeLink,
    /// One link a row, with a separator between the cells: `.csv`, `.tsv`.
    Csv,
    /// One link a line, with spaces or a separator between the cells.
    EdgeList,
}

impl Format {
    pub(super) fn of_path(path: &Path) -> Option<Format> {
        Some(match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "graphml" => Format::GraphMl,
            "gml" => Format::Gml,
            "dot" | "gv" => Format::Dot,
            "gr" | "col" | "clq" | "dimacs" => Format::Dimacs,
            "json" => Format::NodeLink,
            "csv" | "tsv" => Format::Csv,
            _ => return None,
        })
    }

    pub(super) fn of_text(text: &str) -> Format {
        let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        let first = lines.clone().next().unwrap_or("");
        let problem = lines.find(|line| !line.starts_with(['c', '#', '%'])).unwrap_or("");
        let problem: Vec<&str> = problem.split_whitespace().take(4).collect();
        match problem[..] {
            _ if ["<?", "<!", "<graph", "<gexf", "<gxl"].iter().any(|start| first.starts_with(start)) => {
                Format::GraphMl
            }
            _ if first.starts_with('{') => Format::NodeLink,
            ["p", kind, _, _] if kind.starts_with(char::is_alphabetic) => Format::Dimacs,
            _ => Format::of_opening(text).unwrap_or(Format::EdgeList),
        }
    }

    /// GML opens with `graph [`, and DOT with `graph {` or `graph NAME {`. DOT's tokens serve for both.
    fn of_opening(text: &str) -> Option<Format> {
        let mut tokens = Tokens::new(text);
        let opening: Vec<Token<'_>> = (0..8).map_while(|_| Some(tokens.take().ok()?.1)).collect();
        let keyword = opening.iter().position(|token| token.is("graph") || token.is("digraph"))?;
        match opening[keyword + 1..] {
            [Token::Mark('['), ..] => Some(Format::Gml),
            [Token::Mark('{'), ..] | [_, Token::Mark('{'), ..] if keyword <= 1 => Some(Format::Dot),
            _ => None,
        }
    }
}
