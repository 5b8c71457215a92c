//! Opens a shared library as each system needs it.

use std::error::Error;
use std::path::Path;

use libloading::Library;

/// Binds every symbol now, and shares none with later libraries. `path` is absolute.
///
/// # Safety
/// The library's initialisers run.
#[cfg(unix)]
pub(super) unsafe fn open(path: &Path) -> Result<Library, String> {
    use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
    // SAFETY: the caller's promise.
    unsafe { Library::open(Some(path), RTLD_NOW | RTLD_LOCAL) }.map(Into::into).map_err(describe)
}

/// Takes the libraries that it needs from beside it, beside the program or from the system, and never from the current
/// folder or `PATH`. `path` is absolute.
///
/// # Safety
/// The library's initialisers run.
#[cfg(windows)]
pub(super) unsafe fn open(path: &Path) -> Result<Library, String> {
    use libloading::os::windows::{LOAD_LIBRARY_SEARCH_DEFAULT_DIRS, LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR, Library};
    /// Its message speaks of "the specified module", though the one that was specified exists.
    const MODULE_NOT_FOUND: i32 = 126;
    let search = LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS;
    if path.extension().is_none() {
        return Err("Windows would add .dll to its name, and load another file; end its name in .dll".to_owned());
    }
    // SAFETY: the caller's promise.
    unsafe { Library::load_with_flags(path, search) }.map(Into::into).map_err(|error| {
        match error.source().and_then(|cause| cause.downcast_ref()).and_then(std::io::Error::raw_os_error) {
            Some(MODULE_NOT_FOUND) => "a DLL that it needs is missing; put that beside it".to_owned(),
            _ => describe(error),
        }
    })
}

fn describe(error: libloading::Error) -> String {
    error.source().unwrap_or(&error).to_string()
}
