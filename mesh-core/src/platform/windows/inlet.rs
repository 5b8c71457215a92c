//! A pipe to a child. A write never blocks.
//!
//! Asking the child's end what is unread would block for as long as the child waits in a read. So a child that stays
//! gets a pipe that holds nothing: there a write is over only once it has been read, and until then it can be cancelled.

use std::io::{self, IoSlice};
use std::os::windows::io::OwnedHandle;
use std::sync::Arc;

use super::overlapped::{Direction, PIPE_BYTES, Transfer, pipe};

pub(in crate::platform) struct Inlet {
    /// The last write. The next begins once it is over.
    pub(super) writing: Option<Transfer>,
    ours: Arc<OwnedHandle>,
    /// While we hold it, no write fails because the child has gone.
    pub(super) theirs: OwnedHandle,
}

impl Inlet {
    pub fn new(child_stays: bool) -> io::Result<Inlet> {
        let (ours, theirs) = pipe(Direction::ToChild, if child_stays { 0 } else { PIPE_BYTES })?;
        Ok(Inlet { writing: None, ours, theirs })
    }

    /// Returns how many bytes there was room for. It takes one slice at a time, so that a child is seen to read as soon
    /// as it has the head of a request.
    pub fn write(&mut self, input: &[IoSlice<'_>]) -> io::Result<usize> {
        let Some(slice) = input.iter().find(|slice| !slice.is_empty()).filter(|_| self.is_flushed()) else {
            return Ok(0);
        };
        if let Some(write) = self.writing.take() {
            write.finish()?;
        }
        let count = slice.len().min(PIPE_BYTES);
        self.writing = Some(Transfer::write(&self.ours, slice[..count].to_vec())?);
        Ok(count)
    }

    /// Whether closing it now loses nothing that was written.
    pub fn is_flushed(&self) -> bool {
        self.writing.as_ref().is_none_or(Transfer::is_over)
    }

    /// For a child that stays. A write that it has read a part of counts as unread.
    pub fn unread(&self) -> u64 {
        self.writing.as_ref().filter(|write| !write.is_over()).map_or(0, |write| write.bytes.len() as u64)
    }

    /// Takes these bytes out again, which are all that were ever written. If the child has read them, the pipe is closed.
    pub fn take_back(mut self, bytes: usize) -> Option<Inlet> {
        let write = self.writing.take()?;
        (write.cancel().is_err() && write.bytes.len() == bytes).then_some(self)
    }
}
