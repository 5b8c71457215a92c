//! Writes a trace as its run goes on.

use std::io::{self, BufWriter, Write};
use std::ops::Range;

use super::records::{Line, TraceEnd, TraceHeader, TraceStep};

/// Writes a trace line by line, through a buffer of its own.
#[derive(Debug)]
pub struct TraceWriter<W: Write> {
    out: BufWriter<W>,
    messages: u64,
}

impl<W: Write> TraceWriter<W> {
    /// Begins a trace.
    pub fn new(out: W, header: &TraceHeader) -> io::Result<Self> {
        let mut writer = TraceWriter { out: BufWriter::with_capacity(1 << 16, out), messages: 0 };
        writer.line(Line::Header(header))?;
        Ok(writer)
    }

    /// Numbers the step's sends, writes it, and returns those numbers, for the steps that receive them.
    pub fn step(&mut self, mut step: TraceStep) -> io::Result<Range<u64>> {
        let first = self.messages;
        for send in &mut step.sent {
            send.message = self.messages;
            self.messages += 1;
        }
        self.line(Line::Step(&step))?;
        Ok(first..self.messages)
    }

    /// Ends the trace, and flushes it.
    pub fn end(mut self, end: &TraceEnd) -> io::Result<()> {
        self.line(Line::End(end))?;
        self.out.flush()
    }

    fn line(&mut self, line: Line<&TraceHeader, &TraceStep, &TraceEnd>) -> io::Result<()> {
        serde_json::to_writer(&mut self.out, &line)?;
        self.out.write_all(b"\n")
    }
}
