//! What the cross-crate tests and the benchmarks share.

pub mod bench;
#[cfg(doctest)]
mod manual;
pub mod member;
pub mod plugins;
pub mod procfs;
#[cfg(doctest)]
mod readmes;
