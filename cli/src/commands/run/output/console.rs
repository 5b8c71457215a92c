//! Our own two streams, and the bar that shares a terminal with them.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;
use std::{error, fmt};

use anyhow::Context;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressState, ProgressStyle};
use parking_lot::Mutex;

use super::spool::Spool;
use crate::output::Blocking;

const SPINNER: &str = "{spinner} {human_pos} done{msg}, {rate}, {elapsed}";
const BAR: &str = "{wide_bar} {human_pos}/{human_len} done{msg}, {rate}, {left} left";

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
        let target = if is_typed_at { ProgressDrawTarget::hidden() } else { ProgressDrawTarget::stderr() };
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
        let template = match self.bar.length() {
            _ if is_mid_line.iter().zip(self.meets_bar).any(|(&is_mid_line, meets)| is_mid_line && meets) => "",
            Some(_) => BAR,
            None => SPINNER,
        };
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        self.bar.set_style(style.with_key("rate", write_rate).with_key("left", write_time_left));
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
        self.bar.set_style(ProgressStyle::with_template("").expect("the template is valid"));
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

/// Over the whole run, since jobs end in bursts.
fn rate(state: &ProgressState) -> f64 {
    state.pos() as f64 / state.elapsed().as_secs_f64().max(0.001)
}

fn write_rate(state: &ProgressState, out: &mut dyn fmt::Write) {
    let _ = match rate(state) {
        rate if rate >= 1.0 => write!(out, "{rate:.1}/s"),
        rate => write!(out, "{:.1}/min", rate * 60.0),
    };
}

fn write_time_left(state: &ProgressState, out: &mut dyn fmt::Write) {
    let seconds = state.len().unwrap_or(0).saturating_sub(state.pos()) as f64 / rate(state);
    let _ = match Duration::try_from_secs_f64(seconds.ceil()) {
        Ok(time) => write!(out, "{}", humantime::format_duration(time)),
        Err(_) => out.write_str("?"),
    };
}
