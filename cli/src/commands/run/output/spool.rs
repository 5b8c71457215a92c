//! Holds output of any size: the end in memory, and the rest in blocks of one temporary file.

use std::fs::File;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::Context;
use parking_lot::Mutex;
use rootmesh_core::host::FileExt;

const BLOCK_BYTES: usize = 64 << 10;

/// The file that all spools share. It has no name, so it is gone however the process ends.
pub struct Spill {
    pub folder: PathBuf,
    /// Made when it is first needed.
    file: OnceLock<File>,
    /// How many blocks there are, and those that are free.
    blocks: Mutex<(u32, Vec<u32>)>,
}

impl Spill {
    pub fn new(folder: PathBuf) -> Arc<Spill> {
        Arc::new(Spill { folder, file: OnceLock::new(), blocks: Mutex::default() })
    }

    fn store(&self, bytes: &[u8]) -> std::io::Result<u32> {
        let mut blocks = self.blocks.lock();
        let file = match self.file.get() {
            Some(file) => file,
            None => tempfile::tempfile_in(&self.folder).map(|file| self.file.get_or_init(|| file))?,
        };
        let (count, free) = &mut *blocks;
        let block = free.pop().unwrap_or_else(|| std::mem::replace(count, *count + 1));
        drop(blocks);
        file.write_all_at(bytes, offset_of(block)).map(|()| block)
    }
}

fn offset_of(block: u32) -> u64 {
    u64::from(block) * BLOCK_BYTES as u64
}

pub struct Spool {
    spill: Arc<Spill>,
    /// Each with its length.
    blocks: Vec<(u32, u32)>,
    tail: Vec<u8>,
}

impl Spool {
    pub fn new(spill: &Arc<Spill>) -> Spool {
        Spool { spill: Arc::clone(spill), blocks: Vec::new(), tail: Vec::new() }
    }

    pub fn len(&self) -> u64 {
        self.blocks.iter().map(|&(_, length)| u64::from(length)).sum::<u64>() + self.tail.len() as u64
    }

    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty() && self.tail.is_empty()
    }

    pub fn memory(&self) -> usize {
        self.tail.capacity()
    }

    pub fn push(&mut self, mut bytes: &[u8]) -> anyhow::Result<()> {
        while self.tail.len() + bytes.len() > BLOCK_BYTES {
            let (fitting, rest) = bytes.split_at(BLOCK_BYTES - self.tail.len());
            self.tail.extend_from_slice(fitting);
            self.store_tail()?;
            bytes = rest;
        }
        self.tail.extend_from_slice(bytes);
        Ok(())
    }

    /// Moves what is in memory to the file.
    pub fn evict(&mut self) -> anyhow::Result<()> {
        if !self.tail.is_empty() {
            self.store_tail()?;
        }
        self.tail = Vec::new();
        self.blocks.shrink_to_fit();
        Ok(())
    }

    fn store_tail(&mut self) -> anyhow::Result<()> {
        let block = self.spill.store(&self.tail).with_context(|| {
            format!("cannot keep output in {}; give --tmpdir a folder with room", self.spill.folder.display())
        })?;
        self.blocks.push((block, self.tail.len() as u32));
        self.tail.clear();
        Ok(())
    }

    /// Gives `take` all that it holds, in pieces that are not empty.
    pub fn read(&self, mut take: impl FnMut(&[u8]) -> anyhow::Result<()>) -> anyhow::Result<()> {
        let mut buffer = Vec::new();
        for &(block, length) in &self.blocks {
            buffer.resize(length as usize, 0);
            let file = self.spill.file.get().expect("it has a block");
            file.read_exact_at(&mut buffer, offset_of(block)).context("cannot read the output that was kept")?;
            take(&buffer)?;
        }
        if self.tail.is_empty() { Ok(()) } else { take(&self.tail) }
    }

    pub fn clear(&mut self) {
        if !self.blocks.is_empty() {
            self.spill.blocks.lock().1.extend(self.blocks.drain(..).rev().map(|(block, _)| block));
        }
        self.tail.clear();
    }
}

impl Drop for Spool {
    fn drop(&mut self) {
        self.clear();
    }
}
