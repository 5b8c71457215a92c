//! DIMACS: a `p` line with the sizes, then an `a` or `e` line for each link. Nodes are numbered from 1.

use super::draft::Draft;
use super::error::{Flaw, Parsed, counted, excerpt, offset};

struct Problem {
    nodes: u64,
    links: u64,
    /// Minimum-cost flow puts two capacities before the cost.
    numbers_before_weight: usize,
}

pub(super) fn read(text: &str, draft: &mut Draft) -> Parsed<()> {
    let mut problem: Option<Problem> = None;
    for line in text.lines() {
        let at = offset(text, line);
        let mut words = line.split_whitespace();
        match (words.next(), &problem) {
            (Some("p" | "P"), Some(_)) => return Err(Flaw::second_graph(at)),
            (Some("p" | "P"), None) => {
                let numbers_before_weight = if words.next() == Some("min") { 2 } else { 0 };
                let (nodes, links) = (size(at, words.next())?, size(at, words.next())?);
                draft.admit(at, nodes, links)?;
                draft.number_nodes(nodes as usize);
                problem = Some(Problem { nodes, links, numbers_before_weight });
            }
            (Some("a" | "e" | "A" | "E"), Some(problem)) => {
                let (from, to) = (end(at, words.next(), problem)?, end(at, words.next(), problem)?);
                let weight = words.nth(problem.numbers_before_weight).unwrap_or("");
                let weight = if draft.is_weight("weight") { draft.weight(at, weight)? } else { None };
                draft.link(at, from, to, weight)?;
            }
            (Some("a" | "e" | "A" | "E"), None) => {
                return Err(Flaw::new(at, "a link comes before the sizes; put a line like `p edge NODES LINKS` first"));
            }
            // These describe nodes, or how the network was generated.
            (None | Some("n" | "v" | "d" | "x"), _) => {}
            (Some(word), _) if word.starts_with(['c', 'C', '#', '%']) => {}
            (Some(word), _) => {
                let word = excerpt(word);
                return Err(Flaw::new(at, format!("a DIMACS line begins with c, p, a or e, but this has {word}")));
            }
        }
    }
    // Published files often count a link once and list it twice, or the reverse.
    let listed = draft.listed_links();
    let promised = problem.map_or(0, |problem| problem.links as usize);
    if ![promised, 2 * promised].contains(&listed) && promised != 2 * listed {
        let promised = counted(promised, "link");
        draft.remark(format!("the p line promises {promised}, but the file lists {listed}; check that it is whole"));
    }
    Ok(())
}

fn size(at: usize, word: Option<&str>) -> Parsed<u64> {
    let digits = word.filter(|word| word.bytes().all(|byte| byte.is_ascii_digit()));
    let size = digits.map(|digits| digits.parse().unwrap_or(u64::MAX));
    size.ok_or_else(|| Flaw::new(at, "the p line needs a kind and two whole numbers, as in `p edge NODES LINKS`"))
}

fn end(at: usize, word: Option<&str>, problem: &Problem) -> Parsed<u32> {
    let word = word.ok_or_else(|| Flaw::new(at, "this link lacks an end; write it as `e FROM TO`"))?;
    match word.parse::<u64>() {
        Ok(number) if (1..=problem.nodes).contains(&number) => Ok(number as u32 - 1),
        _ => {
            let (word, nodes) = (excerpt(word), problem.nodes);
            Err(Flaw::new(at, format!("this link ends at {word}, but the p line numbers the nodes from 1 to {nodes}")))
        }
    }
}
