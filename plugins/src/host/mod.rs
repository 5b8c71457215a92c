//! The host's side of the ABI. A loaded algorithm is a `Protocol` like any other, so every host can run it.

mod calls;
mod error;
mod library;
mod loader;
mod message;
mod node;
mod payload;
mod plugin;
mod processor;
mod reply;
mod timed;

pub use error::{LoadError, LoadProblem};
pub use loader::load;
