//! Named handlers: functions, commands and worker processes.

mod cap;
mod command;
mod frames;
mod handler;
mod lookout;
mod pause;
mod pool;
mod process;
mod program;
mod rate;
mod resident;
mod serve;
mod table;
mod tied;

pub(crate) use cap::Run;
pub(crate) use command::too_large;
pub use handler::Handler;
pub(crate) use handler::WorkerState;
pub(crate) use process::ProcessHandler;
pub use program::Program;
pub(crate) use rate::{Rate, Window};
pub(crate) use resident::Host;
pub use serve::serve_as_worker;
pub(crate) use serve::{deadline_from_host, tell_host};
pub(crate) use table::{CLOSURES, Handlers};
