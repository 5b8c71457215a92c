//! The warnings of all tests in this process.

use std::sync::Mutex;

use crate::support::eventually;

struct Warnings(Mutex<Vec<String>>);

static WARNINGS: Warnings = Warnings(Mutex::new(Vec::new()));

impl log::Log for Warnings {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        eprintln!("{}", record.args());
        self.0.lock().unwrap().push(record.args().to_string());
    }

    fn flush(&self) {}
}

pub fn listen() {
    let _ = log::set_logger(&WARNINGS);
    log::set_max_level(log::LevelFilter::Warn);
}

/// Waits for a line with all of these words.
#[track_caller]
pub fn await_line(words: &[&str]) {
    eventually(|| WARNINGS.0.lock().unwrap().iter().any(|line| words.iter().all(|word| line.contains(word))));
}
