//! The control path: joins, deaths, recovery and elections, and the threads that a mesh is made of.

mod campaign;
mod manager;
mod membership;
mod shutdown;
mod supervisor;
mod timekeeper;
mod worker;

pub(crate) use supervisor::start_node;
pub(crate) use timekeeper::start_timer;
