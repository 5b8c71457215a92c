//! A child process with its three pipes and its group.

mod ending;
mod exchange;
mod state;

pub(crate) use exchange::{IDLE_LIMIT, Stop};
pub(crate) use state::{Child, Wiring};
