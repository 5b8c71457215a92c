//! The log, on standard error.

use std::io::{self, IsTerminal};
use std::sync::OnceLock;

use indicatif::{ProgressBar, WeakProgressBar};
use log::{LevelFilter, Log, Metadata, Record};

use crate::platform::Blocking;

/// The module that warns of the jobs that a shutdown has cut short.
const SHUTDOWN: &str = "rootmesh_core::mesh::control::shutdown";

static BAR: OnceLock<WeakProgressBar> = OnceLock::new();

/// By default the log has warnings, and the error output of handlers. `stops_abruptly` is for a subcommand that means to
/// cut its jobs short when it is stopped.
pub fn start(verbosity: u8, stops_abruptly: bool) {
    let levels = [LevelFilter::Warn, LevelFilter::Info, LevelFilter::Debug];
    let level = levels.get(usize::from(verbosity)).copied().unwrap_or(LevelFilter::Trace);
    let mut logger = env_logger::Builder::new();
    if !io::stderr().is_terminal() {
        logger.target(env_logger::Target::Pipe(Box::new(Blocking(io::stderr()))));
    }
    if stops_abruptly && verbosity == 0 {
        logger.filter_module(SHUTDOWN, LevelFilter::Error);
    }
    let logger =
        logger.filter_level(level).filter_module("rootmesh::handler", LevelFilter::Info).parse_default_env().build();
    log::set_max_level(logger.filter());
    log::set_boxed_logger(Box::new(AboveBar(logger))).expect("it is the only logger");
}

/// From now on the log's lines go above `bar`, and not over it.
pub fn make_way_for(bar: &ProgressBar) {
    BAR.get_or_init(|| bar.downgrade());
}

struct AboveBar(env_logger::Logger);

impl Log for AboveBar {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        self.0.enabled(metadata)
    }

    fn log(&self, record: &Record<'_>) {
        match BAR.get().filter(|_| self.0.matches(record)).and_then(WeakProgressBar::upgrade) {
            Some(bar) => bar.suspend(|| self.0.log(record)),
            None => self.0.log(record),
        }
    }

    fn flush(&self) {
        self.0.flush();
    }
}
