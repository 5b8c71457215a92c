//! What crosses the boundary: text, buffers, handles and user data.

use std::ffi::{CStr, CString, OsStr, c_char, c_void};
use std::mem::MaybeUninit;
use std::str::Utf8Error;
use std::time::Duration;
use std::{ptr, slice};

use rootmesh_core::host;
use serde::Serialize;

use crate::status::{Answer, Failure, ROOTMESH_INTERNAL, c_string, guard, guard_value, rootmesh_status};

/// A time-out that never passes.
pub const ROOTMESH_FOREVER: u64 = u64::MAX;

/// Frees user data.
pub type rootmesh_destructor = Option<extern "C" fn(user_data: *mut c_void)>;

/// Frees a string that the library gave you as `char *`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootmesh_string_free(string: *mut c_char) {
    // SAFETY: the header requires a string from `give_text`, once.
    drop((!string.is_null()).then(|| unsafe { CString::from_raw(string) }));
}

/// A `const char *` argument. Only C makes one, and promises that it is null or a string that lasts for the call.
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    #[inline]
    fn bytes(&self, name: &str) -> Answer<&[u8]> {
        need((!self.is_null()).then_some(()), name)?;
        // SAFETY: see the type.
        Ok(unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    pub(crate) fn is_null(&self) -> bool {
        self.0.is_null()
    }

    #[inline]
    pub(crate) fn get(&self, name: &str) -> Answer<&str> {
        str::from_utf8(self.bytes(name)?).map_err(|cause| not_utf_8(name, cause))
    }

    /// A path or a program's argument, which on Unix may be any bytes.
    pub(crate) fn native(&self, name: &str) -> Answer<&OsStr> {
        host::os_str(self.bytes(name)?).map_err(|cause| not_utf_8(name, cause))
    }

    /// A message for people, which is better mangled than lost.
    pub(crate) fn lossy(&self) -> Option<String> {
        self.bytes("").ok().map(|bytes| String::from_utf8_lossy(bytes).into_owned())
    }
}

fn not_utf_8(name: &str, cause: Utf8Error) -> Failure {
    Failure::invalid(format_args!("`{name}` is not UTF-8: {cause}"))
}

/// The null check of the argument called `name`.
#[inline]
pub(crate) fn need<T>(argument: Option<T>, name: &str) -> Answer<T> {
    argument.ok_or_else(|| Failure::invalid(format_args!("`{name}` is a null pointer")))
}

/// An array, which may be null if it is empty.
///
/// # Safety
/// Unless it is null, `start` points to `count` values that last, unchanged, for `'a`.
#[inline]
pub(crate) unsafe fn array<'a, T>(start: *const T, count: usize, name: &str) -> Answer<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    need((!start.is_null()).then_some(()), name)?;
    if count > isize::MAX as usize / size_of::<T>() {
        return Err(Failure::invalid(format_args!("`{name}` cannot be {count} long; was a negative length passed?")));
    }
    // SAFETY: the caller's promise.
    Ok(unsafe { slice::from_raw_parts(start, count) })
}

/// Stores a value that the caller may not want.
#[inline]
pub(crate) fn offer<T>(out: Option<&mut MaybeUninit<T>>, value: T) {
    out.map(|out| out.write(value));
}

/// An entry that stores one value in the argument called `name`.
pub(crate) fn give<T>(
    out: Option<&mut MaybeUninit<T>>,
    name: &str,
    body: impl FnOnce() -> Answer<T>,
) -> rootmesh_status {
    guard(|| {
        need(out, name)?.write(body()?);
        Ok(())
    })
}

/// An entry that makes a handle, or stores null.
pub(crate) fn give_handle<T>(
    mut out: Option<&mut MaybeUninit<*mut T>>,
    name: &str,
    body: impl FnOnce() -> Answer<T>,
) -> rootmesh_status {
    offer(out.as_deref_mut(), ptr::null_mut());
    give(out, name, || Ok(Box::into_raw(Box::new(body()?))))
}

/// An entry that makes a string for `rootmesh_string_free`, or stores null.
pub(crate) fn give_text(
    mut out: Option<&mut MaybeUninit<*mut c_char>>,
    name: &str,
    body: impl FnOnce() -> Answer<String>,
) -> rootmesh_status {
    offer(out.as_deref_mut(), ptr::null_mut());
    give(out, name, || Ok(c_string(&body()?).into_raw()))
}

/// An entry that changes the handle called `name`.
pub(crate) fn change<T>(handle: Option<&mut T>, name: &str, body: impl FnOnce(&mut T) -> Answer) -> rootmesh_status {
    guard(|| body(need(handle, name)?))
}

/// An entry that frees a handle.
#[inline]
pub(crate) fn free<T>(handle: T) {
    guard_value(|| {
        drop(handle);
        Ok(())
    });
}

pub(crate) fn to_json(value: &impl Serialize) -> Answer<String> {
    serde_json::to_string(value).map_err(|cause| Failure::new(ROOTMESH_INTERNAL, cause))
}

#[inline]
pub(crate) fn duration(milliseconds: u64) -> Duration {
    if milliseconds == ROOTMESH_FOREVER { Duration::MAX } else { Duration::from_millis(milliseconds) }
}

/// A user's pointer and its destructor. An entry makes this before anything that can fail, so the destructor always
/// runs.
pub(crate) struct UserData {
    pointer: *mut c_void,
    destructor: rootmesh_destructor,
}

// SAFETY: the header tells users that their callbacks and destructors run on any thread.
unsafe impl Send for UserData {}
// SAFETY: it also says which callbacks run on several threads at once. Rust never reads through the pointer.
unsafe impl Sync for UserData {}

impl UserData {
    pub fn new(pointer: *mut c_void, destructor: rootmesh_destructor) -> UserData {
        UserData { pointer, destructor }
    }

    pub fn pointer(&self) -> *mut c_void {
        self.pointer
    }
}

impl Drop for UserData {
    fn drop(&mut self) {
        if let Some(destructor) = self.destructor {
            destructor(self.pointer);
        }
    }
}

/// A user's bytes, kept alive by their owner.
pub(crate) struct Buffer {
    bytes: *const [u8],
    _owner: UserData,
}

// SAFETY: nobody changes the bytes while the buffer lives, and their owner may go to any thread.
unsafe impl Send for Buffer {}
// SAFETY: as above.
unsafe impl Sync for Buffer {}

impl Buffer {
    /// # Safety
    /// As for [`array()`], until `owner` is dropped.
    pub unsafe fn new(start: *const c_void, length: usize, name: &str, owner: UserData) -> Answer<Buffer> {
        // SAFETY: the caller's promise.
        unsafe { array(start.cast::<u8>(), length, name) }?;
        let start = if start.is_null() { ptr::dangling() } else { start.cast() };
        Ok(Buffer { bytes: ptr::slice_from_raw_parts(start, length), _owner: owner })
    }
}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        // SAFETY: the promise made to `new`.
        unsafe { &*self.bytes }
    }
}
