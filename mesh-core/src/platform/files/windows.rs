//! On Windows a name is text, and only a socket can be polled.

use std::ffi::{OsStr, c_int};
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::windows::fs::FileExt as _;
use std::os::windows::io::AsRawSocket;
use std::path::Path;
use std::str::Utf8Error;

/// `bytes` as a path or an argument, if they are UTF-8.
pub fn os_str(bytes: &[u8]) -> Result<&OsStr, Utf8Error> {
    str::from_utf8(bytes).map(OsStr::new)
}

/// Makes a new file to write. Its folder decides who can read it.
pub fn create_private(path: &Path) -> io::Result<File> {
    File::create_new(path)
}

/// Reads and writes at an offset, as on Unix. Here they also move the file's cursor.
pub trait FileExt {
    /// Fills `buffer`.
    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()>;
    /// Writes all of `bytes`.
    fn write_all_at(&self, bytes: &[u8], offset: u64) -> io::Result<()>;
}

impl FileExt for File {
    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let length = buffer.len();
        in_steps(length, ErrorKind::UnexpectedEof, |done| self.seek_read(&mut buffer[done..], offset + done as u64))
    }

    fn write_all_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        in_steps(bytes.len(), ErrorKind::WriteZero, |done| self.seek_write(&bytes[done..], offset + done as u64))
    }
}

fn in_steps(length: usize, stall: ErrorKind, mut step: impl FnMut(usize) -> io::Result<usize>) -> io::Result<()> {
    let mut done = 0;
    while done < length {
        match step(done)? {
            0 => return Err(stall.into()),
            bytes => done += bytes,
        }
    }
    Ok(())
}

/// A socket that is readable while it is lit. Lighting and darkening must take turns, so that neither blocks.
pub struct Beacon {
    reader: TcpStream,
    writer: TcpStream,
}

impl Beacon {
    /// A dark one.
    pub fn new() -> io::Result<Beacon> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let reader = TcpStream::connect(listener.local_addr()?)?;
        // Another program may have got in first.
        loop {
            let (writer, peer) = listener.accept()?;
            if peer == reader.local_addr()? {
                return writer.set_nodelay(true).map(|()| Beacon { reader, writer });
            }
        }
    }

    /// Makes it readable, and returns only once it is.
    pub fn light(&self) -> io::Result<()> {
        (&self.writer).write_all(&[1])?;
        loop {
            match self.reader.peek(&mut [0]) {
                // An event loop may have made the socket non-blocking, as `WSAEventSelect` does.
                Err(cause) if cause.kind() == ErrorKind::WouldBlock => std::thread::yield_now(),
                arrived => return arrived.map(drop),
            }
        }
    }

    /// Undoes [`Beacon::light`].
    pub fn darken(&self) -> io::Result<()> {
        (&self.reader).read_exact(&mut [0])
    }

    /// What an event loop waits for. Only 32 bits of a handle are significant.
    pub fn descriptor(&self) -> c_int {
        self.reader.as_raw_socket() as c_int
    }
}
