//! Tools for the author of an election algorithm: prove it, measure it and see it.

pub mod check;
pub mod files;
pub mod sweep;
pub mod view;
