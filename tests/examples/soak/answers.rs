//! The submitter's own record of which jobs have been answered.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

use anyhow::{Result, ensure};
use rootmesh_core::{Counters, JobError};

pub struct Answers {
    /// A bit for each job, set until it is answered. So all this memory is in use from the start.
    awaited: Vec<AtomicU64>,
    heard: AtomicU64,
    twice: AtomicU64,
    wrong: AtomicU64,
    pub runs: AtomicU64,
}

impl Answers {
    pub fn new(jobs: u64) -> Answers {
        let (heard, twice, wrong, runs) = Default::default();
        Answers { awaited: (0..jobs.div_ceil(64)).map(|_| u64::MAX.into()).collect(), heard, twice, wrong, runs }
    }

    /// The job itself. Most are empty, to strain the mesh; a few take a while, so that nodes die with jobs running.
    pub fn work_out(&self, number: u64) -> u64 {
        self.runs.fetch_add(1, Relaxed);
        if number.is_multiple_of(2048) {
            std::thread::sleep(Duration::from_millis(1));
        }
        !number
    }

    pub fn hear(&self, number: u64, outcome: Result<u64, JobError>) {
        let bit = 1 << (number % 64);
        if self.awaited[(number / 64) as usize].fetch_and(!bit, Relaxed) & bit == 0 {
            self.twice.fetch_add(1, Relaxed);
        }
        if outcome != Ok(!number) {
            self.wrong.fetch_add(1, Relaxed);
        }
        self.heard.fetch_add(1, Release);
    }

    pub fn heard(&self) -> u64 {
        self.heard.load(Acquire)
    }

    /// A ticket can hear only once, so a second answer would show in the mesh's counters, if not here.
    pub fn check(&self, jobs: u64, counters: &Counters) -> Result<()> {
        let (twice, wrong) = (self.twice.load(Relaxed), self.wrong.load(Relaxed));
        ensure!(twice == 0, "{twice} jobs were answered twice");
        ensure!(wrong == 0, "{wrong} jobs got a wrong outcome");
        ensure!(counters.succeeded == jobs, "the mesh gave {} results for {jobs} jobs", counters.succeeded);
        Ok(())
    }
}
