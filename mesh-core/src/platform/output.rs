//! Collects what a child writes.

use std::io;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use parking_lot::Mutex;

use super::system::{End, Outlet};

const READ_BYTES: usize = 16 << 10;
/// What a pipe holds by default.
const PIPE_BYTES: usize = 64 << 10;
/// A longer line is passed on in pieces.
const LINE_BYTES: usize = 16 << 10;

/// Takes a stream's bytes as they come. Its error ends the wait for the child.
pub(crate) type Tap = Box<dyn FnMut(&[u8]) -> io::Result<()> + Send>;

/// What a child has written to one pipe.
pub(crate) struct Stream {
    pub(super) pipe: Option<Arc<Outlet>>,
    pub bytes: Vec<u8>,
    /// With one, no bytes are kept.
    pub tap: Option<Tap>,
}

impl Stream {
    pub(super) fn new(pipe: Outlet) -> Stream {
        Stream { pipe: Some(Arc::new(pipe)), bytes: Vec::new(), tap: None }
    }

    /// Reads once.
    pub(super) fn read(&mut self) -> io::Result<()> {
        let Some(pipe) = &self.pipe else { return Ok(()) };
        self.bytes.reserve(READ_BYTES);
        if !pipe.read(&mut self.bytes)? {
            self.pipe = None;
        }
        let Some(tap) = self.tap.as_mut().filter(|_| !self.bytes.is_empty()) else { return Ok(()) };
        let taken = tap(&self.bytes);
        self.bytes.clear();
        self.bytes.reserve(PIPE_BYTES);
        taken
    }

    /// Reads what is in the pipe now. A grandchild may go on writing, so it does not wait for the end.
    pub(super) fn read_rest(&mut self) -> io::Result<()> {
        let rest = self.pipe.as_deref().map_or(Ok(0), Outlet::unread)?;
        self.bytes.reserve(rest as usize);
        if rest > 0 { self.read() } else { Ok(()) }
    }
}

/// Hears each line of error output, without its end.
pub(crate) type Listener = Box<dyn Fn(&[u8]) + Send>;

/// A child's error output: the end of it is kept, and each line is passed on.
pub(crate) struct Errors {
    pub stream: Stream,
    kept: usize,
    listener: Option<Listener>,
    line: Vec<u8>,
}

impl Errors {
    pub(super) fn new(stream: Stream, kept: usize, listener: Option<Listener>) -> Errors {
        Errors { stream, kept, listener, line: Vec::new() }
    }

    pub(super) fn read(&mut self, read: fn(&mut Stream) -> io::Result<()>) -> io::Result<()> {
        let known = self.stream.bytes.len();
        read(&mut self.stream)?;
        let bytes = &mut self.stream.bytes;
        if let Some(listener) = &self.listener {
            for piece in bytes[known..].split_inclusive(|&byte| byte == b'\n') {
                self.line.extend_from_slice(piece.strip_suffix(b"\n").unwrap_or(piece));
                if piece.ends_with(b"\n") || self.line.len() >= LINE_BYTES {
                    listener(&self.line);
                    self.line.clear();
                }
            }
        }
        // Cutting only now and then keeps a flood cheap.
        if bytes.len() > 2 * self.kept {
            bytes.drain(..bytes.len() - self.kept);
        }
        Ok(())
    }

    /// The last bytes, up to `most`.
    pub fn tail(&self, most: usize) -> &[u8] {
        &self.stream.bytes[self.stream.bytes.len().saturating_sub(most.min(self.kept))..]
    }

    /// Passes on all that has been written, an unfinished line too.
    pub(super) fn flush(&mut self) -> io::Result<()> {
        self.read(Stream::read_rest)?;
        if let Some(listener) = self.listener.as_ref().filter(|_| !self.line.is_empty()) {
            listener(&std::mem::take(&mut self.line));
        }
        Ok(())
    }

    /// Forgets what has been written so far, once it is passed on.
    pub fn start_afresh(&mut self) -> io::Result<()> {
        self.flush()?;
        self.stream.bytes.clear();
        Ok(())
    }
}

/// A thread that reads a child's error output, so that lines are passed on while nobody talks to the child.
pub(super) struct Watcher {
    /// Closing the pipe ends the thread.
    running: Option<(End, JoinHandle<()>)>,
}

impl Watcher {
    pub fn start(errors: Arc<Mutex<Errors>>) -> io::Result<Watcher> {
        let (ended, end) = Outlet::new()?;
        let open_pipe = |errors: &Mutex<Errors>| errors.lock().stream.pipe.clone();
        let watch = move || {
            while let Some(pipe) = open_pipe(&errors) {
                if !pipe.is_ready_before(&ended) || errors.lock().read(Stream::read).is_err() {
                    return;
                }
            }
        };
        Ok(Watcher { running: Some((end, thread::Builder::new().name("rm-errors".to_owned()).spawn(watch)?)) })
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        if let Some((end, thread)) = self.running.take() {
            drop(end);
            let _ = thread.join();
        }
    }
}
