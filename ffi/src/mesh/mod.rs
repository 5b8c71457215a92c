//! The job mesh. Each module builds only on those before it, and the header follows this order.

mod job;
pub(crate) mod options;

mod handler;
mod schedule;
mod store;
mod term;

pub(crate) mod config;
pub(crate) mod handle;
mod nodes;
pub(crate) mod ticket;

mod submit;

mod kept;

mod queue;

mod events;
