//! Numbers distinct rows of words, for several threads at once. Finding a row that is there takes no lock.
//!
//! Rows lie in chunks that never move, and each thread fills chunks of its own. They are found through an index in
//! shards. A thread keeps the index of each shard as it last saw it, and what it finds there is right, as an entry is
//! never changed. Only when it finds nothing does it lock the shard, look in the newest index, and add the row.
//!
//! A row is written before the release store of its entry, and read after an acquire load of it, or by a thread that
//! got its number from such a one through a lock or a join. So the rows' own words need no ordering.

use std::hint::black_box;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};

use parking_lot::Mutex;

const CHUNK_WORDS: usize = 4096;
const SHARDS_PER_THREAD: usize = 16;
const MOST_SHARDS: usize = 1024;

type Words = Arc<[AtomicU64]>;

/// Each entry is zero, or the upper half of a row's hash above one more than its number.
#[repr(align(128))]
struct Shard {
    index: Words,
    entries: usize,
}

struct Shared {
    shards: Box<[Mutex<Shard>]>,
    chunks: Mutex<Vec<Words>>,
    memory: AtomicUsize,
}

/// One thread's handle on a table. Beside each row is a word for the caller's own use: its note.
pub(super) struct Table {
    shared: Arc<Shared>,
    seen: Seen,
    /// The numbers that are left in this thread's chunk.
    free: Range<u32>,
}

/// The parts of a table that one thread knows of.
#[derive(Clone)]
struct Seen {
    width: usize,
    /// A chunk has two to this power rows.
    chunk_bits: u32,
    indexes: Vec<Words>,
    chunks: Vec<Words>,
}

fn zeros(words: usize) -> Words {
    (0..words).map(|_| AtomicU64::new(0)).collect()
}

/// Rows hold the checker's own small numbers, so nobody can pick them to collide.
#[inline]
pub(super) fn hash(row: &[u64]) -> u64 {
    let mix = |hash: u64, word: &u64| {
        let product = u128::from(hash ^ word) * 0x9e37_79b9_7f4a_7c15;
        product as u64 ^ (product >> 64) as u64
    };
    mix(row.iter().fold(0x243f_6a88_85a3_08d3, mix), &0)
}

impl Table {
    /// An empty table for rows of `width` words.
    pub fn new(width: usize, threads: usize) -> Table {
        let indexes =
            Vec::from_iter((0..(threads * SHARDS_PER_THREAD).next_power_of_two().min(MOST_SHARDS)).map(|_| zeros(8)));
        let shards = indexes.iter().map(|index| Mutex::new(Shard { index: index.clone(), entries: 0 })).collect();
        let shared = Arc::new(Shared { shards, chunks: Mutex::default(), memory: AtomicUsize::new(0) });
        let chunk_bits = (CHUNK_WORDS / (width + 1)).max(1).ilog2();
        Table { shared, seen: Seen { width, chunk_bits, indexes, chunks: Vec::new() }, free: 0..0 }
    }

    /// A handle on the same rows, for another thread.
    pub fn share(&self) -> Table {
        Table { shared: self.shared.clone(), seen: self.seen.clone(), free: 0..0 }
    }

    /// The number of `row`, and whether it is new. A new row gets `note`.
    #[inline(always)]
    pub fn number(&mut self, row: &[u64], note: u64) -> (u32, bool) {
        self.number_hashed(row, hash(row), note)
    }

    #[inline(always)]
    pub fn number_hashed(&mut self, row: &[u64], hash: u64, note: u64) -> (u32, bool) {
        let (shard, tag) = (hash as usize & (self.seen.indexes.len() - 1), hash >> 32);
        match self.seen.find(&self.shared, shard, tag, row) {
            Ok(number) => (number, false),
            Err(_) => self.add(shard, tag, row, note),
        }
    }

    /// Hashes `rows`, and fetches into the cache what looking for them will read. These loads overlap, as those of one
    /// search after another do not.
    pub fn warm(&self, rows: &[u64], hashes: &mut Vec<u64>) {
        let Seen { width, chunk_bits, indexes, chunks } = &self.seen;
        hashes.clear();
        hashes.extend(rows.chunks_exact(*width).map(hash));
        let first_entry = |&hash: &u64| {
            let index = &indexes[hash as usize & (indexes.len() - 1)];
            index[(hash >> 32) as usize & (index.len() - 1)].load(Relaxed)
        };
        black_box(hashes.iter().map(first_entry).fold(0, u64::wrapping_add));
        let ends_of_row = |hash: &u64| {
            let entry = first_entry(hash);
            let number =
                if entry >> 32 == hash >> 32 { (entry as usize & u32::MAX as usize).saturating_sub(1) } else { 0 };
            let (chunk, first) = (chunks.get(number >> chunk_bits)?, (number & ((1 << chunk_bits) - 1)) * (width + 1));
            Some(chunk[first + 1].load(Relaxed) ^ chunk[first + width].load(Relaxed))
        };
        black_box(hashes.iter().filter_map(ends_of_row).fold(0, u64::wrapping_add));
    }

    #[inline(always)]
    pub fn read(&mut self, number: u32, row: &mut [u64]) {
        let words = &self.seen.words(&self.shared, number, row.len())[1..];
        row.iter_mut().zip(words).for_each(|(word, stored)| *word = stored.load(Relaxed));
    }

