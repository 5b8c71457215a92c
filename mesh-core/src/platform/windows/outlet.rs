//! A pipe from a child. A read never blocks.

use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::ptr::null_mut;
use std::sync::Arc;

use windows_sys::Win32::System::Pipes::PeekNamedPipe;

use super::overlapped::{Direction, PIPE_BYTES, Transfer, await_any, pipe};

/// The child's end of a pipe.
pub(in crate::platform) type End = OwnedHandle;

pub(in crate::platform) struct Outlet(Arc<OwnedHandle>);

impl Outlet {
    /// With the child's end.
    pub fn new() -> io::Result<(Outlet, End)> {
        pipe(Direction::FromChild, PIPE_BYTES).map(|(ours, theirs)| (Outlet(ours), theirs))
    }

    /// Reads once into the spare capacity, and returns whether more may come.
    pub fn read(&self, bytes: &mut Vec<u8>) -> io::Result<bool> {
        let Some(unread) = unless_ended(self.peek())? else { return Ok(false) };
        let most = (unread as usize).min(bytes.capacity() - bytes.len());
        if most > 0 {
            let Some(read) = unless_ended(Transfer::read(&self.0, most))? else { return Ok(false) };
            // A writer that was killed since has taken its unfinished write with it, and then this read would block.
            let count = read.cancel().unwrap_or(0);
            bytes.extend_from_slice(&read.bytes[..count]);
        }
        Ok(true)
    }

    pub fn unread(&self) -> io::Result<u64> {
        Ok(unless_ended(self.peek())?.unwrap_or(0).into())
    }

    fn peek(&self) -> io::Result<u32> {
        let mut unread = 0;
        // SAFETY: the handle is open, and all pointers but that to the local are optional.
        match unsafe { PeekNamedPipe(self.0.as_raw_handle(), null_mut(), 0, null_mut(), &mut unread, null_mut()) } {
            0 => Err(io::Error::last_os_error()),
            _ => Ok(unread),
        }
    }

    /// A transfer that is over once the pipe has bytes or has ended, or none if it has ended already.
    pub(super) fn watch(&self) -> io::Result<Option<Transfer>> {
        unless_ended(Transfer::read(&self.0, 0))
    }

    /// Waits until either has bytes or has ended, and returns whether only this one has.
    pub fn is_ready_before(&self, other: &Outlet) -> bool {
        let (Ok(own), Ok(Some(other))) = (self.watch(), other.watch()) else { return false };
        own.is_none_or(|own| await_any(&[own.event(), other.event()], None).is_ok()) && !other.is_over()
    }
}

fn unless_ended<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(None),
        result => result.map(Some),
    }
}
