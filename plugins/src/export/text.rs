//! Rust's text as C's.

use std::ffi::{CString, c_char};

/// C's text cannot hold a zero byte, so one is spelled out.
pub fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

/// Text that lasts as long as the process.
pub fn lasting(text: &str) -> *const c_char {
    c_text(text).into_raw()
}
