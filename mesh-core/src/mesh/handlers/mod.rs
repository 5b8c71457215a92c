//! Named handlers: functions, commands and worker processes.

mod cap;
mod command;
mod frames;
mod handler;
mod pause;
mod process;
mod program;
mod rate;
mod serve;
mod table;
mod tied;

pub(crate) use cap::Run;
pub(crate) use command::too_large;
pub use handler::Handler;
pub(crate) use handler::WorkerState;
pub use program::Program;
pub(crate) use rate::{Rate, Window};
pub use serve::serve_as_worker;
pub(crate) use table::{CLOSURES, Handlers};
