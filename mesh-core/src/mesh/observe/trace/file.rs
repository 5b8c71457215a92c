//! A trace's file. It is whole JSON after each write, and keeps the newest records that fit.
//!
//! It has two halves. When the newer is full, that takes the place of the older. So each half names its own tracks, and
//! records that belong together go into one half.

use std::collections::HashSet;
use std::fs::File;
use std::io;
use std::path::Path;
use std::time::SystemTime;

use super::records::{self, Track};
use crate::platform::host::FileExt;

const TAIL: &[u8] = b"\n]}\n";
/// Room for the records that name one track.
const NAME_BYTES: usize = 256;
const CHUNK_BYTES: usize = 256 << 10;

pub(super) struct TraceFile {
    file: File,
    /// Where the older half begins, where the newer does, and where that ends.
    older: u64,
    newer: u64,
    end: u64,
    half_bytes: u64,
    named: HashSet<Track>,
    unwritten: Vec<u8>,
}

impl TraceFile {
    pub fn create(path: &Path, max_bytes: usize) -> io::Result<TraceFile> {
        if path.metadata().is_ok_and(|file| !file.is_file()) {
            return Err(io::Error::other("a trace needs a regular file, which it rewrites to stay within its size"));
        }
        let file = File::options().read(true).write(true).create(true).truncate(true).open(path)?;
        let head = records::head(SystemTime::now());
        file.write_all_at(&[head.as_bytes(), TAIL].concat(), 0)?;
        let (start, half_bytes) = (head.len() as u64, (max_bytes - head.len() - TAIL.len()) as u64 / 2);
        let (named, unwritten) = Default::default();
        Ok(TraceFile { file, older: start, newer: start, end: start, half_bytes, named, unwritten })
    }

    /// Adds records that are kept or dropped together.
    pub fn add(&mut self, track: Track, records: &[u8]) -> io::Result<()> {
        let bytes = (records.len() + NAME_BYTES) as u64;
        if bytes > self.half_bytes {
            return Ok(());
        } else if self.end - self.newer + self.unwritten.len() as u64 + bytes > self.half_bytes {
            self.flush()?;
            self.drop_older_half()?;
        }
        if self.named.insert(track) {
            records::name(track, &mut self.unwritten);
        }
        self.unwritten.extend_from_slice(records);
        if self.unwritten.len() >= CHUNK_BYTES { self.flush() } else { Ok(()) }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        let bytes = self.unwritten.len() as u64;
        if bytes == 0 {
            return Ok(());
        }
        self.unwritten.extend_from_slice(TAIL);
        if let Err(cause) = self.file.write_all_at(&self.unwritten, self.end) {
            // A full disk still has room for the tail where it was.
            let _ = self.close_off();
            return Err(cause);
        }
        self.unwritten.clear();
        self.end += bytes;
        Ok(())
    }

    fn drop_older_half(&mut self) -> io::Result<()> {
        let (kept, mut chunk) = (self.end - self.newer, vec![0; CHUNK_BYTES]);
        for done in (0..kept).step_by(CHUNK_BYTES).filter(|_| self.newer > self.older) {
            let chunk = &mut chunk[..CHUNK_BYTES.min((kept - done) as usize)];
            self.file.read_exact_at(chunk, self.newer + done)?;
            self.file.write_all_at(chunk, self.older + done)?;
        }
        (self.newer, self.end) = (self.older + kept, self.older + kept);
        self.named.clear();
        self.close_off()
    }

    fn close_off(&self) -> io::Result<()> {
        self.file.write_all_at(TAIL, self.end)?;
        self.file.set_len(self.end + TAIL.len() as u64)
    }
}
