//! A mesh across machines, with the cargo feature `cluster`.

mod config;
mod handle;
