//! The standard streams, and files that are written like them.

use std::fs::{File, TryLockError};
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::path::Path;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};

/// A standard stream that waits, even if the parent left it non-blocking. That mode is shared with the parent, so it is
/// not ours to change.
pub struct Blocking<S>(pub S);

impl<S: AsFd> Blocking<S> {
    fn when<T>(&mut self, ready: PollFlags, mut act: impl FnMut(&mut S) -> io::Result<T>) -> io::Result<T> {
        loop {
            match act(&mut self.0) {
                Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => {
                    let mut wait = [PollFd::new(&self.0, ready)];
                    rustix::io::retry_on_intr(|| poll(&mut wait, None))?;
                    // macOS cannot poll every terminal.
                    if wait[0].revents().contains(PollFlags::NVAL) {
                        std::thread::sleep(Duration::from_millis(5));
                    }
                }
                done => return done,
            }
        }
    }
}

impl<S: AsFd + Read> Read for Blocking<S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.when(PollFlags::IN, |stream| stream.read(buffer))
    }
}

impl<S: AsFd + Write> Write for Blocking<S> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.when(PollFlags::OUT, |stream| stream.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.when(PollFlags::OUT, Write::flush)
    }
}

pub fn duplicate(stream: impl AsFd) -> io::Result<File> {
    stream.as_fd().try_clone_to_owned().map(File::from)
}

/// Opens or makes a file, and leaves it as it is. `None` if another process has done so, and still writes it.
pub fn open_as_only_writer(path: &Path) -> io::Result<Option<File>> {
    let file = File::options().append(true).create(true).open(path)?;
    // Some network file systems have no locks, and the file is of use there too.
    let is_taken = file.metadata()?.is_file() && matches!(file.try_lock(), Err(TryLockError::WouldBlock));
    Ok((!is_taken).then_some(file))
}
