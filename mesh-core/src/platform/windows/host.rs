//! What a program that owns its process does for its children. It is no part of the public API, and a mesh calls none
//! of it but [`without_signals`].

use std::io;

pub use super::absent::without_signals;

/// Returns the limit on open handles, which is fixed.
pub fn allow_open_files(_wanted: u64) -> io::Result<u64> {
    Ok(1 << 24)
}
