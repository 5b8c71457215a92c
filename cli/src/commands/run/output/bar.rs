//! How the progress bar looks, and how it is drawn.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{fmt, io};

use console::Term;
use indicatif::{ProgressDrawTarget, ProgressState, ProgressStyle, TermLike};

const SPINNER: &str = "{spinner} {human_pos} done{msg}, {rate}, {elapsed}";
const BAR: &str = "{wide_bar} {human_pos}/{human_len} done{msg}, {rate}, {left} left";
const DRAWS_A_SECOND: u8 = 20;

pub fn style(knows_end: bool) -> ProgressStyle {
    let style = ProgressStyle::with_template(if knows_end { BAR } else { SPINNER }).expect("the template is valid");
    style.with_key("rate", write_rate).with_key("left", write_time_left)
}

pub fn blank() -> ProgressStyle {
    ProgressStyle::with_template("").expect("the template is valid")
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

/// Standard error, if it is a terminal that can have a bar.
pub fn target() -> ProgressDrawTarget {
    if ProgressDrawTarget::stderr().is_hidden() {
        return ProgressDrawTarget::hidden();
    }
    let terminal = Returning { terminal: Term::buffered_stderr(), has_drawn: AtomicBool::new(false) };
    ProgressDrawTarget::term_like_with_hz(Box::new(terminal), DRAWS_A_SECOND)
}

/// Leaves the cursor at the start of the bar. From its end, the terminal's echo of Ctrl-C would spill into the next line,
/// which would then be wiped in the bar's place.
#[derive(Debug)]
struct Returning {
    terminal: Term,
    has_drawn: AtomicBool,
}

impl TermLike for Returning {
    fn write_str(&self, text: &str) -> io::Result<()> {
        self.has_drawn.store(true, Ordering::Relaxed);
        self.terminal.write_str(text)
    }

    fn flush(&self) -> io::Result<()> {
        if self.has_drawn.swap(false, Ordering::Relaxed) {
            self.terminal.write_str("\r")?;
        }
        self.terminal.flush()
    }

    fn width(&self) -> u16 {
        self.terminal.width()
    }

    fn height(&self) -> u16 {
        self.terminal.height()
    }

    fn move_cursor_up(&self, lines: usize) -> io::Result<()> {
        self.terminal.move_cursor_up(lines)
    }

    fn move_cursor_down(&self, lines: usize) -> io::Result<()> {
        self.terminal.move_cursor_down(lines)
    }

    fn move_cursor_right(&self, columns: usize) -> io::Result<()> {
        self.terminal.move_cursor_right(columns)
    }

    fn move_cursor_left(&self, columns: usize) -> io::Result<()> {
        self.terminal.move_cursor_left(columns)
    }

    fn write_line(&self, text: &str) -> io::Result<()> {
        self.terminal.write_line(text)
    }

    fn clear_line(&self) -> io::Result<()> {
        self.terminal.clear_line()
    }
}
