//! Takes what the runs of one job write, of which only the latest counts.

use std::fs::File;
use std::io::Write;
use std::mem::replace;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context;

use super::console::{Channel, Console};
use super::results;
use super::spool::{Spill, Spool};

pub enum Destination {
    /// It is kept until the job has ended.
    Kept,
    /// Each whole line is written as it comes.
    Live(Arc<Console>),
    /// The job's folder under `--results`.
    Folder(PathBuf),
}

pub struct Capture {
    destination: Destination,
    job: u64,
    tag: Vec<u8>,
    spill: Arc<Spill>,
    spools: [Spool; 2],
    is_mid_line: [bool; 2],
    files: Option<[File; 2]>,
    /// The number of the latest run.
    run: u64,
    /// The bytes of its standard output.
    pub received: u64,
    /// Why some of the output is lost. That ends the whole run.
    pub error: Option<anyhow::Error>,
}

impl Capture {
    pub fn new(destination: Destination, job: u64, tag: Vec<u8>, spill: &Arc<Spill>) -> Capture {
        let (spools, spill) = (Channel::BOTH.map(|_| Spool::new(spill)), Arc::clone(spill));
        let (is_mid_line, files, run, received, error) = Default::default();
        Capture { destination, job, tag, spill, spools, is_mid_line, files, run, received, error }
    }

    /// Forgets earlier runs, and returns the number of a new one.
    pub fn begin(&mut self) -> Option<u64> {
        self.spools.iter_mut().for_each(Spool::clear);
        (self.is_mid_line, self.received, self.run) = ([false; 2], 0, self.run + 1);
        if let Destination::Folder(folder) = &self.destination {
            let files = results::create(folder, self.job);
            self.files = self.noting(files);
        }
        self.error.is_none().then_some(self.run)
    }

    /// Returns whether it can go on.
    pub fn take(&mut self, run: u64, channel: Channel, bytes: &[u8]) -> bool {
        if run == self.run && self.error.is_none() {
            let taken = self.pass_on(channel, bytes);
            self.noting(taken);
        }
        self.error.is_none()
    }

    /// Takes a worker's reply as a run's output. Among other jobs' output, it needs an end to its line.
    pub fn take_reply(&mut self, reply: &[u8]) {
        let Some(run) = self.begin() else { return };
        self.take(run, Channel::Output, reply);
        if self.is_mid_line[Channel::Output as usize] {
            self.take(run, Channel::Output, b"\n");
        }
    }

    fn noting<T>(&mut self, result: anyhow::Result<T>) -> Option<T> {
        result.map_err(|error| self.error = Some(error)).ok()
    }

    fn pass_on(&mut self, channel: Channel, bytes: &[u8]) -> anyhow::Result<()> {
        self.received += if channel == Channel::Output { bytes.len() as u64 } else { 0 };
        match (&self.destination, &mut self.files) {
            (Destination::Folder(folder), Some(files)) => files[channel as usize]
                .write_all(bytes)
                .with_context(|| format!("cannot write to {}", folder.display())),
            (Destination::Live(console), _) if bytes.contains(&b'\n') => {
                let console = Arc::clone(console);
                let (lines, rest) = bytes.split_at(bytes.iter().rposition(|&byte| byte == b'\n').unwrap_or(0) + 1);
                self.keep(channel, lines)?;
                console.drain(channel, &mut self.spools[channel as usize])?;
                self.keep(channel, rest)
            }
            _ => self.keep(channel, bytes),
        }
    }

    fn keep(&mut self, channel: Channel, bytes: &[u8]) -> anyhow::Result<()> {
        let (spool, is_mid_line) = (&mut self.spools[channel as usize], &mut self.is_mid_line[channel as usize]);
        if self.tag.is_empty() {
            *is_mid_line = bytes.last().map_or(*is_mid_line, |&last| last != b'\n');
            return spool.push(bytes);
        }
        for line in bytes.split_inclusive(|&byte| byte == b'\n') {
            if !replace(is_mid_line, !line.ends_with(b"\n")) {
                spool.push(&self.tag)?;
            }
            spool.push(line)?;
        }
        Ok(())
    }

    /// Writes what is kept, and from now on each line as it comes.
    pub fn go_live(&mut self, console: &Arc<Console>) -> anyhow::Result<()> {
        if matches!(self.destination, Destination::Kept) {
            self.destination = Destination::Live(Arc::clone(console));
            for (channel, spool) in Channel::BOTH.into_iter().zip(&mut self.spools) {
                console.drain(channel, spool)?;
            }
        }
        Ok(())
    }

    /// Gives up what is still kept.
    pub fn finish(&mut self) -> [Spool; 2] {
        self.files = None;
        replace(&mut self.spools, Channel::BOTH.map(|_| Spool::new(&self.spill)))
    }
}
