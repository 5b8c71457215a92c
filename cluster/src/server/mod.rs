//! The few things that are asked of NATS: store, read, and ask again.

mod patience;
mod replies;
mod requests;
mod streams;

pub(crate) use replies::{Failure, code, sequence_in};
pub(crate) use requests::Server;
pub(crate) use streams::{Stored, only_after};
