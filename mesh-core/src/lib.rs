//! A self-healing job mesh and leader elections, on the threads of one program.

pub mod election;
mod panics;
