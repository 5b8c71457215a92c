//! What the cross-crate tests and the benchmarks share.

pub mod bench;
#[cfg(doctest)]
mod manual;
pub mod member;
pub mod plugins;
pub mod procfs;
#[cfg(doctest)]
mod readmes;

/// What the system says of a path whose folder is missing. The words on Windows depend on its language.
pub const NO_FOLDER: &str = if cfg!(windows) { "(os error 3)" } else { "No such file" };