    #[inline]
    pub fn note(&mut self, number: u32) -> &AtomicU64 {
        &self.seen.words(&self.shared, number, self.seen.width)[0]
    }

    /// All numbers are below this. Some below it belong to no row.
    pub fn end(&self) -> usize {
        self.shared.chunks.lock().len() << self.seen.chunk_bits
    }

    /// The bytes of the whole table.
    pub fn memory(&self) -> usize {
        self.shared.memory.load(Relaxed)
    }

    #[inline(never)]
    fn add(&mut self, at: usize, tag: u64, row: &[u64], note: u64) -> (u32, bool) {
        if self.free.is_empty() {
            self.take_chunk();
        }
        // Nobody else can see this place yet, and it stays free if another thread adds the row first.
        let number = self.free.start;
        let words = self.seen.words(&self.shared, number, row.len());
        words[0].store(note, Relaxed);
        words[1..].iter().zip(row).for_each(|(stored, &word)| stored.store(word, Relaxed));

        let mut shard = self.shared.shards[at].lock();
        if !Arc::ptr_eq(&shard.index, &self.seen.indexes[at]) {
            self.seen.indexes[at] = shard.index.clone();
        }
        let place = match self.seen.find(&self.shared, at, tag, row) {
            Ok(other) => return (other, false),
            Err(place) => place,
        };
        shard.index[place].store(tag << 32 | u64::from(number + 1), Release);
        shard.entries += 1;
        self.free.start += 1;
        if shard.entries * 3 > shard.index.len() * 2 {
            self.shared.memory.fetch_add(size_of_val(&*shard.index), Relaxed);
            shard.index = doubled(&shard.index);
            self.seen.indexes[at] = shard.index.clone();
        }
        (number, true)
    }

    #[cold]
    fn take_chunk(&mut self) {
        let chunk = zeros((self.seen.width + 1) << self.seen.chunk_bits);
        self.shared.memory.fetch_add(size_of_val(&*chunk), Relaxed);
        let mut chunks = self.shared.chunks.lock();
        let first = (chunks.len() << self.seen.chunk_bits) as u32;
        chunks.push(chunk);
        self.free = first..first + (1 << self.seen.chunk_bits);
    }
}

impl Seen {
    /// The note, and then the row. The caller gives the width, which it may know as a constant.
    #[inline(always)]
    fn words(&mut self, shared: &Shared, number: u32, width: usize) -> &[AtomicU64] {
        let chunk = (number >> self.chunk_bits) as usize;
        if chunk >= self.chunks.len() {
            self.fetch_chunks(shared);
        }
        let first = (number & ((1 << self.chunk_bits) - 1)) as usize * (width + 1);
        &self.chunks[chunk][first..first + width + 1]
    }

    #[cold]
    fn fetch_chunks(&mut self, shared: &Shared) {
        self.chunks.extend_from_slice(&shared.chunks.lock()[self.chunks.len()..]);
    }

    /// The number of `row`, or the free place at which the search for it ended.
    #[inline(always)]
    fn find(&mut self, shared: &Shared, shard: usize, tag: u64, row: &[u64]) -> Result<u32, usize> {
        let mask = self.indexes[shard].len() - 1;
        let mut place = tag as usize & mask;
        loop {
            let entry = self.indexes[shard][place].load(Acquire);
            if entry == 0 {
                return Err(place);
            }
            let number = entry as u32 - 1;
            if entry >> 32 == tag
                && self.words(shared, number, row.len())[1..].iter().zip(row).all(|(a, &b)| a.load(Relaxed) == b)
            {
                return Ok(number);
            }
            place = (place + 1) & mask;
        }
    }
}

#[cold]
fn doubled(index: &[AtomicU64]) -> Words {
    let (larger, mask) = (zeros(index.len() * 2), index.len() * 2 - 1);
    for entry in index.iter().map(|entry| entry.load(Relaxed)).filter(|&entry| entry != 0) {
        let mut place = (entry >> 32) as usize & mask;
        while larger[place].load(Relaxed) != 0 {
            place = (place + 1) & mask;
        }
        larger[place].store(entry, Relaxed);
    }
    larger
}

#[cfg(test)]
mod tests {
    use std::thread;

    use itertools::Itertools;

    use super::Table;

    #[test]
    fn threads_that_race_for_the_same_rows_agree_on_their_numbers_and_add_each_once() {
        let (mut table, row) = (Table::new(3, 1), |n: u64| [n % 7, 0, n / 7]);
        let results = thread::scope(|scope| {
            let race = |mut table: Table| move || Vec::from_iter((0..20_000).map(|n| table.number(&row(n), n)));
            [(); 4].map(|()| scope.spawn(race(table.share()))).map(|thread| thread.join().unwrap())
        });
        for n in 0..20_000 {
            let number = results.iter().map(|result| result[n].0).all_equal_value().unwrap();
            assert_eq!(results.iter().filter(|result| result[n].1).count(), 1);
            let mut stored = [0; 3];
            table.read(number, &mut stored);
            assert_eq!(stored, row(n as u64));
        }
    }
}
