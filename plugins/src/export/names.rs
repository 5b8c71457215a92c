//! Numbers an algorithm's kinds of message, or its timers, as they are first used, since a Rust algorithm does not list them.

use std::ffi::c_char;
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering};

use super::text::lasting;
use crate::abi::MAX_KINDS;

pub struct Names {
    names: [OnceLock<&'static str>; MAX_KINDS],
    /// The same names for the host, which reads one only after its number has been used.
    pub c_names: [AtomicPtr<c_char>; MAX_KINDS],
}

impl Names {
    pub fn new() -> Names {
        Names { names: [const { OnceLock::new() }; _], c_names: [const { AtomicPtr::new(ptr::null_mut()) }; _] }
    }

    /// The number of `name`, unless there are too many. A name is a constant, so its address mostly finds it.
    #[inline]
    pub fn number(&self, name: &'static str) -> Option<usize> {
        let by_address = self.names.iter().map_while(OnceLock::get).position(|known| ptr::eq(*known, name));
        by_address.or_else(|| self.number_by_spelling(name))
    }

    pub fn name(&self, number: u32) -> Option<&'static str> {
        self.names.get(number as usize)?.get().copied()
    }

    #[cold]
    fn number_by_spelling(&self, name: &'static str) -> Option<usize> {
        self.names.iter().zip(&self.c_names).position(|(known, c_name)| {
            // Whoever finds the name has synchronised with this store, through the `OnceLock`.
            let claim = || {
                c_name.store(lasting(name).cast_mut(), Ordering::Relaxed);
                name
            };
            *known.get_or_init(claim) == name
        })
    }
}
