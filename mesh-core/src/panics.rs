//! Turns a panic in a user's code into text.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs `body`, and returns the message of its panic if it has one.
#[inline(always)]
pub fn catch<T>(body: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(body)).map_err(|payload| {
        let text = payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
        let message = text.unwrap_or("a panic that carries no text").to_owned();
        // The payload is the user's value too, so its own destructor may panic.
        if let Err(second) = catch_unwind(AssertUnwindSafe(|| drop(payload))) {
            std::mem::forget(second);
        }
        message
    })
}

/// Runs a user's callback or destructor. Its panic is logged, and harms nothing.
#[inline]
pub(crate) fn contain(what: &str, body: impl FnOnce()) {
    if let Err(message) = catch(body) {
        log::error!("{what} panicked: {message}");
    }
}
