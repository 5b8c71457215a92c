//! Reads a whole trace, and holds it to the format.

use std::io::{self, BufRead, Write};

use serde::Deserialize;
use serde_json::Value;

use super::follow::Follower;
use super::records::{Line, TRACE_VERSION, TraceEnd, TraceHeader, TraceStep};
use super::write::TraceWriter;

/// Why a trace cannot be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)] // Each variant's message is its documentation.
pub enum TraceError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("this is not a Rootmesh trace: it does not begin with a header; make one with `--trace`")]
    NotATrace,
    #[error(
        "the trace has version {version}, but this Rootmesh reads 1 to {TRACE_VERSION}; use the release that wrote it"
    )]
    UnknownVersion { version: String },
    #[error("the trace is cut short at line {line}, before its end record; run it again, and let it finish")]
    CutShort { line: usize },
    #[error("line {line} of the trace is damaged: {cause}")]
    Damaged { line: usize, cause: String },
}

/// A whole trace. In one that was read, every position and port exists, and each message is received or lost at most
/// once, after its send and where it was sent to. No processor acts while it is down, and only a timer that is set ends.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trace {
    /// What ran, and where.
    pub header: TraceHeader,
    /// The steps, in an order in which they could have happened.
    pub steps: Vec<TraceStep>,
    /// How it ended.
    pub end: TraceEnd,
}

impl Trace {
    /// A trace from its parts, whose messages the caller has numbered.
    pub fn new(header: TraceHeader, steps: Vec<TraceStep>, end: TraceEnd) -> Trace {
        Trace { header, steps, end }
    }

    /// Reads a trace to the end of `input`.
    pub fn read(input: impl BufRead) -> Result<Trace, TraceError> {
        let mut lines = Lines { input, text: Vec::new(), number: 0 };
        let header = lines.header()?;
        let network = header.network().map_err(|cause| lines.damaged(cause))?;
        let (mut steps, mut follower) = (Vec::new(), Follower::new(network));
        loop {
            match lines.record()? {
                Line::Header(_) => return Err(lines.damaged("a second header; keep one trace in each file")),
                Line::Step(step) => {
                    follower.follow(&step).map_err(|cause| lines.damaged(cause))?;
                    steps.push(step);
                }
                Line::End(TraceEnd { violation_step: Some(step), .. }) if !(1..=steps.len()).contains(&step) => {
                    return Err(lines.damaged(format!("there is no step {step} to be the violation")));
                }
                Line::End(_) if lines.advance()? => {
                    return Err(lines.damaged("it follows the end record; keep one trace in each file"));
                }
                Line::End(end) => return Ok(Trace { header, steps, end }),
            }
        }
    }

    /// Writes the trace.
    pub fn write(&self, out: impl Write) -> io::Result<()> {
        let mut writer = TraceWriter::new(out, &self.header)?;
        self.steps.iter().try_for_each(|step| writer.step(step.clone()).map(drop))?;
        writer.end(&self.end)
    }
}

struct Lines<R> {
    input: R,
    text: Vec<u8>,
    number: usize,
}

impl<R: BufRead> Lines<R> {
    /// Moves to the next line that is not blank, if there is one.
    fn advance(&mut self) -> io::Result<bool> {
        loop {
            self.text.clear();
            if self.input.read_until(b'\n', &mut self.text)? == 0 {
                return Ok(false);
            }
            self.number += 1;
            if !self.text.trim_ascii().is_empty() {
                return Ok(true);
            }
        }
    }

    /// The version is read alone first, since another version may differ in everything else.
    fn header(&mut self) -> Result<TraceHeader, TraceError> {
        #[derive(Deserialize)]
        struct Opening {
            r#type: String,
            version: Value,
        }
        self.advance()?;
        if self.text.starts_with("\u{feff}".as_bytes()) {
            self.text.drain(.."\u{feff}".len());
        }
        match serde_json::from_slice::<Opening>(&self.text) {
            Ok(opening) if opening.r#type != "header" => Err(TraceError::NotATrace),
            Ok(Opening { version, .. }) if !(1..=TRACE_VERSION).any(|known| version == known) => {
                Err(TraceError::UnknownVersion { version: version.to_string() })
            }
            Err(_) if !self.text.starts_with(br#"{"type":"header""#) => Err(TraceError::NotATrace),
            _ => self.parse(),
        }
    }

    fn record(&mut self) -> Result<Line, TraceError> {
        if self.advance()? { self.parse() } else { Err(TraceError::CutShort { line: self.number }) }
    }

    fn parse<T: for<'de> Deserialize<'de>>(&self) -> Result<T, TraceError> {
        serde_json::from_slice(self.text.trim_ascii_end()).map_err(|cause| match cause.is_eof() {
            true => TraceError::CutShort { line: self.number },
            false => self.damaged(cause.to_string().replace("at line 1 column", "at column")),
        })
    }

    fn damaged(&self, cause: impl ToString) -> TraceError {
        TraceError::Damaged { line: self.number, cause: cause.to_string() }
    }
}
