//! Passes a plugin's log to its host. The plugin has its own copy of the `log` crate, which the host's logger is not in.

use std::ffi::c_char;

use log::{LevelFilter, Log, Metadata, Record};

use super::text::c_text;

/// The host's two entries for its log.
pub struct HostLog {
    pub enabled: extern "C" fn(u32) -> bool,
    pub log: unsafe extern "C" fn(u32, *const c_char),
}

impl HostLog {
    pub fn install(self) {
        if log::set_logger(Box::leak(Box::new(self))).is_ok() {
            // The host may change its level at any time, so it is asked for each line.
            log::set_max_level(LevelFilter::Trace);
        }
    }
}

impl Log for HostLog {
    fn enabled(&self, metadata: &Metadata) -> bool {
        (self.enabled)(metadata.level() as u32)
    }

    fn log(&self, record: &Record) {
        if self.enabled(record.metadata()) {
            let text = c_text(&format!("{}: {}", record.target(), record.args()));
            // SAFETY: the text outlives the call.
            unsafe { (self.log)(record.level() as u32, text.as_ptr()) }
        }
    }

    fn flush(&self) {}
}
