//! Our own two streams, and the bar that shares a terminal with them.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;
use std::{error, fmt};

use anyhow::Context;
use indicatif::{ProgressBar, ProgressDrawTarget};
use parking_lot::Mutex;

use super::bar;
use super::spool::Spool;
use crate::logging;
use crate::platform::Blocking;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Channel {
    Output,
    Errors,
}

impl Channel {
    pub const BOTH: [Channel; 2] = [Channel::Output, Channel::Errors];
}

/// What is written for one job.
pub struct Report {
    /// One for each [`Channel`].
    pub spools: [Spool; 2],
    /// The line that says why it failed.
    pub failure: Option<String>,
}

impl Report {
    pub fn is_empty(&self) -> bool {
        self.failure.is_none() && self.spools.iter().all(Spool::is_empty)
    }
}

/// The reader of our output has closed its end.
#[derive(Debug)]
pub struct ReaderGone;

impl fmt::Display for ReaderGone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the reader of the output has gone, so the run stopped early")
    }
}

impl error::Error for ReaderGone {}

pub struct Console {
    /// It is drawn only on a terminal.
    bar: ProgressBar,
    /// For each channel, whether it goes to the terminal that has the bar.
    meets_bar: [bool; 2],
    /// Held for each write. For each channel, whether its last line is unfinished.
    is_mid_line: Mutex<[bool; 2]>,
}

impl Console {
    /// While items are typed on the terminal there is no bar, since it would wipe them out.
    pub fn new(is_typed_at: bool) -> Console {
        let target = if is_typed_at { ProgressDrawTarget::hidden() } else { bar::target() };
        let bar = ProgressBar::with_draw_target(None, target).with_finish(indicatif::ProgressFinish::AndClear);
        let meets_bar = [io::stdout().is_terminal(), true].map(|is_terminal| is_terminal && !bar.is_hidden());
        Console { bar, meets_bar, is_mid_line: Mutex::default() }
    }

    pub fn has_bar(&self) -> bool {
        self.meets_bar[Channel::Errors as usize]
    }

    pub fn show_bar(&self) {
        if self.has_bar() {
            self.restyle(&self.is_mid_line.lock());
            logging::make_way_for(&self.bar);
            self.bar.enable_steady_tick(Duration::from_millis(200));
        }
    }

    pub fn remove_bar(&self) {
        self.bar.finish_and_clear();
    }

    pub fn set_total(&self, jobs: u64) {
        if self.has_bar() {
            let is_mid_line = self.is_mid_line.lock();
            self.bar.set_length(jobs);
            self.restyle(&is_mid_line);
        }
    }

    pub fn count(&self, done: u64, failed: u64) {
        if self.has_bar() {
            if failed > 0 {
                self.bar.set_message(format!(", {failed} failed"));
            }
            self.bar.set_position(done);
        }
    }

    /// The bar stays away from an unfinished line, which it would wipe out.
    fn restyle(&self, is_mid_line: &[bool; 2]) {
        let is_in_the_way = is_mid_line.iter().zip(self.meets_bar).any(|(&is_mid_line, meets)| is_mid_line && meets);
        self.bar.set_style(if is_in_the_way { bar::blank() } else { bar::style(self.bar.length().is_some()) });
    }

    /// Runs `body`, whose writes to `channel` nothing comes between.
    fn write_with(
        &self,
        channel: Channel,
        body: impl FnOnce(&mut dyn FnMut(&[u8]) -> anyhow::Result<()>) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let mut is_mid_line = self.is_mid_line.lock();
        let mut write = |bytes: &[u8]| {
            is_mid_line[channel as usize] = !bytes.ends_with(b"\n");
            write_to(channel, bytes)
        };
        if !self.meets_bar[channel as usize] {
            return body(&mut write);
        }
        self.bar.set_style(bar::blank());
        let written = self.bar.suspend(|| body(&mut write));
        self.restyle(&is_mid_line);
        written
    }

    /// Writes what `spool` holds, and empties it.
    pub fn drain(&self, channel: Channel, spool: &mut Spool) -> anyhow::Result<()> {
        if !spool.is_empty() {
            self.write_with(channel, |write| spool.read(write))?;
            spool.clear();
        }
        Ok(())
    }

    pub fn say(&self, line: &[u8]) {
        let shares_line = self.meets_bar[Channel::Output as usize];
        {
            // On one terminal, the newline that ends an error's line ends the output's too.
            let [output, errors] = &mut *self.is_mid_line.lock();
            *errors |= shares_line && std::mem::take(output);
        }
        self.end_error_line();
        let _ = self.write_with(Channel::Errors, |write| write(&[line, b"\n"].concat()));
    }

    fn end_error_line(&self) {
        if self.is_mid_line.lock()[Channel::Errors as usize] {
            let _ = self.write_with(Channel::Errors, |write| write(b"\n"));
        }
    }

    pub fn write(&self, report: &mut Report) -> anyhow::Result<()> {
        let written = self.drain(Channel::Output, &mut report.spools[Channel::Output as usize]);
        self.write_errors(report).and(written)
    }

    /// Writes the failure and the error output, and takes them out of the report.
    pub fn write_errors(&self, report: &mut Report) -> anyhow::Result<()> {
        if let Some(failure) = report.failure.take() {
            self.say(failure.as_bytes());
        }
        self.drain(Channel::Errors, &mut report.spools[Channel::Errors as usize])?;
        self.end_error_line();
        Ok(())
    }
}

/// A run goes on when nobody reads its errors any more, but not when they are lost to a full disk.
pub fn write_to(channel: Channel, bytes: &[u8]) -> anyhow::Result<()> {
    let (written, name) = match channel {
        Channel::Output => {
            let mut out = Blocking(io::stdout().lock());
            (out.write_all(bytes).and_then(|()| out.flush()), "output")
        }
        Channel::Errors => (Blocking(io::stderr().lock()).write_all(bytes), "error"),
    };
    match written {
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => match channel {
            Channel::Output => Err(ReaderGone.into()),
            Channel::Errors => Ok(()),
        },
        written => written.with_context(|| format!("cannot write standard {name}")),
    }
}
