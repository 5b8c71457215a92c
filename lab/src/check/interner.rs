//! Numbers distinct slices from 0, in the order in which they are first seen.

use std::hash::{BuildHasher, Hash};

use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashTable};

/// A hash only says where to look: slices are the same only if they are equal.
#[derive(Clone)]
pub(super) struct Interner<T> {
    items: Vec<T>,
    /// Slice `n` is `items[starts[n]..starts[n + 1]]`.
    starts: Vec<usize>,
    numbers: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

impl<T: Copy + Eq + Hash> Interner<T> {
    pub fn new() -> Self {
        Interner { items: Vec::new(), starts: vec![0], numbers: HashTable::new(), hasher: Default::default() }
    }

    #[inline]
    pub fn get(&self, number: u32) -> &[T] {
        slice(&self.items, &self.starts, number)
    }

    #[inline]
    pub fn number(&mut self, wanted: &[T]) -> u32 {
        let Interner { items, starts, numbers, hasher } = self;
        let known = |number: &u32| slice(items, starts, *number);
        match numbers.entry(hasher.hash_one(wanted), |n| known(n) == wanted, |n| hasher.hash_one(known(n))) {
            Entry::Occupied(found) => *found.get(),
            Entry::Vacant(place) => {
                items.extend_from_slice(wanted);
                starts.push(items.len());
                *place.insert(starts.len() as u32 - 2).get()
            }
        }
    }

    pub fn len(&self) -> u32 {
        self.starts.len() as u32 - 1
    }

    /// Adds what `ahead` has gained since this was a copy of it.
    pub fn catch_up(&mut self, ahead: &Interner<T>) {
        for number in self.len()..ahead.len() {
            self.number(ahead.get(number));
        }
    }

    pub fn memory(&self) -> usize {
        size_of_val(&*self.items) + size_of_val(&*self.starts) + self.numbers.allocation_size()
    }
}

#[inline]
fn slice<'a, T>(items: &'a [T], starts: &[usize], number: u32) -> &'a [T] {
    &items[starts[number as usize]..starts[number as usize + 1]]
}
