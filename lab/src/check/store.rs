//! Keeps every state exactly, in a few dozen bytes each, however large the network.
//!
//! A state is a row of numbers, its slots. Each group of eight slots is given a number, those numbers are grouped and
//! numbered in turn, and so on up to a single number: the state's own. Equal groups are stored once, so two states have
//! one number exactly if they are equal. A step changes a few slots, and so adds only the groups above them.

use std::hash::BuildHasher;
use std::sync::atomic::AtomicU64;

use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashTable};

use super::recent::Recent;
use super::table::Table;

const WIDTH: usize = 8;

/// A state with more groups of slots than this is not worth copying whole.
const MOST_COPIED: usize = 16;

/// Eight numbers, in pairs. Stored singly and then loaded in pairs to be hashed, they would stall the processor.
#[derive(Clone, Copy, Default, PartialEq)]
struct Group([u64; WIDTH / 2]);

impl Group {
    #[inline]
    fn get(&self, part: usize) -> u32 {
        (self.0[part / 2] >> (32 * (part % 2))) as u32
    }

    #[inline]
    fn set(&mut self, part: usize, value: u32) {
        self.0[part / 2] ^= u64::from(self.get(part) ^ value) << (32 * (part % 2));
    }

    #[inline]
    fn hash(&self, hasher: &DefaultHashBuilder) -> u64 {
        let [a, b, c, d] = self.0;
        hasher.hash_one((a, b, c, d))
    }
}

/// One height of the tree.
#[derive(Default)]
struct Level {
    /// The groups of the current state.
    current: Vec<Group>,
    /// All groups seen at this height, by number.
    groups: Vec<Group>,
    numbers: HashTable<u32>,
    /// In place of those two, if several threads search together.
    shared: Option<Recent<{ WIDTH / 2 }>>,
}

/// The states seen so far, numbered from 0, and one current state that can be edited.
pub(super) struct Store {
    /// From the slots upwards. The last has one current group.
    levels: Vec<Level>,
    /// The groups of slots that have been edited since the last commit.
    edited: Vec<usize>,
    /// Copies of all the current groups, one for each state that has been pushed.
    trail: Vec<Group>,
    hasher: DefaultHashBuilder,
}

impl Level {
    #[inline]
    fn number(&mut self, index: usize, hasher: &DefaultHashBuilder) -> u32 {
        let Level { current, groups, numbers, shared } = self;
        let wanted = &current[index];
        if let Some(table) = shared {
            return table.number(&wanted.0);
        }
        match numbers.entry(
            wanted.hash(hasher),
            |&n| groups[n as usize] == *wanted,
            |&n| groups[n as usize].hash(hasher),
        ) {
            Entry::Occupied(found) => *found.get(),
            Entry::Vacant(place) => {
                groups.push(*wanted);
                *place.insert(groups.len() as u32 - 1).get()
            }
        }
    }

    #[inline]
    fn group(&mut self, number: u32) -> Group {
        let Some(Recent { table, .. }) = &mut self.shared else { return self.groups[number as usize] };
        let mut group = Group::default();
        table.read(number, &mut group.0);
        group
    }
}

impl Store {
    /// A store whose current state has `slots` zeros.
    pub fn new(slots: usize) -> Store {
        let lowest = slots.div_ceil(WIDTH);
        let sizes = std::iter::successors(Some(lowest), |&size| (size > 1).then(|| size.div_ceil(WIDTH)));
        let levels = sizes.map(|size| Level { current: vec![Group::default(); size], ..Level::default() }).collect();
        Store { levels, edited: (0..lowest).collect(), trail: Vec::new(), hasher: Default::default() }
    }

    /// A store for another of `threads` threads, with the same current state. Call it before the first commit. States
    /// then have the same numbers in both, but not consecutive ones.
    pub fn share(&mut self, threads: usize) -> Store {
        let share = |level: &mut Level| {
            let shared = Some(Recent::new(
                level.shared.get_or_insert_with(|| Recent::new(Table::new(WIDTH / 2, threads))).table.share(),
            ));
            Level { current: level.current.clone(), shared, ..Level::default() }
        };
        let levels = self.levels.iter_mut().map(share).collect();
        Store { levels, edited: self.edited.clone(), trail: Vec::new(), hasher: Default::default() }
    }

    /// A word that all the threads keep for a state of a shared store. It begins as zero.
    #[inline]
    pub fn note(&mut self, state: u32) -> &AtomicU64 {
        self.levels.last_mut().and_then(|top| top.shared.as_mut()).expect("the store is shared").table.note(state)
    }

