//! On Unix a name is any bytes, and a pipe can be polled.

use std::ffi::{OsStr, c_int};
use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
pub use std::os::unix::fs::FileExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::str::Utf8Error;

/// `bytes` as a path or an argument. It never fails here.
#[inline]
pub fn os_str(bytes: &[u8]) -> Result<&OsStr, Utf8Error> {
    Ok(OsStr::from_bytes(bytes))
}

/// Makes a new file to write, which only its owner can read.
pub fn create_private(path: &Path) -> io::Result<File> {
    File::options().write(true).create_new(true).mode(0o600).open(path)
}

/// A descriptor that is readable while it is lit. Lighting and darkening must take turns, so that neither blocks.
///
/// The ends of its pipe close together, so no write raises `SIGPIPE`.
pub struct Beacon {
    reader: PipeReader,
    writer: PipeWriter,
}

impl Beacon {
    /// A dark one.
    pub fn new() -> io::Result<Beacon> {
        io::pipe().map(|(reader, writer)| Beacon { reader, writer })
    }

    /// Makes it readable.
    pub fn light(&self) -> io::Result<()> {
        (&self.writer).write_all(&[1])
    }

    /// Undoes [`Beacon::light`].
    pub fn darken(&self) -> io::Result<()> {
        (&self.reader).read_exact(&mut [0])
    }

    /// What an event loop waits for.
    pub fn descriptor(&self) -> c_int {
        self.reader.as_raw_fd()
    }
}
