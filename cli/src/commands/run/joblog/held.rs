//! Keeps the output of jobs that are in the log, but wait for an earlier job before they may write.
//!
//! A resumed run does not repeat those jobs, so it takes their output from here. The file stands beside the log until
//! a run ends with nothing owed. After [`HEADER`], each record has a byte that is 1 while the output is owed; the job's
//! number and the lengths of its two streams, as little-endian 64-bit numbers; and those streams.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, ensure};
use rootmesh_core::host::{FileExt, create_private};

use crate::commands::run::output::{Order, Report, Spill, Spool};

const HEADER: &[u8] = b"rootmesh held output 1\n";
const HEAD_BYTES: usize = 25;
const PIECE_BYTES: u64 = 64 << 10;

pub struct Held {
    path: PathBuf,
    file: Option<File>,
    length: u64,
    /// Where the record of each job that owes its output begins.
    owed: BTreeMap<u64, u64>,
}

impl Held {
    /// Puts the output that jobs still owe into `order`, if they are not to run again.
    pub fn open(
        log: &Path,
        is_done: impl Fn(u64) -> bool,
        spill: &Arc<Spill>,
        order: &mut Order,
    ) -> anyhow::Result<Held> {
        let mut path = log.as_os_str().to_owned();
        path.push(".held");
        let mut held = Held { path: path.into(), file: None, length: 0, owed: BTreeMap::new() };
        let file = match File::options().read(true).write(true).open(&held.path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(held),
            file => file.with_context(|| held.cannot("read"))?,
        };
        held.recover(&file, is_done, spill, order).with_context(|| held.cannot("read"))?;
        held.file = Some(file);
        Ok(held)
    }

    fn recover(
        &mut self,
        file: &File,
        is_done: impl Fn(u64) -> bool,
        spill: &Arc<Spill>,
        order: &mut Order,
    ) -> anyhow::Result<()> {
        let size = file.metadata()?.len();
        let read = |at: u64, length: u64| {
            let mut bytes = vec![0; length as usize];
            file.read_exact_at(&mut bytes, at).map(|()| bytes)
        };
        let header = read(0, size.min(HEADER.len() as u64))?;
        ensure!(HEADER.starts_with(&header), "it is not of this version of rootmesh; move it away");
        self.length = if header == HEADER { header.len() as u64 } else { 0 };
        while self.length > 0 && self.length + HEAD_BYTES as u64 <= size {
            let head = read(self.length, HEAD_BYTES as u64)?;
            let [job, output, errors] = [0, 1, 2].map(|at| u64::from_le_bytes(head[1..].as_chunks().0[at]));
            let mut at = self.length + HEAD_BYTES as u64;
            let Some(end) = output.checked_add(errors).and_then(|both| both.checked_add(at)) else { break };
            if end > size {
                break;
            } else if head[0] == 1 && is_done(job) {
                let mut spools = [Spool::new(spill), Spool::new(spill)];
                for (spool, end) in spools.iter_mut().zip([at + output, end]) {
                    while at < end {
                        let piece = read(at, PIECE_BYTES.min(end - at))?;
                        spool.push(&piece)?;
                        at += piece.len() as u64;
                    }
                }
                order.add(job, Report { spools, failure: None })?;
                self.owed.insert(job, self.length);
            } else {
                file.write_all_at(&[0], self.length)?;
            }
            self.length = end;
        }
        Ok(file.set_len(self.length)?)
    }

    pub fn add(&mut self, job: u64, spools: &[Spool; 2]) -> anyhow::Result<()> {
        if spools.iter().all(Spool::is_empty) {
            Ok(())
        } else {
            self.append(job, spools).with_context(|| self.cannot("write"))
        }
    }

    fn append(&mut self, job: u64, spools: &[Spool; 2]) -> anyhow::Result<()> {
        let file = &*match self.file.take() {
            Some(file) => self.file.insert(file),
            None => self.file.insert(create_private(&self.path)?),
        };
        let mut end = self.length;
        let mut write = |bytes: &[u8]| {
            file.write_all_at(bytes, end)?;
            end += bytes.len() as u64;
            Ok(())
        };
        let header = if self.length == 0 { HEADER } else { b"" };
        let numbers = [job, spools[0].len(), spools[1].len()].map(u64::to_le_bytes);
        write(&[header, &[1], numbers.as_flattened()].concat())?;
        spools.iter().try_for_each(|spool| spool.read(&mut write))?;
        self.owed.insert(job, self.length + header.len() as u64);
        self.length = end;
        Ok(())
    }

    /// Notes that the job's output has been written.
    pub fn settle(&mut self, job: u64) -> anyhow::Result<()> {
        let (Some(at), Some(file)) = (self.owed.remove(&job), &self.file) else { return Ok(()) };
        if self.owed.is_empty() {
            self.length = HEADER.len() as u64;
            file.set_len(self.length)
        } else {
            file.write_all_at(&[0], at)
        }
        .with_context(|| self.cannot("write"))
    }

    fn cannot(&self, verb: &str) -> String {
        format!("cannot {verb} {}, which keeps output for --resume", self.path.display())
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        if self.file.is_some() && self.owed.is_empty() {
            let _ = fs::remove_file(&self.path);
        }
    }
}