    /// The bytes that the threads hold in common.
    pub fn shared_memory(&self) -> usize {
        self.levels.iter().flat_map(|level| &level.shared).map(|shared| shared.table.memory()).sum()
    }

    #[inline]
    pub fn get(&self, slot: usize) -> u32 {
        self.levels[0].current[slot / WIDTH].get(slot % WIDTH)
    }

    #[inline]
    pub fn set(&mut self, slot: usize, value: u32) {
        self.levels[0].current[slot / WIDTH].set(slot % WIDTH, value);
        if self.edited.last() != Some(&(slot / WIDTH)) {
            self.edited.push(slot / WIDTH);
        }
    }

    /// The number of the current state, in which some slot has been set. A new state gets the next number.
    pub fn commit(&mut self) -> u32 {
        self.edited.sort_unstable();
        let top = self.levels.len() - 1;
        for height in 0..top {
            self.edited.dedup();
            for index in &mut self.edited {
                let number = self.levels[height].number(*index, &self.hasher);
                self.levels[height + 1].current[*index / WIDTH].set(*index % WIDTH, number);
                *index /= WIDTH;
            }
        }
        self.edited.clear();
        self.levels[top].number(0, &self.hasher)
    }

    /// Makes `state` the current one.
    pub fn restore(&mut self, state: u32) {
        if !self.edited.is_empty() {
            // The way down is found by comparing numbers, so they must be up to date.
            self.commit();
        }
        restore_group(&mut self.levels, 0, state);
    }

    /// Notes the current state, just after a commit, for [`Store::return_to`].
    pub fn push(&mut self) {
        if self.is_narrow() {
            self.levels.iter().for_each(|level| self.trail.extend_from_slice(&level.current));
        }
    }

    pub fn pop(&mut self) {
        let groups = self.levels.iter().map(|level| level.current.len()).sum();
        self.trail.truncate(self.trail.len().saturating_sub(groups));
    }

    /// As [`Store::restore`], for the last state that was pushed. A copy is nearer to hand than the tables.
    #[inline]
    pub fn return_to(&mut self, state: u32) {
        if !self.is_narrow() {
            return self.restore(state);
        }
        let mut copies = self.trail.iter().rev();
        for level in self.levels.iter_mut().rev() {
            level.current.iter_mut().rev().zip(&mut copies).for_each(|(group, copy)| *group = *copy);
        }
    }

    fn is_narrow(&self) -> bool {
        self.levels[0].current.len() <= MOST_COPIED
    }

    pub fn memory(&self) -> usize {
        let groups = self.levels.iter().map(|level| size_of_val(&*level.groups) + level.numbers.allocation_size());
        groups.sum::<usize>() + size_of_val(&*self.trail)
    }
}

/// Makes group `index` of the highest of `levels` the one with this number, and goes down wherever that changes it.
fn restore_group(levels: &mut [Level], index: usize, number: u32) {
    let Some((level, below)) = levels.split_last_mut() else { return };
    let (was, wanted) = (level.current[index], level.group(number));
    level.current[index] = wanted;
    let parts = below.last().map_or(0, |next| (next.current.len() - index * WIDTH).min(WIDTH));
    for part in 0..parts {
        match below {
            // Copying is cheaper than a branch that cannot be predicted.
            [slots] => slots.current[index * WIDTH + part] = slots.group(wanted.get(part)),
            _ if was.get(part) != wanted.get(part) => restore_group(below, index * WIDTH + part, wanted.get(part)),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::Store;

    #[test]
    fn states_share_a_number_exactly_if_they_are_equal_and_each_comes_back_whole() {
        let mut random = fastrand::Rng::with_seed(1);
        for slots in [1, 8, 9, 64, 65, 520] {
            let mut store = Store::new(slots);
            let mut rows = vec![vec![0; slots]];
            let mut numbers = HashMap::from([(rows[0].clone(), store.commit())]);
            for _ in 0..2000 {
                let state = random.usize(..rows.len());
                store.restore(state as u32);
                let mut row = rows[state].clone();
                assert_eq!((0..slots).map(|slot| store.get(slot)).collect::<Vec<_>>(), row);
                for _ in 0..random.usize(1..4) {
                    let (slot, value) = (random.usize(..slots), random.u32(..2));
                    row[slot] = value;
                    store.set(slot, value);
                }
                let expected = *numbers.entry(row.clone()).or_insert_with(|| {
                    rows.push(row);
                    rows.len() as u32 - 1
                });
                assert_eq!(store.commit(), expected);
            }
        }
    }
}
