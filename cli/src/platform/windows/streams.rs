//! The standard streams, and files that are written like them.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsHandle;
use std::path::Path;

use windows_sys::Win32::Foundation::{ERROR_PIPE_NOT_CONNECTED, ERROR_SHARING_VIOLATION};
use windows_sys::Win32::Storage::FileSystem::{FILE_SHARE_DELETE, FILE_SHARE_READ};

/// A standard stream, which here always waits, and which takes any bytes.
pub struct Blocking<S>(pub S);

impl<S: Read> Read for Blocking<S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl<S: AsHandle + Write> Write for Blocking<S> {
    /// Rust gives a console only UTF-8, and many programs write in its code page. The console gets such bytes as they are.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let first = bytes.utf8_chunks().next().filter(|chunk| !chunk.invalid().is_empty());
        match first.filter(|_| self.0.as_handle().is_terminal()) {
            None => self.0.write(bytes).map_err(as_broken_pipe),
            Some(chunk) if !chunk.valid().is_empty() => self.0.write(chunk.valid().as_bytes()),
            Some(_) => {
                self.0.flush()?;
                let line = bytes.split_inclusive(|&byte| byte == b'\n').next().unwrap_or(bytes);
                duplicate(&self.0)?.write_all(line).map(|()| line.len())
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush().map_err(as_broken_pipe)
    }
}

/// The standard library knows only two of the three errors of a pipe whose reader has gone.
fn as_broken_pipe(error: io::Error) -> io::Error {
    if error.raw_os_error() == Some(ERROR_PIPE_NOT_CONNECTED as i32) { io::ErrorKind::BrokenPipe.into() } else { error }
}

pub fn duplicate(stream: impl AsHandle) -> io::Result<File> {
    stream.as_handle().try_clone_to_owned().map(File::from)
}

/// Opens or makes a file, and leaves it as it is. `None` if another process writes it.
///
/// A lock would keep readers out too, and a file that is opened to append cannot be cut.
pub fn open_as_only_writer(path: &Path) -> io::Result<Option<File>> {
    let sharing = FILE_SHARE_READ | FILE_SHARE_DELETE;
    match File::options().write(true).create(true).truncate(false).share_mode(sharing).open(path) {
        Err(cause) if cause.raw_os_error() == Some(ERROR_SHARING_VIOLATION as i32) => Ok(None),
        opened => opened.map(Some),
    }
}
