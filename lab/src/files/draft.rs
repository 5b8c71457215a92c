//! Collects what a reader finds, and applies the rules that all formats share.

use std::borrow::Cow;
use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use rootmesh_core::election::{Link, MAX_LINKS, MAX_PROCESSORS, NetworkError};
use unicode_normalization::UnicodeNormalization;

use super::error::{Flaw, Parsed, ReadError, counted, excerpt};
use super::network_file::NetworkFile;
use super::python;

/// A file may list each link in both directions.
const MAX_LISTED_LINKS: u64 = 2 * MAX_LINKS as u64;
/// How many attribute names an error offers.
const OFFERED_NAMES: usize = 20;

/// A link whose ends may yet be declared.
struct Postponed {
    at: usize,
    ends: [String; 2],
    weight: Option<f64>,
}

/// A network in the making. `at` is always the byte offset to blame.
#[derive(Default)]
pub(super) struct Draft {
    /// Each node's position, by the key that links refer to it by.
    positions: HashMap<String, u32>,
    labels: HashMap<u32, String>,
    /// The number of nodes, if they are just 1..=N and have no keys.
    numbered: usize,
    links: Vec<Link>,
    link_indices: HashMap<(u32, u32), u32>,
    postponed: Vec<Postponed>,
    listed: usize,
    weighted: usize,
    /// Where a weight is first left empty.
    blank_weight: Option<usize>,
    loops: usize,
    chosen_weight: Option<String>,
    attribute_names: Vec<String>,
    remarks: Vec<String>,
}

impl Draft {
    pub fn new(chosen_weight: Option<&str>) -> Draft {
        Draft { chosen_weight: chosen_weight.map(|name| name.trim().to_owned()), ..Draft::default() }
    }

    pub fn remark(&mut self, remark: String) {
        self.remarks.push(remark);
    }

    pub fn chosen_weight(&self) -> Option<&str> {
        self.chosen_weight.as_deref()
    }

    /// Whether the links' attribute of this name is their weight.
    pub fn is_weight(&mut self, name: &str) -> bool {
        let name = name.trim();
        let Some(chosen) = &self.chosen_weight else { return name.eq_ignore_ascii_case("weight") };
        if self.attribute_names.len() < OFFERED_NAMES && !self.attribute_names.iter().any(|known| known == name) {
            self.attribute_names.push(name.to_owned());
        }
        name.chars().flat_map(char::to_lowercase).eq(chosen.chars().flat_map(char::to_lowercase))
    }

    /// The weight that `text` spells, or none if it is empty, which only a file without weights may be.
    pub fn weight(&mut self, at: usize, text: &str) -> Parsed<Option<f64>> {
        if ["", "null", "None"].contains(&text.trim()) {
            self.blank_weight.get_or_insert(at);
            return Ok(None);
        }
        number(at, text).map(Some)
    }

    /// Like [`weight`](Self::weight), in the formats where igraph writes `NaN` for an attribute that a link lacks.
    pub fn weight_attribute(&mut self, at: usize, text: &str) -> Parsed<Option<f64>> {
        if text.trim() == "NaN" { Ok(None) } else { self.weight(at, text) }
    }

    pub fn refuse_blank_weight(&self) -> Parsed<()> {
        let cause = "this link's weight is empty or null, but other links have one; fill it in, or remove the link";
        self.blank_weight.filter(|_| self.weighted > 0).map_or(Ok(()), |at| Err(Flaw::new(at, cause)))
    }

    pub fn nodes(&self) -> usize {
        self.numbered + self.positions.len()
    }

    pub fn listed_links(&self) -> usize {
        self.listed
    }

    pub fn has_node(&self, key: &str) -> bool {
        self.positions.contains_key(&*canonical(key))
    }

    /// Refuses the sizes that a file announces, before anything is allocated for them.
    pub fn admit(&self, at: usize, nodes: u64, more_links: u64) -> Parsed<()> {
        let links = more_links.saturating_add(self.listed as u64);
        if nodes > MAX_PROCESSORS as u64 {
            Err(Flaw::new(at, NetworkError::TooManyProcessors { nodes }.to_string()))
        } else if links > MAX_LISTED_LINKS {
            Err(Flaw::new(at, NetworkError::TooManyLinks { links }.to_string()))
        } else {
            Ok(())
        }
    }

    /// Makes the nodes 1..=`nodes`, at positions from 0. The caller has had the number admitted.
    pub fn number_nodes(&mut self, nodes: usize) {
        self.numbered = nodes;
    }

    /// The position of the node with this key, which is added if it is new.
    pub fn node(&mut self, at: usize, key: &str) -> Parsed<u32> {
        let key = canonical(key);
        if let Some(&position) = self.positions.get(&*key) {
            return Ok(position);
        }
        let position = self.positions.len() as u32;
        self.admit(at, u64::from(position) + 1, 0)?;
        self.positions.insert(key.into_owned(), position);
        Ok(position)
    }

    /// Adds a node in a format that lists each node once.
    pub fn declare(&mut self, at: usize, key: &str) -> Parsed<u32> {
        if self.has_node(key) {
            return Err(Flaw::new(at, format!("a second node has the id {}; give each its own", excerpt(key))));
        }
        self.node(at, key)
    }

    pub fn label(&mut self, position: u32, label: &str) {
        if !label.trim().is_empty() {
            self.labels.insert(position, canonical(label.trim()).into_owned());
        }
    }

