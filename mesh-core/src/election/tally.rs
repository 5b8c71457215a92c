//! Counts messages by kind.

use std::collections::BTreeMap;

/// Whether messages of this kind only spread the result, and so are counted apart from an algorithm's own.
#[inline(always)]
pub fn is_announcement(kind: &str) -> bool {
    kind.eq_ignore_ascii_case("announce")
}

/// An algorithm has a handful of kinds, each a constant, so a search by address beats any map.
#[derive(Default)]
pub(super) struct Tally {
    counts: Vec<(&'static str, u64)>,
    /// The bytes of the largest message.
    pub largest: usize,
}

impl Tally {
    #[inline(always)]
    pub fn count(&mut self, kind: &'static str, bytes: usize) {
        self.largest = self.largest.max(bytes);
        self.add(kind, 1);
    }

    #[inline]
    fn add(&mut self, kind: &'static str, messages: u64) {
        match self.counts.iter_mut().find(|(known, _)| std::ptr::eq(*known, kind)) {
            Some((_, count)) => *count += messages,
            None => self.counts.push((kind, messages)),
        }
    }

    pub fn merge(&mut self, other: Tally) {
        self.largest = self.largest.max(other.largest);
        other.counts.into_iter().for_each(|(kind, messages)| self.add(kind, messages));
    }

    pub fn total(&self) -> u64 {
        self.counts.iter().map(|(_, messages)| messages).sum()
    }

    pub fn by_kind(&self) -> BTreeMap<String, u64> {
        let mut counts = BTreeMap::new();
        for (kind, messages) in &self.counts {
            *counts.entry(kind.to_lowercase()).or_default() += messages;
        }
        counts
    }
}
