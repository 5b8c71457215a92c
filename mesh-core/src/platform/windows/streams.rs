//! Moves a worker process's frames out of the way of its own prints.

use std::fs::File;
use std::io;
use std::os::windows::io::AsHandle;

use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::System::Console::{STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, SetStdHandle};

/// Returns the standard input and output. From now on the rest of the program reads nothing from the first, and what it
/// writes to the second goes to standard error.
pub(crate) fn take_standard_streams() -> io::Result<(File, File)> {
    let input = io::stdin().as_handle().try_clone_to_owned()?;
    let output = io::stdout().as_handle().try_clone_to_owned()?;
    // C code goes by the C library's descriptors, and Rust code by the process's handles.
    // SAFETY: the name is a C string, and the streams' old handles are replaced as soon as they are closed.
    let is_done = unsafe {
        let nothing = libc::open(c"NUL".as_ptr(), libc::O_RDONLY);
        nothing != -1
            && [(nothing, 0, STD_INPUT_HANDLE), (2, 1, STD_OUTPUT_HANDLE)].into_iter().all(|(from, to, stream)| {
                libc::dup2(from, to) != -1 && SetStdHandle(stream, libc::get_osfhandle(to) as HANDLE) != 0
            })
            && libc::close(nothing) == 0
    };
    if is_done { Ok((input.into(), output.into())) } else { Err(io::Error::last_os_error()) }
}