    pub fn link(&mut self, at: usize, from: u32, to: u32, weight: Option<f64>) -> Parsed<()> {
        self.admit(at, 0, 1)?;
        self.listed += 1;
        self.weighted += usize::from(weight.is_some());
        if from == to {
            self.loops += 1;
            return Ok(());
        }
        let link = Link::weighted(from as usize, to as usize, weight.unwrap_or(1.0));
        match self.link_indices.entry((from.min(to), from.max(to))) {
            Entry::Occupied(index) => {
                let kept = &mut self.links[*index.get() as usize].weight;
                *kept = kept.min(link.weight);
            }
            Entry::Vacant(_) if self.links.len() == MAX_LINKS => {
                return Err(Flaw::new(at, NetworkError::TooManyLinks { links: MAX_LINKS as u64 + 1 }.to_string()));
            }
            Entry::Vacant(index) => {
                index.insert(self.links.len() as u32);
                self.links.push(link);
            }
        }
        Ok(())
    }

    /// Links two nodes that the file must declare, before or after this link.
    pub fn link_declared(&mut self, at: usize, ends: [&str; 2], weight: Option<f64>) -> Parsed<()> {
        match ends.map(|key| self.positions.get(&*canonical(key)).copied()) {
            [Some(from), Some(to)] if self.postponed.is_empty() => self.link(at, from, to, weight),
            _ => {
                self.postponed.push(Postponed { at, ends: ends.map(str::to_owned), weight });
                Ok(())
            }
        }
    }

    /// An undeclared end is a mistake, unless the file declares no node at all.
    pub fn link_postponed(&mut self) -> Parsed<()> {
        let declares_nodes = self.nodes() > 0;
        for Postponed { at, ends, weight } in std::mem::take(&mut self.postponed) {
            if let Some(key) = ends.iter().find(|key| declares_nodes && !self.has_node(key)) {
                let key = excerpt(key);
                return Err(Flaw::new(at, format!("this link ends at {key}, but no node has that id; add the node")));
            }
            let (from, to) = (self.node(at, &ends[0])?, self.node(at, &ends[1])?);
            self.link(at, from, to, weight)?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<NetworkFile, ReadError> {
        if self.nodes() == 0 {
            return Err(ReadError::Empty);
        }
        if let Some(name) = self.chosen_weight.take().filter(|_| self.weighted == 0) {
            return Err(ReadError::NoSuchWeight { name, found: self.attribute_names });
        }
        let merged = self.listed - self.loops - self.links.len();
        if self.loops > 0 {
            self.remark(format!("dropped {}", counted(self.loops, "loop")));
        }
        if merged > 0 {
            self.remark(format!("merged {}, keeping the smallest weight", counted(merged, "parallel link")));
        }
        if (1..self.listed).contains(&self.weighted) {
            self.remark(format!("gave the weight 1 to {} with none", counted(self.listed - self.weighted, "link")));
        }
        let nodes = self.nodes() as u64;
        let mut keys = vec![String::new(); self.positions.len()];
        for (key, position) in self.positions {
            keys[position as usize] = key;
        }
        let ids = whole_numbers(&keys).unwrap_or_else(|| {
            self.remarks.extend(remark_on_lookalikes(&keys));
            (1..=nodes).collect()
        });
        Ok(NetworkFile::new(ids, names(keys, &self.labels), self.links, self.remarks))
    }
}

/// The keys as ids, if they are distinct whole numbers.
fn whole_numbers(keys: &[String]) -> Option<Vec<u64>> {
    let ids: Vec<u64> = keys.iter().map(|key| key.parse().ok()).collect::<Option<_>>()?;
    (!ids.is_empty() && ids.iter().collect::<HashSet<_>>().len() == ids.len()).then_some(ids)
}

/// Keys that differ only in letter case, in the width of their letters or by a last full stop are often a slip.
fn remark_on_lookalikes(keys: &[String]) -> Option<String> {
    let mut seen = HashMap::new();
    keys.iter().find_map(|key| {
        let plain =
            if key.is_ascii() { key.to_ascii_lowercase() } else { key.nfkc().collect::<String>().to_lowercase() };
        let (first, second) = (excerpt(seen.insert(plain.trim_end_matches('.').to_owned(), key)?), excerpt(key));
        Some(format!("took {first} and {second} for two nodes; if they are one, spell it one way"))
    })
}

/// A node goes by its label if it has one, with its key added if another node goes by the same.
fn names(keys: Vec<String>, labels: &HashMap<u32, String>) -> Vec<String> {
    if labels.is_empty() {
        return keys;
    }
    let shown = || (0..).zip(&keys).map(|(position, key)| (labels.get(&position).unwrap_or(key), key));
    let mut uses: HashMap<&String, usize> = HashMap::new();
    shown().for_each(|(name, _)| *uses.entry(name).or_default() += 1);
    shown().map(|(name, key)| if uses[name] > 1 { format!("{name} ({key})") } else { name.clone() }).collect()
}

/// Keys that look alike are alike, however their accents and spaces are encoded.
fn canonical(key: &str) -> Cow<'_, str> {
    if key.is_ascii() { key.into() } else { key.nfc().map(|c| if c == '\u{a0}' { ' ' } else { c }).collect() }
}

/// The weight that `text` spells.
pub(super) fn number(at: usize, text: &str) -> Parsed<f64> {
    python::plain(text).parse().ok().filter(|weight: &f64| weight.is_finite()).ok_or_else(|| bad_weight(at, text))
}

fn bad_weight(at: usize, text: &str) -> Flaw {
    let text = excerpt(text.trim());
    Flaw::new(at, format!("the weight {text} is not a finite number; write it like 1234.5, with no unit or grouping"))
}
