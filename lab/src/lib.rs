//! Tools for the author of an election algorithm: prove it, measure it and see it.
//!
//! - [`check`] explores every schedule of an algorithm, and gives a counterexample that replays.
//! - [`sweep`] measures messages and time against size, beside the bounds.
//! - [`view`] turns a trace into one HTML page.
//! - [`files`] reads networks from GraphML, GML, DOT, DIMACS, JSON, CSV and edge lists.

pub mod check;
mod crew;
pub mod files;
mod other_ids;
pub mod sweep;
pub mod view;
