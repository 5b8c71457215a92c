//! Keeps the shared library in memory, since unloading it would pull the code from under any abandoned thread.

/// Elsewhere the linker or the loader sees to it.
#[cfg(not(windows))]
#[inline]
pub fn stay_loaded() {}

/// Makes `FreeLibrary` leave the library that holds this code.
#[cfg(windows)]
#[inline]
pub fn stay_loaded() {
    use windows_sys::Win32::System::LibraryLoader::{
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleHandleExW,
    };

    static PINNED: std::sync::Once = std::sync::Once::new();
    PINNED.call_once(|| {
        let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
        // SAFETY: with these flags the name is any address in the library, and is not read.
        unsafe { GetModuleHandleExW(flags, (&raw const PINNED).cast(), &mut std::ptr::null_mut()) };
    });
}
