//! The grammar of Graphviz's DOT language. Ports and the direction of edges are read and ignored.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

use super::dot_tokens::{Token, Tokens};
use super::draft::Draft;
use super::error::{Flaw, MAX_NESTING, Parsed};

const KEYWORDS: [&str; 6] = ["strict", "graph", "digraph", "subgraph", "node", "edge"];

/// A weight attribute that is present. It may be `NaN` or blank, which undoes a default.
type Setting = Option<f64>;

type Ends = (u32, u32);

#[derive(Default)]
struct Attributes<'a> {
    weight: Option<Setting>,
    key: Option<Cow<'a, str>>,
}

struct Edge {
    at: usize,
    ends: Ends,
    weight: Option<f64>,
}

#[derive(Default)]
struct Subgraph {
    members: BTreeSet<u32>,
    default_weight: Option<Setting>,
}

/// What stands on one side of an edge.
enum Side {
    Nodes(Vec<u32>),
    Subgraph(usize),
}

struct Parser<'a, 'd> {
    tokens: Tokens<'a>,
    at: usize,
    next: Token<'a>,
    draft: &'d mut Draft,
    /// The graph itself comes first, and keeps no members.
    subgraphs: Vec<Subgraph>,
    /// A subgraph that is named again within the same parent is continued.
    named: HashMap<(usize, Cow<'a, str>), usize>,
    open: Vec<usize>,
    is_strict: bool,
    is_directed: bool,
    /// They reach the draft at the end, since a later statement can change a weight.
    edges: Vec<Edge>,
    /// The edges that can be named again: all of a strict graph's, and otherwise those with a `key`.
    known: HashMap<(Ends, Option<Cow<'a, str>>), usize>,
    /// How many edges the statements have named, with repeats.
    mentions: u64,
}

pub(super) fn read(text: &str, draft: &mut Draft) -> Parsed<()> {
    let mut tokens = Tokens::new(text);
    let (at, next) = tokens.take()?;
    let subgraphs = vec![Subgraph::default()];
    let (named, open, edges, known) = Default::default();
    let (is_strict, is_directed, mentions) = (false, false, 0);
    let mut parser =
        Parser { tokens, at, next, draft, subgraphs, named, open, is_strict, is_directed, edges, known, mentions };
    parser.graph()?;
    parser.edges.into_iter().try_for_each(|Edge { at, ends, weight }| draft.link(at, ends.0, ends.1, weight))
}

impl<'a> Parser<'a, '_> {
    fn graph(&mut self) -> Parsed<()> {
        self.is_strict = self.keyword("strict")?;
        self.is_directed = self.keyword("digraph")?;
        if !self.is_directed && !self.keyword("graph")? {
            return Err(self.expected("`graph` or `digraph`"));
        }
        self.optional_name()?;
        self.body(0)?;
        self.mark(';')?;
        match &self.next {
            Token::End => Ok(()),
            next if KEYWORDS[..3].iter().any(|keyword| next.is(keyword)) => Err(Flaw::second_graph(self.at)),
            _ => Err(self.expected("the end of the file")),
        }
    }

    fn body(&mut self, subgraph: usize) -> Parsed<()> {
        let opened = self.at;
        if !self.mark('{')? {
            return Err(self.expected("`{`"));
        }
        if self.open.len() == MAX_NESTING {
            return Err(Flaw::too_deep(opened));
        }
        self.open.push(subgraph);
        while !self.mark('}')? {
            if self.next == Token::End {
                return Err(Flaw::unclosed(opened, "{"));
            }
            if !self.mark(';')? {
                self.statement(subgraph)?;
            }
        }
        self.open.pop();
        Ok(())
    }

    fn statement(&mut self, within: usize) -> Parsed<()> {
        if self.keyword("edge")? {
            let setting = self.attributes(true)?.weight;
            self.subgraphs[within].default_weight = setting.or(self.subgraphs[within].default_weight);
            return Ok(());
        }
        if self.keyword("node")? || self.keyword("graph")? {
            return self.attributes(false).map(drop);
        }
        let at = self.at;
        let name = self.optional_name()?;
        if name.is_some() && self.mark('=')? {
            return self.name("a value").map(drop);
        }
        let mut sides = vec![self.side(name, within)?];
        while self.next == Token::Edge {
            self.advance()?;
            let name = self.optional_name()?;
            sides.push(self.side(name, within)?);
        }
        let attributes = self.attributes(sides.len() > 1)?;
        sides.windows(2).try_for_each(|pair| self.link_all(at, &pair[0], &pair[1], &attributes))
    }

    /// A list of nodes whose first has this name, or a subgraph if there is no name.
    fn side(&mut self, name: Option<Cow<'a, str>>, within: usize) -> Parsed<Side> {
        let Some(first) = name else { return self.subgraph(within).map(Side::Subgraph) };
        let mut nodes = vec![self.node(&first)?];
        while self.mark(',')? {
            let name = self.name("a node")?;
            nodes.push(self.node(&name)?);
        }
        Ok(Side::Nodes(nodes))
    }

    fn node(&mut self, name: &str) -> Parsed<u32> {
        while self.mark(':')? {
            self.name("a port")?;
        }
        let position = self.draft.node(self.at, name)?;
        for &open in &self.open[1..] {
            self.subgraphs[open].members.insert(position);
        }
        Ok(position)
    }

    fn subgraph(&mut self, within: usize) -> Parsed<usize> {
        let fresh = self.subgraphs.len();
        let index = if self.keyword("subgraph")? {
            self.optional_name()?.map_or(fresh, |name| *self.named.entry((within, name)).or_insert(fresh))
        } else if self.next == Token::Mark('{') {
            fresh
        } else {
            return Err(self.expected("a node or a subgraph"));
        };
        self.subgraphs.extend((index == fresh).then(Subgraph::default));
        self.body(index)?;
        Ok(index)
    }

    fn link_all(&mut self, at: usize, left: &Side, right: &Side, attributes: &Attributes<'a>) -> Parsed<()> {
        let size = |side: &Side| match side {
            Side::Nodes(nodes) => nodes.len() as u64,
            Side::Subgraph(index) => self.subgraphs[*index].members.len() as u64,
        };
        let links = size(left) * size(right);
        if links == 0 {
            return Ok(());
        }
        self.mentions += links;
        self.draft.admit(at, 0, self.mentions)?;
        let [left, right] = [left, right].map(|side| match side {
            Side::Nodes(nodes) => Cow::Borrowed(&nodes[..]),
            Side::Subgraph(index) => self.subgraphs[*index].members.iter().copied().collect(),
        });
        let default = || self.open.iter().rev().find_map(|&open| self.subgraphs[open].default_weight);
        let weight = attributes.weight.or_else(default).flatten();
        let key = attributes.key.clone().filter(|_| !self.is_strict);
        for (&from, &to) in left.iter().cartesian_product(right.iter()) {
            let ends = if self.is_directed { (from, to) } else { (from.min(to), from.max(to)) };
            let fresh = self.edges.len();
            let has_identity = self.is_strict || key.is_some();
            let index = if has_identity { *self.known.entry((ends, key.clone())).or_insert(fresh) } else { fresh };
            match self.edges.get_mut(index) {
                // A default is only for new edges.
                Some(edge) => edge.weight = attributes.weight.unwrap_or(edge.weight),
                None => self.edges.push(Edge { at, ends: (from, to), weight }),
            }
        }
        Ok(())
    }

    /// Reads any number of bracketed lists, and finds the weight and key if they describe edges.
    fn attributes(&mut self, of_edges: bool) -> Parsed<Attributes<'a>> {
        let mut found = Attributes::default();
        while self.mark('[')? {
            while !self.mark(']')? {
                let name = self.name("an attribute or `]`")?;
                if !self.mark('=')? {
                    return Err(self.expected("`=` and a value"));
                }
                let (at, value) = (self.at, self.name("a value")?);
                if of_edges && self.draft.is_weight(&name) {
                    found.weight = Some(self.draft.weight_attribute(at, &value)?);
                } else if name == "key" {
                    found.key = Some(value);
                }
                while self.mark(',')? || self.mark(';')? {}
            }
        }
        Ok(found)
    }

    fn optional_name(&mut self) -> Parsed<Option<Cow<'a, str>>> {
        let name = match &self.next {
            Token::Bare(word) if !KEYWORDS.iter().any(|keyword| self.next.is(keyword)) => Cow::Borrowed(*word),
            Token::Quoted(string) => string.clone(),
            _ => return Ok(None),
        };
        self.advance().map(|()| Some(name))
    }

    fn name(&mut self, what: &str) -> Parsed<Cow<'a, str>> {
        self.optional_name()?.ok_or_else(|| self.expected(what))
    }

    fn keyword(&mut self, keyword: &str) -> Parsed<bool> {
        if self.next.is(keyword) { self.advance().map(|()| true) } else { Ok(false) }
    }

    fn mark(&mut self, mark: char) -> Parsed<bool> {
        if self.next == Token::Mark(mark) { self.advance().map(|()| true) } else { Ok(false) }
    }

    fn advance(&mut self) -> Parsed<()> {
        (self.at, self.next) = self.tokens.take()?;
        Ok(())
    }

    fn expected(&self, what: &str) -> Flaw {
        Flaw::new(self.at, format!("{what} should come next, but there is {}", self.next.described()))
    }
}
