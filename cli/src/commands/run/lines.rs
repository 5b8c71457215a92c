//! Reads the lines of standard input, in bounded memory.

use std::ffi::OsString;
use std::io::{self, BufRead, Read};
use std::os::unix::ffi::OsStringExt;

/// Linux passes no longer argument to a program.
const MAX_LINE_BYTES: usize = (128 << 10) - 1;

pub struct Line {
    /// Counted from 1, empty lines included.
    pub number: u64,
    /// Or why it cannot be an argument.
    pub text: Result<OsString, String>,
}

/// The lines that are not empty, without their LF or CRLF. They are bytes, as file names are.
pub fn read(mut input: impl BufRead) -> impl Iterator<Item = io::Result<Line>> {
    let lines = (1..).map_while(move |number| next_line(&mut input, number).transpose());
    lines.filter(|line| !matches!(line, Ok(Line { text: Ok(text), .. }) if text.is_empty()))
}

fn next_line(input: &mut impl BufRead, number: u64) -> io::Result<Option<Line>> {
    let mut bytes = Vec::new();
    if input.take(MAX_LINE_BYTES as u64 + 2).read_until(b'\n', &mut bytes)? == 0 {
        return Ok(None);
    }
    let is_whole = bytes.pop_if(|last| *last == b'\n').is_some();
    bytes.pop_if(|last| *last == b'\r');
    if number == 1 && bytes.starts_with("\u{feff}".as_bytes()) {
        bytes.drain(..'\u{feff}'.len_utf8());
    }
    let text = if bytes.len() > MAX_LINE_BYTES {
        if !is_whole {
            input.skip_until(b'\n')?;
        }
        Err(format!("it is longer than the {MAX_LINE_BYTES} bytes that an argument can have"))
    } else if bytes.contains(&0) {
        Err("it has a NUL byte, which no argument can; give UTF-8 text with one item on each line".to_owned())
    } else {
        Ok(OsString::from_vec(bytes))
    };
    Ok(Some(Line { number, text }))
}
