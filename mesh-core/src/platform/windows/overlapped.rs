//! Pipes whose reads and writes can be waited for together. Those of `CreatePipe` can only block.

use std::cell::UnsafeCell;
use std::fs::File;
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, HandleOrInvalid, HandleOrNull, OwnedHandle};
use std::ptr;
use std::sync::Arc;
use std::time::Duration;

use windows_sys::Win32::Foundation::{
    ERROR_IO_PENDING, GENERIC_READ, GENERIC_WRITE, HANDLE, WAIT_FAILED, WAIT_OBJECT_0,
};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_FIRST_PIPE_INSTANCE, FILE_FLAG_OVERLAPPED, FILE_READ_ATTRIBUTES, FILE_WRITE_ATTRIBUTES,
    PIPE_ACCESS_INBOUND, PIPE_ACCESS_OUTBOUND, ReadFile, WriteFile,
};
use windows_sys::Win32::System::IO::{CancelIoEx, GetOverlappedResult, OVERLAPPED};
use windows_sys::Win32::System::Pipes::{CreateNamedPipeW, PIPE_REJECT_REMOTE_CLIENTS};
use windows_sys::Win32::System::Threading::{CreateEventW, INFINITE, WaitForMultipleObjects, WaitForSingleObject};

/// What a pipe holds on Linux.
pub(super) const PIPE_BYTES: usize = 64 << 10;

#[derive(Clone, Copy)]
pub(super) enum Direction {
    FromChild,
    ToChild,
}

/// Our end, and an ordinary one for the child. The pipe takes one client, so if another came first, this fails.
pub(super) fn pipe(direction: Direction, capacity: usize) -> io::Result<(Arc<OwnedHandle>, OwnedHandle)> {
    let (ours, theirs) = match direction {
        Direction::FromChild => (PIPE_ACCESS_INBOUND, GENERIC_WRITE | FILE_READ_ATTRIBUTES),
        Direction::ToChild => (PIPE_ACCESS_OUTBOUND, GENERIC_READ | FILE_WRITE_ATTRIBUTES),
    };
    let name = format!(r"\\.\pipe\rootmesh-{}", uuid::Uuid::new_v4());
    let wide: Vec<u16> = name.encode_utf16().chain([0]).collect();
    let (mode, size) = (ours | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE, capacity as u32);
    // SAFETY: the name ends with a zero, and the result is invalid or a new handle.
    let ours = unsafe {
        let pipe = CreateNamedPipeW(wide.as_ptr(), mode, PIPE_REJECT_REMOTE_CLIENTS, 1, size, size, 0, ptr::null());
        HandleOrInvalid::from_raw_handle(pipe)
    };
    let ours = OwnedHandle::try_from(ours).map_err(|_| io::Error::last_os_error())?;
    Ok((Arc::new(ours), File::options().access_mode(theirs).open(name)?.into()))
}

/// A read or write that may still be going on. Dropping it cancels it, and waits until the system has let go of it.
pub(super) struct Transfer {
    pipe: Arc<OwnedHandle>,
    event: OwnedHandle,
    /// The system writes to it meanwhile, so it must neither move nor be held as unique.
    record: Arc<Record>,
    pub bytes: Vec<u8>,
}

struct Record(UnsafeCell<OVERLAPPED>);

// SAFETY: after it is made, only the system touches it, and the handle in it works on any thread.
unsafe impl Send for Record {}
// SAFETY: as above.
unsafe impl Sync for Record {}

impl Transfer {
    /// A read of no bytes takes nothing, and is done once the pipe has some or has ended.
    pub fn read(pipe: &Arc<OwnedHandle>, count: usize) -> io::Result<Transfer> {
        Transfer::begin(pipe, vec![0; count], |pipe, bytes, count, record| {
            // SAFETY: the transfer keeps all three alive and in place until it is over.
            unsafe { ReadFile(pipe, bytes, count, ptr::null_mut(), record) }
        })
    }

    pub fn write(pipe: &Arc<OwnedHandle>, bytes: Vec<u8>) -> io::Result<Transfer> {
        Transfer::begin(pipe, bytes, |pipe, bytes, count, record| {
            // SAFETY: the transfer keeps all three alive and in place until it is over.
            unsafe { WriteFile(pipe, bytes, count, ptr::null_mut(), record) }
        })
    }

    fn begin(
        pipe: &Arc<OwnedHandle>,
        mut bytes: Vec<u8>,
        call: impl FnOnce(HANDLE, *mut u8, u32, *mut OVERLAPPED) -> i32,
    ) -> io::Result<Transfer> {
        // SAFETY: both pointers are optional, and the result is null or a new handle. The event stays set once it is.
        let event = unsafe { HandleOrNull::from_raw_handle(CreateEventW(ptr::null(), 1, 0, ptr::null())) };
        let event = OwnedHandle::try_from(event).map_err(|_| io::Error::last_os_error())?;
        let record = OVERLAPPED { hEvent: event.as_raw_handle(), ..Default::default() };
        let record = Arc::new(Record(UnsafeCell::new(record)));
        if call(pipe.as_raw_handle(), bytes.as_mut_ptr(), bytes.len() as u32, record.0.get()) == 0 {
            let error = io::Error::last_os_error();
            if error.raw_os_error() != Some(ERROR_IO_PENDING as i32) {
                return Err(error);
            }
        }
        Ok(Transfer { pipe: Arc::clone(pipe), event, record, bytes })
    }

    /// It is set once the transfer is over.
    pub fn event(&self) -> HANDLE {
        self.event.as_raw_handle()
    }

    pub fn is_over(&self) -> bool {
        is_set(self.event())
    }

    /// Waits until it is over, and returns how many bytes it moved.
    pub fn finish(&self) -> io::Result<usize> {
        let mut count = 0;
        // SAFETY: the record is that of a transfer on this pipe.
        match unsafe { GetOverlappedResult(self.pipe.as_raw_handle(), self.record.0.get(), &mut count, 1) } {
            0 => Err(io::Error::last_os_error()),
            _ => Ok(count as usize),
        }
    }

    /// Like [`Transfer::finish`], but it fails if it was still going on.
    pub fn cancel(&self) -> io::Result<usize> {
        // SAFETY: the record is that of a transfer on this pipe. One that is over is left alone.
        unsafe { CancelIoEx(self.pipe.as_raw_handle(), self.record.0.get()) };
        self.finish()
    }
}

impl Drop for Transfer {
    fn drop(&mut self) {
        if !self.is_over() {
            let _ = self.cancel();
        }
    }
}

/// Whether an event is set, or a process has exited.
pub(super) fn is_set(handle: HANDLE) -> bool {
    // SAFETY: the system checks the handle.
    unsafe { WaitForSingleObject(handle, 0) == WAIT_OBJECT_0 }
}

/// Waits until any of them is set, or the time is up.
pub(super) fn await_any(handles: &[HANDLE], time: Option<Duration>) -> io::Result<()> {
    if handles.is_empty() {
        std::thread::sleep(time.unwrap_or_default());
        return Ok(());
    }
    let milliseconds = time.map_or(INFINITE, |time| time.as_micros().div_ceil(1000).min((INFINITE - 1).into()) as u32);
    // SAFETY: it reads that many handles, and checks them.
    match unsafe { WaitForMultipleObjects(handles.len() as u32, handles.as_ptr(), 0, milliseconds) } {
        WAIT_FAILED => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
