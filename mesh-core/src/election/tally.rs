//! Counts messages by kind.

use std::collections::BTreeMap;

/// Whether messages of this kind only spread the result, and so are counted apart from an algorithm's own.
pub fn is_announcement(kind: &str) -> bool {
    kind.eq_ignore_ascii_case("announce")
}

/// An algorithm has a handful of kinds, each a constant, so a search by address beats any map.
#[derive(Default)]
pub(super) struct Tally(Vec<(&'static str, u64)>);

impl Tally {
    #[inline]
    pub fn add(&mut self, kind: &'static str, messages: u64) {
        match self.0.iter_mut().find(|(known, _)| std::ptr::eq(*known, kind)) {
            Some((_, count)) => *count += messages,
            None => self.0.push((kind, messages)),
        }
    }

    pub fn merge(&mut self, other: Tally) {
        other.0.into_iter().for_each(|(kind, messages)| self.add(kind, messages));
    }

    pub fn total(&self) -> u64 {
        self.0.iter().map(|(_, messages)| messages).sum()
    }

    pub fn by_kind(&self) -> BTreeMap<String, u64> {
        let mut counts = BTreeMap::new();
        for (kind, messages) in &self.0 {
            *counts.entry(kind.to_lowercase()).or_default() += messages;
        }
        counts
    }
}
