//! The job mesh. Each module builds only on those before it, and the header follows this order.

mod job;

mod advice;
pub(crate) mod options;

mod handler;
mod program;
mod schedule;
mod store;
mod term;

pub(crate) mod config;
pub(crate) mod handle;
mod nodes;
mod step;
pub(crate) mod ticket;

mod outcome;

mod submit;

mod after;
mod group;

mod kept;

mod queue;

mod events;
