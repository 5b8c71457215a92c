//! How an election is to be run.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use rootmesh_core::election::{Delays, Faults, Options, Runner};

use crate::arguments::{Text, array, change, free};
use crate::status::{Answer, Failure, rootmesh_status};

/// Runner: one OS thread for each processor, up to 10,000. The system picks the schedule.
pub const ROOTMESH_RUNNER_THREADS: i32 = 0;
/// Runner: the caller's thread, in virtual time. The seed picks the schedule.
pub const ROOTMESH_RUNNER_SIMULATOR: i32 = 1;
/// Delays: each message takes up to one unit of time, drawn from the seed.
pub const ROOTMESH_DELAYS_RANDOM: i32 = 0;
/// Delays: each message takes one unit of time.
pub const ROOTMESH_DELAYS_UNIT: i32 = 1;

/// How to run an election.
#[derive(Default)]
pub struct rootmesh_elect_options {
    options: Options,
    pub(super) faults: Faults,
    trace: Option<PathBuf>,
}

impl rootmesh_elect_options {
    pub(super) fn for_one_run(&self) -> Options {
        let trace = self.trace.clone().map(|path| TraceFile { path, file: None });
        trace.into_iter().fold(self.options.clone().faults(self.faults.clone()), Options::trace)
    }
}

/// It is created by the first write, so a refused run leaves an earlier trace whole.
struct TraceFile {
    path: PathBuf,
    file: Option<File>,
}

impl Write for TraceFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let named = |cause| io::Error::other(format!("{}: {cause}", self.path.display()));
        match &mut self.file {
            Some(file) => file.write(bytes),
            None => self.file.insert(File::create(&self.path).map_err(named)?).write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(super) fn set(
    options: Option<&mut rootmesh_elect_options>,
    with: impl FnOnce(Options) -> Answer<Options>,
) -> rootmesh_status {
    change(options, "options", |it| with(it.options.clone()).map(|changed| it.options = changed))
}

/// The defaults: it runs on threads, and every processor starts.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_elect_options_new() -> Box<rootmesh_elect_options> {
    Box::default()
}

/// Frees election options.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_elect_options_free(options: Option<Box<rootmesh_elect_options>>) {
    free(options);
}

/// What runs the election: a ROOTMESH_RUNNER_ constant. If it is not set, delays, unordered links, faults and an
/// algorithm's timers pick the simulator.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_elect_options_set_runner(
    options: Option<&mut rootmesh_elect_options>,
    runner: i32,
) -> rootmesh_status {
    set(options, |options| match runner {
        ROOTMESH_RUNNER_THREADS => Ok(options.runner(Runner::Threads)),
        ROOTMESH_RUNNER_SIMULATOR => Ok(options.runner(Runner::Simulator)),
        _ => Err(Failure::invalid(format!("{runner} is no runner; use a ROOTMESH_RUNNER_ constant"))),
    })
}

/// How long messages take in the simulator: a ROOTMESH_DELAYS_ constant. Default: random.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_elect_options_set_delays(
    options: Option<&mut rootmesh_elect_options>,
    delays: i32,
) -> rootmesh_status {
    set(options, |options| match delays {
        ROOTMESH_DELAYS_RANDOM => Ok(options.delays(Delays::Random)),
        ROOTMESH_DELAYS_UNIT => Ok(options.delays(Delays::Unit)),
        _ => Err(Failure::invalid(format!("{delays} is no kind of delays; use a ROOTMESH_DELAYS_ constant"))),
    })
}

/// Seeds the simulator's random delays, the algorithm's coins and random faults. Default: 0.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_elect_options_set_seed(
    options: Option<&mut rootmesh_elect_options>,
    seed: u64,
) -> rootmesh_status {
    set(options, |options| Ok(options.seed(seed)))
}

/// Lets the simulator's messages overtake each other on a link, even if the algorithm needs FIFO links.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_elect_options_set_unordered(
    options: Option<&mut rootmesh_elect_options>,
    unordered: bool,
) -> rootmesh_status {
    set(options, |options| Ok(options.unordered(unordered)))
}

/// Only the processors with these ids start.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootmesh_elect_options_set_initiators(
    options: Option<&mut rootmesh_elect_options>,
    ids: *const u64,
    count: usize,
) -> rootmesh_status {
    // SAFETY: the header requires `count` ids.
    set(options, |options| Ok(options.initiators(unsafe { array(ids, count, "ids") }?.iter().copied())))
}

/// Takes a run to be endless after this many messages. Default: over four times the algorithm's bound.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_elect_options_set_max_messages(
    options: Option<&mut rootmesh_elect_options>,
    messages: u64,
) -> rootmesh_status {
    set(options, |options| Ok(options.max_messages(messages)))
}

/// Has each run write its trace over the file at `path`, for `rootmesh view`. NULL writes none.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_elect_options_set_trace(
    options: Option<&mut rootmesh_elect_options>,
    path: Text,
) -> rootmesh_status {
    change(options, "options", |options| {
        options.trace = path.native("path").ok().map(PathBuf::from);
        Ok(())
    })
}
